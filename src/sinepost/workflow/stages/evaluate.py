from sinepost.validation.evidence import evaluation_tables
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    rows = job.read("rows", ["key", "cluster", "outcome"]).join(
        job.read("risks").drop(columns="key")
    )
    tables = evaluation_tables(rows, job.read("groups").drop(columns="key"))
    job.write("predictions", rows.dropna(subset="risk"))
    for name, table in tables.items():
        job.write(name, table)
    c = tables["performance"]["c"]
    return f"C estimable in {c.notna().sum():,} of {len(c):,} hospitals"
