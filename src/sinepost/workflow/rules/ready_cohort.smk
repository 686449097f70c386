rule cohort:
    """Read a table, find its outcome if that is in linked records, and count out unusable rows."""
    input:
        table=plan.study.cohort.files(),
    output:
        **plan.cohort_outputs(),
        **{
            name: reported(f"cohort/{name}")
            for name in ("events", "record_quality", "unsent_months")
            if plan.study.cohort.follow_up
        },
    resources:
        **READING,
    params:
        recipe=plan.recipe("cohort"),
    run:
        run_job(input, output, params, wildcards, threads)
