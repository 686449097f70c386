rule pool:
    """Pool the hospitals by random-effects meta-analysis."""
    input:
        predictions=result("evaluate/predictions.parquet"),
        performance=result("evaluate/performance.parquet"),
        errors=result("evaluate/errors.parquet"),
        case_mix=result("evaluate/case_mix.parquet"),
    output:
        **plan.receipts("pool"),
        pooled=reported("pool/pooled"),
        without_small=reported("pool/without_small"),
        errors=reported("pool/errors"),
        heterogeneity=reported("pool/heterogeneity"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("pool"),
    run:
        run_job(input, output, params, wildcards, threads)
