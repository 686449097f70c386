from sinepost.validation.pool import pool_clusters
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    pooled = pool_clusters(job.read("predictions"), job.read("performance"))
    job.write("pooled", pooled)
    estimate = pooled.set_index("measure")["estimate"]
    return f"C {estimate['c']:.3f}, O:E {estimate['oe']:.2f}, slope {estimate['slope']:.2f}"
