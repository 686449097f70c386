from sinepost.analyses.points.analysis import analyse_points
from sinepost.analyses.points.cards import Cards
from sinepost.calculator.card import render_card
from sinepost.study.folds import Folds
from sinepost.study.points import Points
from sinepost.workflow.calculators import calculator_for, wording_for
from sinepost.workflow.fitting import open_cohort, open_workers
from sinepost.workflow.job import Job
from sinepost.workflow.provenance import with_source


def run(job: Job) -> str:
    cohort, workers = open_cohort(job), open_workers(job, Cards.__module__)
    wording, details = wording_for(job)
    score = analyse_points(
        cohort,
        job.read("rows"),
        job.read("predictors", [variable.name for variable in cohort.variables]),
        job.section("points", Points),
        job.section("folds", Folds),
        workers,
        details,
        job.read("risks")["risk"].to_numpy() if job.inputs.get("risks") else None,
    )
    model = with_source(job, score.model)
    for name in score.tables.keys() & job.outputs.keys():
        job.write(name, score.tables[name])
    job.write("predictions", score.predictions)
    job.write("model", model.to_bytes())
    card = render_card(model, score.lines, score.scores, score.bands, wording, details)
    job.write("card", card)
    job.write("calculator", calculator_for(job, model))
    c = score.pooled.set_index("measure").loc["c", "estimate"]
    items = score.summary["items"].item()
    return f"{workers.fits:,} new fits; {items} items on the card, held-out C {c:.3f}"
