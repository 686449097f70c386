rule fit:
    """Predict each hospital's patients from a model fitted without them."""
    input:
        **sharded(
            "fit",
            **COHORT,
            selections=result("eliminate/selections.json"),
            tuned=result("tune/tuned.json"),
        ),
    output:
        **plan.receipts("fit"),
        risks=result("fit/risks.parquet"),
        choices=reported("fit/choices"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("fit"),
    script:
        RUN_STAGE
