rule report:
    """Draw the report from aggregate tables."""
    input:
        flow=result("cohort/flow.parquet"),
        missingness=result("missingness/decisions.parquet"),
        choices=result("fit/choices.parquet"),
        performance=result("evaluate/performance.parquet"),
        roc=result("evaluate/roc.parquet"),
        calibration=result("evaluate/calibration.parquet"),
        pooled=result("pool/pooled.parquet"),
        variables=result("model/variables.parquet"),
        apparent=result("model/apparent.parquet"),
    output:
        **plan.receipts("report"),
        page=result("report.html"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("report"),
    script:
        RUN_STAGE
