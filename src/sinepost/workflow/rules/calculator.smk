rule calculator:
    """Write the final model's calculator: one page that works offline."""
    input:
        model=result("model/model.json"),
    output:
        **plan.receipts("calculator"),
        page=result("model/calculator.html"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("calculator"),
    run:
        run_job(input, output, params, wildcards, threads)
