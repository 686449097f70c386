from sinepost.validation.evaluate import curves, evaluate_clusters
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    rows = job.read("rows", ["key", "cluster", "outcome"])
    predictions = rows.assign(risk=job.read("risks")["risk"]).dropna(subset="risk")
    performance = evaluate_clusters(predictions)
    roc, calibration = curves(predictions)
    job.write("predictions", predictions)
    job.write("performance", performance)
    job.write("roc", roc)
    job.write("calibration", calibration)
    return f"C estimable in {performance['c'].notna().sum():,} of {len(performance):,} hospitals"
