POINTS_TABLES = """points scores bands cut_offs youden performance pooled losses losses_by_cluster
    summary steps stability choices""".split()


rule points:
    """Derive a score of whole points, validate it, and print its card."""
    input:
        **COHORT,
        risks=[] if plan.study.main_model in (None, "points") else RISKS,
        # A main model that is itself the score is no rival, but it leaves its cards in the cache.
        after=RISKS if plan.study.main_model == "points" else [],
    output:
        **plan.receipts("points"),
        **{name: reported(f"points/{name}") for name in POINTS_TABLES},
        predictions=result("points/predictions.parquet"),
        model=result("points/model.json"),
        card=result("points/card.html"),
        calculator=result("points/calculator.html"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("points"),
    run:
        run_job(input, output, params, wildcards, threads)
