from sinepost.analyses.update.tables import TABLES as UPDATE_TABLES


rule update:
    """Look for drift in a model, update it in each way, and compare them on later patients."""
    input:
        **SOURCE,
        model=plan.study.update.files(),
    output:
        **plan.receipts("update"),
        **{name: reported(f"update/{name}") for name in UPDATE_TABLES},
        predictions=result("update/predictions.parquet"),
        updated=result("update/model.json"),
        calculator=result("update/calculator.html"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("update"),
    run:
        run_job(input, output, params, wildcards, threads)
