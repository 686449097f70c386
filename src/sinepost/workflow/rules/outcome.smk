rule outcome:
    """Code each attendance as non-urgent, urgent or unknown, with the reason."""
    input:
        **ingested("attendances"),
        links=result("link/links.parquet"),
        code_list=plan.study.outcome.files(),
    output:
        **plan.receipts("outcome"),
        linked=result("outcome/linked.parquet"),
        by_hospital=reported("outcome/by_hospital"),
        by_reason=reported("outcome/by_reason"),
        unknown_codes=reported("outcome/unknown_codes"),
        unsubmitted=reported("outcome/unsubmitted"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("outcome"),
    run:
        run_job(input, output, params, wildcards, threads)
