from sinepost.models.description import describe_model
from sinepost.models.inspection import inspect_model
from sinepost.models.model_file import ModelFile
from sinepost.models.vectors import vectors_file
from sinepost.study.folds import Folds
from sinepost.study.variables import VariableDetails
from sinepost.validation.final import apparent_performance, stated_performance
from sinepost.workflow.job import Job
from sinepost.workflow.provenance import with_source


def run(job: Job) -> str:
    bare = ModelFile.model_validate(job.read("fitted"))
    settings, rows = job.settings, job.read("rows")
    predictors = job.read("predictors", [entry.name for entry in bare.inputs]).reindex(rows.index)
    details = job.sections("variables", VariableDetails)
    folds = job.section("folds", Folds)
    pooled = stated_performance(job.read("pooled"), rows, folds, settings["optimistic"])
    model = describe_model(
        bare,
        rows,
        predictors,
        details,
        pooled,
        name=settings["name"],
        provenance={"seed": settings["seed"]},
    )
    model = with_source(job, model)
    apparent = apparent_performance(model, rows, predictors)
    c = float(apparent["c"].iloc[0])
    tables = inspect_model(model, rows, predictors, c, settings["seed"])
    job.write("model", model.to_bytes())
    job.write("vectors", vectors_file(model))
    job.write("variables_used", tables["variables"])
    job.write("leaves", tables["leaves"])
    job.write("terms", tables["terms"])
    job.write("apparent", apparent)
    return f"{len(model.inputs):,} variables, apparent C {c:.3f}"
