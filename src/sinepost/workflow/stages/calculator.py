from sinepost.models.loading import load_model
from sinepost.workflow.calculators import calculator_for
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    job.write("page", calculator_for(job, load_model(job.inputs["model"][0])))
    return "model/calculator.html"
