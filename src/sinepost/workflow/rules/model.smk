rule model:
    """Fit the final model to every hospital, and record how it validated."""
    input:
        **COHORT,
        selections=result("eliminate/selections.json"),
        tuned=result("tune/tuned.json"),
        pooled=result("pool/pooled.parquet"),
    output:
        **plan.receipts("model"),
        model=result("model/model.json"),
        variables_used=reported("model/variables"),
        apparent=reported("model/apparent"),
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("model"),
    script:
        RUN_STAGE
