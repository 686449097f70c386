rule triage:
    """Simulate triage by logistic regression and XGBoost, on training sets of several sizes."""
    input:
        **sharded("triage", **COHORT),
    output:
        **plan.receipts("triage"),
        summary=reported("triage/summary"),
        differences=reported("triage/differences"),
        boxes=reported("triage/boxes"),
        learning=reported("triage/learning"),
        sizes=reported("triage/sizes"),
        bands=reported("triage/bands"),
        flow=reported("triage/flow"),
        repeats=result("triage/repeats.csv"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("triage"),
    run:
        run_job(input, output, params, wildcards, threads)
