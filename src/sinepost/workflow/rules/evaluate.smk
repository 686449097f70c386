EVALUATION = (
    "flow performance case_mix bands roc calibration smooth_calibration thresholds errors "
    "groups group_errors"
)


rule evaluate:
    """Measure discrimination, calibration and errors in each held-out hospital and each group."""
    input:
        rows=result("cohort/rows.parquet"),
        risks=RISKS,
        groups=result("describe/groups.parquet"),
    output:
        **plan.receipts("evaluate"),
        **{name: reported(f"evaluate/{name}") for name in EVALUATION.split()},
        predictions=result("evaluate/predictions.parquet"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("evaluate"),
    run:
        run_job(input, output, params, wildcards, threads)
