rule disclosure:
    """Hide, merge and round the aggregate tables, and gather them for output checking."""
    input:
        **REPORT_INPUTS,
        rows=COHORT["rows"],
    output:
        **plan.receipts("disclosure"),
        release_folder=result("release/manifest.json"),
        pseudonyms=result("disclosure/pseudonyms.csv"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("disclosure"),
    run:
        run_job(input, output, params, wildcards, threads)
