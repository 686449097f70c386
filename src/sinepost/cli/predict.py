from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import nested_settings, spare_inputs
from sinepost.errors import InputError

_LINES_SHOWN = 12


def predict(
    model: Annotated[str, typer.Argument(help="A study's model.json, or tmacs, or start.")],
    file: Annotated[Path, typer.Argument(help="A ready table, or a raw ambulance extract.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    contributors: Annotated[
        int, typer.Option(help="Also give this many of each patient's main contributors.")
    ] = 0,
    child: Annotated[
        list[Path] | None,
        typer.Option(help="A raw extract's child table. Repeat it, in the study's order."),
    ] = None,
    any_population: Annotated[
        bool, typer.Option("--any-population", help="Also score those the model was not made for.")
    ] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="The column for an input, as columns.age=AGE_YRS, or a setting for reading the "
            "file, such as decimal_mark=comma or missing=99. May be repeated.",
        ),
    ] = None,
) -> None:
    """Add each patient's risk to a table, in the table's order.

    Example: sinepost predict results/visits/model/model.json patients.csv --out risks.csv
    """
    from sinepost.api.scorer import NO_RECORD, Scorer
    from sinepost.models.loading import load_model, model_path
    from sinepost.study.files import TableFormat
    from sinepost.study.loading import check_settings

    if out.suffix.lower() != ".csv":
        raise InputError(f"The output is CSV, so give it a name that ends in .csv, not {out.name}.")
    spare_inputs([out], [model_path(model), file, *(child or [])])
    given = nested_settings(changes or [])
    columns = given.pop("columns", {})
    if not isinstance(columns, dict) or not all(isinstance(c, str) for c in columns.values()):
        raise InputError("--set columns: give one column for one input, as columns.age=AGE_YRS.")
    scorer = Scorer(
        load_model(model),
        contributors=contributors,
        columns=columns,
        children=child or (),
        any_population=any_population,
        **check_settings(TableFormat, given, source="Options").model_dump(exclude_unset=True),
    )
    scorer.write(scorer.open(file), out)

    tally = scorer.tally
    print(f"{tally.scored:,} of {tally.scored + tally.reasons.total():,} {tally.unit} have a risk")
    if tally.stray_rows:
        print(f"  no risk for {tally.stray_rows:,} further rows: {NO_RECORD}")
    for heading, counts in [("no risk for", tally.reasons), ("a note on", tally.warnings)]:
        for note, count in counts.most_common(_LINES_SHOWN):
            print(f"  {heading} {count:,}: {note}")
        if len(counts) > _LINES_SHOWN:
            print(f"  and {len(counts) - _LINES_SHOWN:,} more: see the column risk_notes")
    print(f"Wrote {out}")
