from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.final import apparent_performance, fit_final, with_validation
from sinepost.workflow.fitting import open_fitter, read_models
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    selection = read_models(job, "selections", Selection)[-1]
    tuned = read_models(job, "tuned", Tuned)[-1]
    model, variables = fit_final(open_fitter(job), selection, tuned)
    predictors = job.read("predictors", [variable.name for variable in model.variables])
    apparent = apparent_performance(model, job.read("rows"), predictors)
    job.write("model", with_validation(model, job.read("pooled")).model_dump())
    job.write("variables_used", variables)
    job.write("apparent", apparent)
    return f"{len(variables):,} variables, apparent C {apparent['c'].iloc[0]:.3f}"
