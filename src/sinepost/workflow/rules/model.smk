rule model:
    """Describe the final model, record how it validated, and inspect it for its approvers."""
    input:
        rows=COHORT["rows"],
        predictors=COHORT["predictors"],
        fitted=result("fit/fitted.json"),
        pooled=result("pool/pooled.parquet"),
    output:
        **plan.receipts("model"),
        model=result("model/model.json"),
        vectors=result("model/test_vectors.json"),
        variables_used=reported("model/variables"),
        terms=reported("model/terms"),
        leaves=reported("model/leaves"),
        apparent=reported("model/apparent"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("model"),
    run:
        run_job(input, output, params, wildcards, threads)
