rule synth:
    """Invent both extracts, and the truth behind them."""
    output:
        extracts=plan.study.synthetic.files(),
        manifest=result("synth/manifest.json"),
    params:
        recipe=plan.recipe("synth", "synthetic"),
    script:
        RUN_STAGE
