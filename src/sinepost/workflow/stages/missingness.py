from sinepost.features.missingness import screen_predictors
from sinepost.study.missingness import Missingness
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    settings = job.section("missingness", Missingness)
    variables, decisions = screen_predictors(job.read("predictors"), settings)
    job.write("variables", [variable.model_dump() for variable in variables])
    job.write("decisions", decisions)
    columns = decisions["columns"].sum()
    return f"{len(variables):,} of {len(decisions):,} variables kept, as {columns:,} columns"
