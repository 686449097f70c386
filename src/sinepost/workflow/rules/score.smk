rule score:
    """Give each patient a risk from a model that was developed elsewhere."""
    input:
        **SOURCE,
        model_file=plan.study.external.files(),
    output:
        **plan.receipts("score"),
        risks=result("score/risks.parquet"),
        unscored=reported("score/unscored"),
        inputs=reported("score/inputs"),
        model=reported("score/model"),
    resources:
        **READING,
    params:
        recipe=plan.recipe("score"),
    run:
        run_job(input, output, params, wildcards, threads)
