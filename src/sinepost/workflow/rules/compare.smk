rule compare:
    """Compare learners and sets of predictors on the same folds."""
    input:
        **sharded(
            "compare",
            **(SOURCE | COHORT),
            **({"main": RISKS} if plan.study.main_model else {}),
        ),
    output:
        **plan.receipts("compare"),
        comparison=reported("compare/comparison"),
        differences=reported("compare/differences"),
        thresholds=reported("compare/thresholds"),
        calibration=reported("compare/calibration"),
        choices=reported("compare/choices"),
        sets=reported("compare/sets"),
        sensitivity=reported("compare/sensitivity"),
        sensitivity_flow=reported("compare/sensitivity_flow"),
        predictions=result("compare/predictions.parquet"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("compare"),
    run:
        run_job(input, output, params, wildcards, threads)
