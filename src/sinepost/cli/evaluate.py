from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    file: Annotated[Path, typer.Argument(help="A table with a row for each prediction.")],
    outcome: Annotated[str, typer.Option(help="The column of outcomes: 1 or 0, yes or no.")],
    risk: Annotated[str, typer.Option(help="The column of predicted probabilities.")],
    cluster: Annotated[str, typer.Option(help="The column that names the hospital.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
) -> None:
    """Measure anyone's predictions in each hospital, and pool the results.

    Example: sinepost evaluate scores.csv --outcome died --risk p --cluster site --out checked
    """
    from sinepost.api.evaluate import evaluate_table
    from sinepost.readers.table import open_table
    from sinepost.study.files import TableFile
    from sinepost.workflow.artifacts import write_artifact

    table = open_table(TableFile(file=[file]), [outcome, risk, cluster])
    found = evaluate_table(table, outcome=outcome, risk=risk, cluster=cluster)
    for name in ("performance", "pooled", "flow"):
        write_artifact(out / f"{name}.csv", getattr(found, name))
    for step in found.flow.itertuples():
        if step.removed:
            print(f"{step.step}: {step.removed:,} rows left out")
    shown = ["measure", "clusters", "estimate", "lower", "upper", "pi_lower", "pi_upper"]
    print(found.pooled[shown].to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    print(f"Wrote performance.csv, pooled.csv and flow.csv to {out}")
