"""A finished model's inputs for a study's cohort, for a stage whose rule takes `**SOURCE`."""

from collections.abc import Mapping

from sinepost.features.extracts import read_cohort
from sinepost.features.reading import InputReader, Readings
from sinepost.models.model_file import ModelFile
from sinepost.workflow.columns import further_columns
from sinepost.workflow.job import Job


def cohort_inputs(job: Job, model: ModelFile, columns: Mapping[str, str] | None = None) -> Readings:
    reader = InputReader(model.inputs, model.population, columns)
    return read_cohort(reader, further_columns(job), model.extract)
