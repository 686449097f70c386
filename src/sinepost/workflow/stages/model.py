from sinepost.models.description import describe_model
from sinepost.models.inspection import inspect_model
from sinepost.models.model_file import ModelFile
from sinepost.models.provenance import with_cohort, with_extract
from sinepost.models.vectors import vectors_file
from sinepost.study.cohort import ReadyCohort
from sinepost.study.eligibility import Eligibility
from sinepost.study.extracts import Extracts
from sinepost.study.variables import VariableDetails
from sinepost.validation.final import apparent_performance
from sinepost.workflow.job import Job


def run(job: Job) -> str:
    bare = ModelFile.model_validate(job.read("fitted"))
    settings, rows = job.settings, job.read("rows")
    predictors = job.read("predictors", [entry.name for entry in bare.inputs]).reindex(rows.index)
    details = {name: VariableDetails(**entry) for name, entry in settings["variables"].items()}
    model = describe_model(
        bare,
        rows,
        predictors,
        details,
        job.read("pooled"),
        name=settings["name"],
        title=settings["title"] or "",
        provenance={"seed": settings["seed"], "code": job.recipe["code"]},
    )
    model = _with_source(job, model)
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


def _with_source(job: Job, model: ModelFile) -> ModelFile:
    """Add the study's population, and how its cohort or its extract was read."""
    if job.settings["cohort"]:
        return with_cohort(model, job.section("cohort", ReadyCohort))
    extract = job.section("extracts", Extracts).ambulance
    return with_extract(model, extract, job.section("eligibility", Eligibility))
