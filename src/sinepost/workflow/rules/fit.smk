FIT_INPUTS = COHORT
if plan.study.model == "xgboost":
    FIT_INPUTS = sharded(
        "fit",
        **COHORT,
        selections=result("eliminate/selections.json"),
        tuned=result("tune/tuned.json"),
    )


rule fit:
    """Predict each hospital's patients from a model fitted without them, and fit the final one."""
    input:
        **FIT_INPUTS,
    output:
        **plan.receipts("fit"),
        risks=result("fit/risks.parquet"),
        choices=reported("fit/choices"),
        chosen=reported("fit/variables"),
        fitted=result("fit/fitted.json"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("fit"),
    run:
        run_job(input, output, params, wildcards, threads)
