from sinepost.analyses.update.analysis import Updated, update_model
from sinepost.analyses.update.episodes import episodes_of
from sinepost.analyses.update.inputs import starting_model
from sinepost.study.update import Update
from sinepost.study.variables import VariableDetails
from sinepost.validation.workers import Workers
from sinepost.workflow.calculators import calculator_for
from sinepost.workflow.columns import further_columns
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    settings = job.section("update", Update)
    details = job.sections("variables", VariableDetails)
    model = starting_model(settings, details)
    episodes = episodes_of(further_columns(job), model, settings)
    seed, workers = job.settings["seed"], Workers(job.threads)
    updated = update_model(model, episodes, settings, details, seed, workers)
    for name, table in updated.tables.items():
        job.write(name, table)
    job.write("predictions", updated.predictions)
    job.write("updated", updated.model.to_bytes())
    job.write("calculator", calculator_for(job, updated.model))
    return _summary(updated)


def _summary(updated: Updated) -> str:
    learnt = updated.flow["remaining"].iloc[-1]
    through = updated.summary["learnt_through"].iloc[0]
    months = updated.drift["month"].dropna()
    drift = f"calibration moved about {months.iloc[0]}" if len(months) else "no drift was found"
    if updated.drift.empty:
        drift = "too few to test for drift"
    return f"{learnt:,} new episodes learnt, through {through}; {drift}"
