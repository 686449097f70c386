rule synth:
    """Invent both extracts, and the truth behind them."""
    output:
        **plan.receipts("synth"),
        extracts=plan.study.synthetic.files(),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("synth"),
    script:
        RUN_STAGE
