rule synth:
    """Invent both extracts, and the truth behind them."""
    output:
        **plan.receipts("synth"),
        extracts=plan.study.synthetic.files(),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("synth"),
    run:
        run_job(input, output, params, wildcards, threads)
