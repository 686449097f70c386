rule tune:
    """Choose each hold-out's point of the narrowed grid."""
    input:
        **sharded(
            "tune",
            **COHORT,
            selections=result("eliminate/selections.json"),
            shortlists=result("narrow/shortlists.json"),
        ),
    output:
        **plan.receipts("tune"),
        tuned=result("tune/tuned.json"),
        scores=reported("tune/scores"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("tune"),
    run:
        run_job(input, output, params, wildcards, threads)
