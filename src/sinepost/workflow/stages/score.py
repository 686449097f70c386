from sinepost.models.loading import load_model
from sinepost.study.external import External
from sinepost.validation.external import score_cohort
from sinepost.workflow.job import Job
from sinepost.workflow.scoring import cohort_inputs


def run(job: Job) -> str:
    settings = job.section("external", External)
    model = load_model(settings.model)
    readings = cohort_inputs(job, model, settings.columns)
    risk, tables = score_cohort(model, readings, settings.any_population)
    risks = job.read("rows", ["key"]).assign(risk=risk)
    job.write(
        "risks", risks if model.threshold is None else risks.assign(threshold=model.threshold)
    )
    for name, table in tables.items():
        job.write(name, table)
    return f"{tables['unscored']['records'].iloc[0]:,} of {len(risk):,} records scored"
