rule missingness:
    """Fill in event-only fields, then drop the predictors that are too often missing."""
    input:
        predictors=result("cohort/predictors.parquet"),
    output:
        **plan.receipts("missingness"),
        variables=result("missingness/variables.json"),
        decisions=reported("missingness/decisions"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("missingness"),
    run:
        run_job(input, output, params, wildcards, threads)
