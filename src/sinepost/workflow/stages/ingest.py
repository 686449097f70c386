from sinepost.records.ingest import ingest
from sinepost.study.extracts import Extracts
from sinepost.study.predictors import Predictors
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    ingested = ingest(job.section("extracts", Extracts), job.section("predictors", Predictors))
    for name, table in vars(ingested).items():
        job.write(name, table)
    return f"{len(ingested.records):,} ambulance records, {len(ingested.attendances):,} attendances"
