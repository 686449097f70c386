rule cohort:
    """Read a table that already has its outcome, and count out the rows that cannot be used."""
    input:
        table=plan.study.cohort.file,
    output:
        **plan.cohort_outputs(),
    resources:
        **READING,
    params:
        recipe=plan.recipe("cohort"),
    script:
        RUN_STAGE
