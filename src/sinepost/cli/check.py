import sys
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import StudyFile, all_cores, spare_inputs
from sinepost.progress import duration


def check(
    study: StudyFile,
    out: Annotated[Path | None, typer.Option(help="A folder for the full tables, as CSV.")] = None,
    cores: Annotated[
        int | None, typer.Option(min=1, help="How many the run will use. Default: all.")
    ] = None,
) -> None:
    """List every problem in a study and its data, their quality by hospital, and the run's cost.

    Example: sinepost check study.yaml --out quality
    """
    from sinepost.api.check import check as examine
    from sinepost.guidance import display
    from sinepost.workflow.artifacts import write_artifact

    found = examine(study, cores=cores or all_cores())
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
        spare_inputs(paths.values(), found.study.input_files())
        for name, path in paths.items():
            write_artifact(path, found.tables[name])
        print(f"Wrote {len(paths)} tables to {out}")
    if cost := found.cost:
        print(
            f"From the cohort on, expect about {cost.fits:,} fits, {duration(cost.seconds)} with "
            f"--cores {cost.cores}, and {cost.memory_mb / 1000:.1f} GB of memory."
        )
    print(display.verdict(found.problems, found.warnings, reached_cohort=bool(found.cohort)))
    if found.problems:
        raise typer.Exit(2)
