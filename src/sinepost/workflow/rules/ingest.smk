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
        adjustments=reported("ingest/adjustments"),
    resources:
        **READING,
    params:
        recipe=plan.recipe("ingest"),
    run:
        run_job(input, output, params, wildcards, threads)
