REPORT_INPUTS = {
    "tables": [result(f"{stem}.parquet") for stem in REPORTED],
    "manifests": [
        result(f"{stage}/manifest.json") for stage in plan.stages()[: plan.stages().index("report")]
    ],
    "beside": plan.study.report.files(),
}


rule report:
    """Draw the report, and each figure as a file, from aggregate tables."""
    input:
        **REPORT_INPUTS,
    output:
        **plan.receipts("report"),
        page=result("report.html"),
        figures_folder=result("report/figures/captions.csv"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("report"),
    run:
        run_job(input, output, params, wildcards, threads)
