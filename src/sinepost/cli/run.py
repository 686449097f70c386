import os
import sys
from pathlib import Path
from typing import Annotated

import typer


def run(
    study: Annotated[Path, typer.Argument(help="The study file.")],
    snakemake_arguments: Annotated[
        list[str] | None, typer.Argument(help="After --, arguments for Snakemake.")
    ] = None,
    cores: Annotated[
        int | None, typer.Option("--cores", "-c", min=1, help="How many to use. Default: all.")
    ] = None,
) -> None:
    """Run a study, or whatever part of it is out of date.

    Example: sinepost run study.yaml --cores 2
    """
    from sinepost.workflow.launch import WorkflowFailed, run_study

    try:
        results = run_study(study, cores or os.cpu_count() or 1, snakemake_arguments or ())
    except WorkflowFailed as failure:
        print(failure, file=sys.stderr)
        raise typer.Exit(1) from None
    if not snakemake_arguments:
        print(f"Up to date. The report is {results / 'report.html'}")
