from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import nested_settings, settings_option, spare_inputs


def evaluate(
    file: Annotated[Path, typer.Argument(help="A table with a row for each prediction.")],
    outcome: Annotated[
        str, typer.Option(metavar="COLUMN", help="What happened: 1 or 0, yes or no.")
    ],
    risk: Annotated[str, typer.Option(metavar="COLUMN", help="The predicted probability.")],
    cluster: Annotated[str, typer.Option(metavar="COLUMN", help="The hospital.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the tables.")],
    changes: Annotated[
        list[str] | None,
        settings_option("How to read the file, such as sheet=Scores or decimal_mark=comma."),
    ] = None,
) -> None:
    """Measure anyone's predictions by hospital, and pool them.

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
            print(f"{step.step}: {step.removed:,} row{'s' * (step.removed > 1)} left out")
    shown = ["measure", "clusters", "estimate", "lower", "upper", "pi_lower", "pi_upper"]
    print(found.pooled[shown].to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    print(f"Wrote performance.csv, pooled.csv and flow.csv to {out}")
