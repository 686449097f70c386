import pandas as pd

from sinepost.models.description import describe_model
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.final import apparent_performance, fit_final
from sinepost.workflow.fitting import open_fitter, read_models
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    selection = read_models(job, "selections", Selection)[-1]
    tuned = read_models(job, "tuned", Tuned)[-1]
    model = fit_final(open_fitter(job), selection, tuned)
    rows, predictors = job.read("rows"), job.read("predictors")
    model = describe_model(model, rows, predictors, pooled=job.read("pooled"))
    apparent = apparent_performance(model, rows, predictors)
    job.write("model", model.to_bytes())
    names = [entry.name for entry in model.inputs]
    job.write("variables_used", pd.DataFrame({"variable": names, "gain_share": 0.0}))
    job.write("apparent", apparent)
    return f"{len(names):,} variables, apparent C {apparent['c'].iloc[0]:.3f}"
