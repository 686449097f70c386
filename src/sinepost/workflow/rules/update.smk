from sinepost.analyses.update.tables import TABLES as UPDATE_TABLES
from sinepost.workflow.files import PROBLEMS

# Snakemake deletes a job's outputs before it starts, and would take the job's own input with them.
if any(
    Path(result("update")).resolve() == path.resolve().parent for path in plan.study.update.files()
):
    problem = (
        "update.model is in this study's own results, which the run replaces. Copy it out first."
    )
    Path(result(PROBLEMS)).write_text(problem, encoding="utf-8")
    print(problem, file=sys.stderr)
    sys.exit(2)


rule update:
    """Look for drift in a model, update it in each way, and compare them on later patients."""
    input:
        **SOURCE,
        model=plan.study.update.files(),
    output:
        **plan.receipts("update"),
        **{name: reported(f"update/{name}") for name in UPDATE_TABLES},
        predictions=result("update/predictions.parquet"),
        updated=result("update/model.json"),
        calculator=result("update/calculator.html"),
    resources:
        **FITTING,
    params:
        recipe=plan.recipe("update"),
    script:
        RUN_STAGE
