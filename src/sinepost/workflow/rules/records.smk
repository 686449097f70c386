def ingested(*names):
    return {name: result(f"ingest/{name}.parquet") for name in names}


rule ingest:
    """Read both extracts into one row a record, and make the predictors."""
    input:
        extracts=plan.study.extracts.files(),
    output:
        **ingested("records", "predictors", "attendances", "record_ids", "flow"),
        adjustments=plan.table("ingest/adjustments"),
        manifest=result("ingest/manifest.json"),
    params:
        recipe=plan.recipe("ingest", "extracts", "predictors"),
        stamps=plan.stamps(plan.study.extracts.files()),
    script:
        RUN_STAGE


rule link:
    """Link each ambulance record to at most one attendance, and each attendance to one record."""
    input:
        **ingested("records", "attendances", "record_ids"),
        table=plan.study.linkage.files(),
    output:
        links=result("link/links.parquet"),
        flow=result("link/flow.parquet"),
        rates=plan.table("link/rates"),
        gaps=plan.table("link/gaps"),
        unlinked=plan.table("link/linked_against_unlinked"),
        manifest=result("link/manifest.json"),
    params:
        recipe=plan.recipe("link", "linkage"),
        stamps=plan.stamps(plan.study.linkage.files()),
    script:
        RUN_STAGE


rule outcome:
    """Code each attendance as non-urgent, urgent or unknown, with the reason."""
    input:
        **ingested("attendances"),
        links=result("link/links.parquet"),
        code_list=plan.study.outcome.files(),
    output:
        linked=result("outcome/linked.parquet"),
        by_hospital=plan.table("outcome/by_hospital"),
        by_reason=plan.table("outcome/by_reason"),
        unknown_codes=plan.table("outcome/unknown_codes"),
        unsubmitted=plan.table("outcome/unsubmitted"),
        manifest=result("outcome/manifest.json"),
    params:
        recipe=plan.recipe("outcome", "outcome", data=["records/lists"]),
        stamps=plan.stamps(plan.study.outcome.files()),
    script:
        RUN_STAGE


rule cohort:
    """Keep the linked patients who are eligible and whose outcome is known."""
    input:
        **ingested("records", "predictors", "attendances"),
        linked=result("outcome/linked.parquet"),
        ingest_flow=result("ingest/flow.parquet"),
        link_flow=result("link/flow.parquet"),
    output:
        **plan.cohort_outputs(),
    params:
        recipe=plan.recipe("cohort", "eligibility", wrapper="linked_cohort"),
    script:
        RUN_STAGE
