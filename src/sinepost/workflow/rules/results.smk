rule evaluate:
    """Measure discrimination, calibration and fit in each held-out hospital."""
    input:
        rows=result("cohort/rows.parquet"),
        risks=result("fit/risks.parquet"),
    output:
        **plan.receipts("evaluate"),
        predictions=result("evaluate/predictions.parquet"),
        performance=plan.table("evaluate/performance"),
        roc=plan.table("evaluate/roc"),
        calibration=plan.table("evaluate/calibration"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("evaluate"),
    script:
        RUN_STAGE


rule pool:
    """Pool the hospitals by random-effects meta-analysis."""
    input:
        predictions=result("evaluate/predictions.parquet"),
        performance=result("evaluate/performance.parquet"),
    output:
        **plan.receipts("pool"),
        pooled=plan.table("pool/pooled"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("pool"),
    script:
        RUN_STAGE


rule model:
    """Fit the final model to every hospital, and record how it validated."""
    input:
        **COHORT,
        selections=result("eliminate/selections.json"),
        tuned=result("tune/tuned.json"),
        pooled=result("pool/pooled.parquet"),
    output:
        **plan.receipts("model"),
        model=result("model/model.json"),
        variables_used=plan.table("model/variables"),
        apparent=plan.table("model/apparent"),
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("model"),
    script:
        RUN_STAGE


rule report:
    """Draw the report from aggregate tables."""
    input:
        flow=result("cohort/flow.parquet"),
        missingness=result("missingness/decisions.parquet"),
        choices=result("fit/choices.parquet"),
        performance=result("evaluate/performance.parquet"),
        roc=result("evaluate/roc.parquet"),
        calibration=result("evaluate/calibration.parquet"),
        pooled=result("pool/pooled.parquet"),
        variables=result("model/variables.parquet"),
        apparent=result("model/apparent.parquet"),
    output:
        **plan.receipts("report"),
        page=result("report.html"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("report"),
    script:
        RUN_STAGE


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
    script:
        RUN_STAGE
