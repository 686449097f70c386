from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import OutFile, nested_settings, settings_option, spare_inputs
from sinepost.errors import InputError


def predict(
    model: Annotated[str, typer.Argument(help="A study's model.json, or tmacs, or start.")],
    file: Annotated[Path, typer.Argument(help="A ready table, or a raw ambulance extract.")],
    out: OutFile,
    contributors: Annotated[
        int,
        typer.Option(metavar="N", help="Also give this many of each patient's main contributors."),
    ] = 0,
    child: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An extract's child table. Repeat in the study's order."),
    ] = None,
    any_population: Annotated[
        bool, typer.Option("--any-population", help="Also score those the model was not made for.")
    ] = False,
    changes: Annotated[
        list[str] | None,
        settings_option(
            "The column for an input, as columns.age=AGE_YRS, or how to read the file, such as "
            "decimal_mark=comma or missing=99."
        ),
    ] = None,
) -> None:
    """Add each patient's risk to a table, in the table's order.

    Example: sinepost predict results/visits/model/model.json patients.csv --out risks.csv
    """
    from sinepost.api.scorer import NO_RECORD, Scorer
    from sinepost.guidance.words import first_few
    from sinepost.models.loading import load_model, model_path
    from sinepost.study.files import TableFormat
    from sinepost.study.loading import check_settings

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
    for heading, notes in [("no risk", tally.reasons), ("take care", tally.warnings)]:
        for reason, inputs in _by_reason(notes).items():
            print(f"  {heading}, {reason}: {first_few(inputs, 3)}")
    print(f"Wrote {out}. Its risk_notes column has each patient's notes.")


def _by_reason(notes: Counter[str]) -> dict[str, list[str]]:
    """A note is `input: reason`. The commonest come first, each with its count."""
    inputs: dict[str, list[str]] = {}
    for note, count in notes.most_common():
        name, _, reason = note.rpartition(": ")
        inputs.setdefault(reason, []).append(f"{name} ({count:,})" if name else f"{count:,}")
    return inputs
