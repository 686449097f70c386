import pandas as pd

from sinepost.analyses.points.analysis import analyse_points
from sinepost.calculator.card import render_card
from sinepost.study.folds import Folds
from sinepost.study.points import Points
from sinepost.validation.workers import Workers
from sinepost.workflow.calculators import calculator_for, wording_for
from sinepost.workflow.fitting import open_cohort
from sinepost.workflow.job import Job
from sinepost.workflow.provenance import with_source


def run(job: Job) -> str:
    cohort = open_cohort(job)
    wording, details, population = wording_for(job)
    score = analyse_points(
        cohort,
        job.read("rows"),
        job.read("predictors", [variable.name for variable in cohort.variables]),
        job.section("points", Points),
        job.section("folds", Folds),
        Workers(job.threads),
        details,
        job.read("risks")["risk"].to_numpy() if job.inputs.get("risks") else None,
    )
    model = with_source(job, score.model)
    for name, table in vars(score).items():
        if isinstance(table, pd.DataFrame) and name in job.outputs:
            job.write(name, table)
    job.write("model", model.to_bytes())
    card = render_card(model, score.lines, score.scores, score.bands, wording, details, population)
    job.write("card", card)
    job.write("calculator", calculator_for(job, model))
    c = score.pooled.set_index("measure").loc["c", "estimate"]
    return f"{score.summary['items'].item()} items on the card, held-out C {c:.3f}"
