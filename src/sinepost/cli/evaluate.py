from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import nested_settings, spare_inputs


def evaluate(
    file: Annotated[Path, typer.Argument(help="A table with a row for each prediction.")],
    outcome: Annotated[str, typer.Option(help="The column of outcomes: 1 or 0, yes or no.")],
    risk: Annotated[str, typer.Option(help="The column of predicted probabilities.")],
    cluster: Annotated[str, typer.Option(help="The column that names the hospital.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="A setting for reading the file, such as sheet=Scores or decimal_mark=comma.",
        ),
    ] = None,
) -> None:
    """Measure anyone's predictions in each hospital, and pool the results.

    Example: sinepost evaluate scores.csv --outcome died --risk p --cluster site --out checked
    """
    from sinepost.api.evaluate import evaluate_table
    from sinepost.readers.table import open_table
    from sinepost.study.files import TableFile
    from sinepost.study.loading import check_settings
    from sinepost.workflow.artifacts import write_artifact

    paths = {name: out / f"{name}.csv" for name in ("performance", "pooled", "flow")}
    spare_inputs(paths.values(), [file])
    reading = nested_settings(changes or []) | {"file": file}
    table = open_table(
        check_settings(TableFile, reading, source="Options"), [outcome, risk, cluster]
    )
    found = evaluate_table(table, outcome=outcome, risk=risk, cluster=cluster)
    for name, path in paths.items():
        write_artifact(path, getattr(found, name))
    for step in found.flow.itertuples():
        if step.removed:
            print(f"{step.step}: {step.removed:,} rows left out")
    shown = ["measure", "clusters", "estimate", "lower", "upper", "pi_lower", "pi_upper"]
    print(found.pooled[shown].to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    print(f"Wrote performance.csv, pooled.csv and flow.csv to {out}")
