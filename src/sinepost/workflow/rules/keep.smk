rule keep:
    """Keep this run's tables, report and model under an id made from its manifests."""
    input:
        manifests=[result(f"{stage}/manifest.json") for stage in plan.stages()[:-1]],
    output:
        **plan.receipts("keep"),
        latest=result("keep/latest.json"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("keep"),
    run:
        run_job(input, output, params, wildcards, threads)
