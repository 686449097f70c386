rule link:
    """Link each ambulance record to at most one attendance, and each attendance to one record."""
    input:
        **ingested("records", "attendances", "record_ids"),
        table=plan.study.linkage.files(),
    output:
        **plan.receipts("link"),
        links=result("link/links.parquet"),
        flow=result("link/flow.parquet"),
        rates=reported("link/rates"),
        gaps=reported("link/gaps"),
        unlinked=reported("link/linked_against_unlinked"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("link"),
    run:
        run_job(input, output, params, wildcards, threads)
