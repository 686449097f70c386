import pandas as pd

from sinepost.features.encoding import Variable
from sinepost.models.description import require_known_names
from sinepost.study.groups import Groups
from sinepost.study.sample_size import SampleSize
from sinepost.validation.describe import describe_cohort
from sinepost.validation.grouping import find_groups, with_unknown
from sinepost.validation.sample_size import count_parameters, judge_sample_size
from sinepost.workflow.columns import further_columns
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    source = further_columns(job)
    require_known_names(job.settings["variables"], source.names + job.settings["further_names"])
    rows = source.rows
    variables = job.read_models("variables", Variable) if job.inputs.get("variables") else []
    event_only = {variable.name for variable in variables if variable.blank_means_none}
    groups = find_groups(source, job.section("groups", Groups))
    for name, table in describe_cohort(rows, source.predictors, groups, event_only).items():
        job.write(name, table)
    settings = job.section("sample_size", SampleSize)
    parameters = count_parameters(variables, job.settings["main_model"])
    job.write("sample_size", judge_sample_size(rows["outcome"], parameters, settings))
    levels = {group.name: with_unknown(group.levels) for group in groups}
    job.write("groups", pd.DataFrame({"key": rows["key"], **levels}))
    return f"groups by {', '.join(levels)}" if levels else "no groups found"
