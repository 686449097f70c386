from sinepost.validation.heterogeneity import explain_heterogeneity
from sinepost.validation.pool import pool_clusters, pool_errors, pool_without_small
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    predictions, performance = job.read("predictions"), job.read("performance")
    pooled = pool_clusters(predictions, performance)
    job.write("pooled", pooled)
    job.write("without_small", pool_without_small(predictions, performance, pooled))
    job.write("errors", pool_errors(job.read("errors")))
    job.write("heterogeneity", explain_heterogeneity(performance, job.read("case_mix")))
    estimate = pooled.set_index("measure")["estimate"]
    return f"C {estimate['c']:.3f}, O:E {estimate['oe']:.2f}, slope {estimate['slope']:.2f}"
