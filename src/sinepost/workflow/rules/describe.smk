DESCRIPTION = "clusters dates characteristics by_cluster missingness sample_size"


rule describe:
    """Describe the cohort, judge its size, and sort its patients into groups."""
    input:
        **SOURCE,
        variables=COHORT["variables"] if "missingness" in plan.stages() else [],
    output:
        **plan.receipts("describe"),
        **{name: reported(f"describe/{name}") for name in DESCRIPTION.split()},
        groups=result("describe/groups.parquet"),
    resources:
        **READING,
    params:
        recipe=plan.recipe("describe"),
    run:
        run_job(input, output, params, wildcards, threads)
