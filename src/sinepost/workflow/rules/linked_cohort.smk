rule cohort:
    """Keep the linked patients who are eligible and whose outcome is known."""
    input:
        **ingested("records", "predictors", "attendances"),
        linked=result("outcome/linked.parquet"),
        ingest_flow=result("ingest/flow.parquet"),
        link_flow=result("link/flow.parquet"),
    output:
        **plan.cohort_outputs(),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("cohort"),
    run:
        run_job(input, output, params, wildcards, threads)
