rule eliminate:
    """Choose each hold-out's predictors by recursive elimination."""
    input:
        **sharded("eliminate", **COHORT),
    output:
        **plan.receipts("eliminate"),
        selections=result("eliminate/selections.json"),
        curve=reported("eliminate/curve"),
        folds=reported("eliminate/folds"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("eliminate"),
    run:
        run_job(input, output, params, wildcards, threads)
