"""A finished model's inputs for a study's cohort, for a stage whose rule takes `**SOURCE`."""

from collections.abc import Mapping

from sinepost.features.extracts import prepare_extract
from sinepost.features.reading import InputReader, Readings
from sinepost.models.model_file import ModelFile
from sinepost.study.extracts import Extracts
from sinepost.workflow.columns import further_columns
from sinepost.workflow.job import Job


def cohort_inputs(job: Job, model: ModelFile, columns: Mapping[str, str] | None = None) -> Readings:
    """Read them from the study's own files, row for row with its cohort."""
    reader, cohort = InputReader(model.inputs, model.population, columns), further_columns(job)
    if isinstance(cohort.source, Extracts):
        prepared = prepare_extract(reader, cohort.source.ambulance)
        return prepared.readings.take(prepared.keys.get_indexer(cohort.rows["key"]))
    return reader.read(cohort.tables[0]).take(cohort.origin.to_numpy())
