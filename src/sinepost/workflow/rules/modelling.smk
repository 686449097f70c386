rule missingness:
    """Fill in event-only fields, then drop the predictors that are too often missing."""
    input:
        predictors=result("cohort/predictors.parquet"),
    output:
        **plan.receipts("missingness"),
        variables=result("missingness/variables.json"),
        decisions=plan.table("missingness/decisions"),
    resources:
        **TABLES,
    params:
        recipe=plan.recipe("missingness"),
    script:
        RUN_STAGE


COHORT = {
    "rows": result("cohort/rows.parquet"),
    "predictors": result("cohort/predictors.parquet"),
    "variables": result("missingness/variables.json"),
}
SELECTIONS = {"selections": result("eliminate/selections.json")}
MODELLING_INPUTS = {
    "eliminate": COHORT,
    "narrow": COHORT | SELECTIONS,
    "tune": COHORT | SELECTIONS | {"shortlists": result("narrow/shortlists.json")},
    "fit": COHORT | SELECTIONS | {"tuned": result("tune/tuned.json")},
}


def modelling_inputs(stage):
    shards = range(plan.shards) if plan.shards > 1 else []
    return MODELLING_INPUTS[stage] | {"shards": [result(f"shards/{stage}-{n}") for n in shards]}


rule eliminate:
    """Choose each hold-out's predictors by recursive elimination."""
    input:
        **modelling_inputs("eliminate"),
    output:
        **plan.receipts("eliminate"),
        selections=result("eliminate/selections.json"),
        curve=result("eliminate/curve.csv"),
        folds=result("eliminate/folds.csv"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("eliminate"),
    script:
        RUN_STAGE


rule narrow:
    """Find the best few values of each hyperparameter in turn."""
    input:
        **modelling_inputs("narrow"),
    output:
        **plan.receipts("narrow"),
        shortlists=result("narrow/shortlists.json"),
        profiles=result("narrow/profiles.csv"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("narrow"),
    script:
        RUN_STAGE


rule tune:
    """Choose each hold-out's point of the narrowed grid."""
    input:
        **modelling_inputs("tune"),
    output:
        **plan.receipts("tune"),
        tuned=result("tune/tuned.json"),
        scores=result("tune/scores.csv"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("tune"),
    script:
        RUN_STAGE


rule fit:
    """Predict each hospital's patients from a model fitted without them."""
    input:
        **modelling_inputs("fit"),
    output:
        **plan.receipts("fit"),
        risks=result("fit/risks.parquet"),
        choices=plan.table("fit/choices"),
    threads: THREADS
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("fit"),
    script:
        RUN_STAGE
