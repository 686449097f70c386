import sys
from pathlib import Path
from typing import Annotated

import typer

from sinepost.errors import InputError


def check(
    study: Annotated[Path, typer.Argument(help="The study file.")],
    out: Annotated[Path | None, typer.Option(help="A folder for the full tables, as CSV.")] = None,
) -> None:
    """List every problem in a study and its data, and their quality by hospital. Fits nothing.

    Example: sinepost check study.yaml --out quality
    """
    from sinepost.api.check import check as examine
    from sinepost.guidance import display
    from sinepost.workflow.artifacts import write_artifact

    found = examine(study)
    print(display.problem_list(found.problems), end="", file=sys.stderr, flush=True)
    print(display.bullets("Warnings", found.warnings), end="")
    for name, summary in [
        ("flow", display.flow_summary),
        ("adjustments", display.adjustment_summary),
        ("hospitals", display.hospital_summary),
    ]:
        if name in found.tables:
            print(summary(found.tables[name]), end="")
    if out and found.study and found.tables:
        paths = {name: out / f"{name}.csv" for name in found.tables}
        inputs = {path.resolve() for path in found.study.input_files()}
        if clashes := [path for path in paths.values() if path.resolve() in inputs]:
            raise InputError(f"{clashes[0]} is an input. Give --out another folder.")
        for name, path in paths.items():
            write_artifact(path, found.tables[name])
        print(f"Wrote {len(paths)} tables to {out}")
    print(display.verdict(found.problems, found.warnings, reached_cohort=bool(found.cohort)))
    if found.problems:
        raise typer.Exit(2)
