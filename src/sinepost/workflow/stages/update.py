from sinepost.analyses.update.analysis import Updated, update_model
from sinepost.analyses.update.episodes import Episodes, new_kinds, read_episodes
from sinepost.analyses.update.inputs import starting_model
from sinepost.models.model_file import ModelFile
from sinepost.study.cohort import ReadyCohort
from sinepost.study.update import Update
from sinepost.study.variables import VariableDetails
from sinepost.workflow.calculators import calculator_for
from sinepost.workflow.columns import further_columns
from sinepost.workflow.job import Job
from sinepost.workflow.scoring import cohort_inputs


def run(job: Job) -> str:
    settings = job.section("update", Update)
    details = job.sections("variables", VariableDetails)
    model = starting_model(settings, details)
    episodes = _episodes(job, model, settings)
    updated = update_model(model, episodes, settings, details, job.settings["seed"])
    for name, table in updated.tables.items():
        job.write(name, table)
    job.write("predictions", updated.predictions)
    job.write("updated", updated.model.to_bytes())
    job.write("calculator", calculator_for(job, updated.model))
    return _summary(updated)


def _episodes(job: Job, model: ModelFile, settings: Update) -> Episodes:
    cohort = further_columns(job)
    if isinstance(cohort.source, ReadyCohort):
        return read_episodes(cohort.tables[0], cohort.source, model, settings)
    readings = cohort_inputs(job, model, settings.columns)
    new_predictors = cohort.read(new_kinds(model, settings))
    return Episodes(cohort.rows, readings, new_predictors, unknown=cohort.rows[:0])


def _summary(updated: Updated) -> str:
    learnt = updated.tables["flow"]["remaining"].iloc[-1]
    through = updated.tables["summary"]["learnt_through"].iloc[0]
    months = updated.drift["month"].dropna()
    drift = f"calibration moved about {months.iloc[0]}" if len(months) else "no drift was found"
    if updated.drift.empty:
        drift = "too few to test for drift"
    return f"{learnt:,} new episodes learnt, through {through}; {drift}"
