import sys
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import StudyFile, all_cores, spare_inputs


def check(
    study: StudyFile,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the full tables here.")
    ] = None,
    cores: Annotated[
        int | None,
        typer.Option(
            "--cores", "-c", min=1, metavar="N", help="How many the run will use. Default: all."
        ),
    ] = None,
) -> None:
    """Find a study's problems before it runs.

    It also shows the data's quality by hospital, and what the run will cost.

    Example: sinepost check study.yaml --out quality
    """
    from sinepost.api.check import check as examine
    from sinepost.guidance import display
    from sinepost.workflow.artifacts import write_artifact

    found = examine(study, cores=cores or all_cores())
    for name, summary in [
        ("flow", display.flow_summary),
        ("adjustments", display.adjustment_summary),
        ("hospitals", display.hospital_summary),
    ]:
        if name in found.tables:
            print(summary(found.tables[name]), end="")
    if found.cost:
        print(display.cost_summary(found.cost), end="")
    if out and found.study and found.tables:
        paths = {name: out / f"{name}.csv" for name in found.tables}
        spare_inputs(paths.values(), found.study.input_files())
        for name, path in paths.items():
            write_artifact(path, found.tables[name])
        print(f"Wrote {len(paths)} tables to {out}\n")
    # What needs doing comes last, where it stays on the screen.
    print(display.bullets("Warnings", found.warnings), end="", flush=True)
    print(display.problem_list(found.problems), end="", file=sys.stderr, flush=True)
    print(display.verdict(found.problems, found.warnings, reached_cohort=bool(found.cohort)))
    if found.problems:
        raise typer.Exit(2)
    print(f'Next: sinepost run "{study}"')
