rule narrow:
    """Find the best few values of each hyperparameter in turn."""
    input:
        **sharded("narrow", **COHORT, selections=result("eliminate/selections.json")),
    output:
        **plan.receipts("narrow"),
        shortlists=result("narrow/shortlists.json"),
        profiles=reported("narrow/profiles"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("narrow"),
    run:
        run_job(input, output, params, wildcards, threads)
