rule missingness:
    """Fill in event-only fields, then drop the predictors that are too often missing."""
    input:
        predictors=result("cohort/predictors.parquet"),
    output:
        variables=result("missingness/variables.json"),
        decisions=plan.table("missingness/decisions"),
        manifest=result("missingness/manifest.json"),
    params:
        recipe=plan.recipe("missingness", "missingness"),
    script:
        RUN_STAGE


COHORT = {
    "rows": result("cohort/rows.parquet"),
    "predictors": result("cohort/predictors.parquet"),
    "variables": result("missingness/variables.json"),
}
FITTING = ["seed", "folds", "learner"]


rule eliminate:
    """Choose each hold-out's predictors by recursive elimination."""
    input:
        **COHORT,
    output:
        selections=result("eliminate/selections.json"),
        curve=result("eliminate/curve.csv"),
        folds=result("eliminate/folds.csv"),
        manifest=result("eliminate/manifest.json"),
    threads: workflow.cores
    params:
        recipe=plan.recipe("eliminate", "eliminate", *FITTING),
    script:
        RUN_STAGE


rule narrow:
    """Find the best few values of each hyperparameter in turn."""
    input:
        **COHORT,
        selections=result("eliminate/selections.json"),
    output:
        shortlists=result("narrow/shortlists.json"),
        profiles=result("narrow/profiles.csv"),
        manifest=result("narrow/manifest.json"),
    threads: workflow.cores
    params:
        recipe=plan.recipe("narrow", "narrow", *FITTING),
    script:
        RUN_STAGE


rule tune:
    """Choose each hold-out's point of the narrowed grid."""
    input:
        **COHORT,
        selections=result("eliminate/selections.json"),
        shortlists=result("narrow/shortlists.json"),
    output:
        tuned=result("tune/tuned.json"),
        scores=result("tune/scores.csv"),
        manifest=result("tune/manifest.json"),
    threads: workflow.cores
    params:
        recipe=plan.recipe("tune", "tune", *FITTING),
    script:
        RUN_STAGE


rule fit:
    """Predict each hospital's patients from a model fitted without them."""
    input:
        **COHORT,
        selections=result("eliminate/selections.json"),
        tuned=result("tune/tuned.json"),
    output:
        risks=result("fit/risks.parquet"),
        choices=plan.table("fit/choices"),
        manifest=result("fit/manifest.json"),
    threads: workflow.cores
    params:
        recipe=plan.recipe("fit", *FITTING),
    script:
        RUN_STAGE
