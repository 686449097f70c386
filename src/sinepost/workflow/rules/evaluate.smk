rule evaluate:
    """Measure discrimination, calibration and fit in each held-out hospital."""
    input:
        rows=result("cohort/rows.parquet"),
        risks=RISKS,
    output:
        **plan.receipts("evaluate"),
        predictions=result("evaluate/predictions.parquet"),
        performance=reported("evaluate/performance"),
        roc=reported("evaluate/roc"),
        calibration=reported("evaluate/calibration"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("evaluate"),
    script:
        RUN_STAGE
