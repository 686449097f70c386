rule evaluate:
    """Measure discrimination, calibration and fit in each held-out hospital."""
    input:
        rows=result("cohort/rows.parquet"),
        risks=result("fit/risks.parquet"),
    output:
        predictions=result("evaluate/predictions.parquet"),
        performance=plan.table("evaluate/performance"),
        roc=plan.table("evaluate/roc"),
        calibration=plan.table("evaluate/calibration"),
        manifest=result("evaluate/manifest.json"),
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
        pooled=plan.table("pool/pooled"),
        manifest=result("pool/manifest.json"),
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
        model=result("model/model.json"),
        variables_used=plan.table("model/variables"),
        apparent=plan.table("model/apparent"),
        manifest=result("model/manifest.json"),
    params:
        recipe=plan.recipe("model", "seed", "learner"),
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
        page=result("report.html"),
        manifest=result("report/manifest.json"),
    params:
        recipe=plan.recipe("report", data=["report/templates"]) | {"settings": plan.account()},
    script:
        RUN_STAGE


rule keep:
    """Keep this run's tables, report and model under an id made from its manifests."""
    input:
        manifests=[result(f"{stage}/manifest.json") for stage in plan.stages()],
        model=result("model/model.json"),
        page=result("report.html"),
    output:
        latest=result("keep/latest.json"),
        manifest=result("keep/manifest.json"),
    params:
        recipe=plan.recipe("keep"),
    script:
        RUN_STAGE
