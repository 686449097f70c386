rule pool:
    """Pool the hospitals by random-effects meta-analysis."""
    input:
        predictions=result("evaluate/predictions.parquet"),
        performance=result("evaluate/performance.parquet"),
    output:
        **plan.receipts("pool"),
        pooled=reported("pool/pooled"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("pool"),
    script:
        RUN_STAGE
