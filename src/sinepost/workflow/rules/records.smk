def ingested(*names):
    # Hundreds of columns for every record take several times as long in Parquet.
    suffixes = {name: "arrow" if name == "predictors" else "parquet" for name in names}
    return {name: result(f"ingest/{name}.{suffix}") for name, suffix in suffixes.items()}


rule ingest:
    """Read both extracts into one row a record, and make the predictors."""
    input:
        extracts=plan.study.extracts.files(),
    output:
        **ingested("records", "predictors", "attendances", "record_ids", "flow"),
        **plan.receipts("ingest"),
        adjustments=plan.table("ingest/adjustments"),
    resources:
        **READING,
    params:
        recipe=plan.recipe("ingest"),
    script:
        RUN_STAGE


rule link:
    """Link each ambulance record to at most one attendance, and each attendance to one record."""
    input:
        **ingested("records", "attendances", "record_ids"),
        table=plan.study.linkage.files(),
    output:
        **plan.receipts("link"),
        links=result("link/links.parquet"),
        flow=result("link/flow.parquet"),
        rates=plan.table("link/rates"),
        gaps=plan.table("link/gaps"),
        unlinked=plan.table("link/linked_against_unlinked"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("link"),
    script:
        RUN_STAGE


rule outcome:
    """Code each attendance as non-urgent, urgent or unknown, with the reason."""
    input:
        **ingested("attendances"),
        links=result("link/links.parquet"),
        code_list=plan.study.outcome.files(),
    output:
        **plan.receipts("outcome"),
        linked=result("outcome/linked.parquet"),
        by_hospital=plan.table("outcome/by_hospital"),
        by_reason=plan.table("outcome/by_reason"),
        unknown_codes=plan.table("outcome/unknown_codes"),
        unsubmitted=plan.table("outcome/unsubmitted"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("outcome"),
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
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("cohort"),
    script:
        RUN_STAGE
