import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import StudyFile, all_cores
from sinepost.errors import InputError

SLURM_CORES = 64


def run(
    study: StudyFile,
    snakemake_arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="ARGUMENTS", help="After --, arguments for Snakemake."),
    ] = None,
    cores: Annotated[
        int | None,
        typer.Option("--cores", "-c", min=1, metavar="N", help="How many to use. Default: all."),
    ] = None,
    stage: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only compute this stage again, and compare the bytes."),
    ] = None,
    slurm: Annotated[
        bool, typer.Option("--slurm", help="Send the jobs to Slurm. --cores is then their total.")
    ] = False,
) -> None:
    """Run a study, or whatever part of it is out of date.

    Example: sinepost run study.yaml --cores 2
    """
    from sinepost.workflow.launch import SLURM_PROFILE, WorkflowFailed, run_study

    cores = cores or (SLURM_CORES if slurm else all_cores())
    if slurm:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise InputError("--slurm needs sinepost's slurm extra: pip install '.[slurm]'")
        snakemake_arguments = ["--profile", str(SLURM_PROFILE), *(snakemake_arguments or [])]
    if stage and snakemake_arguments:
        raise InputError("--stage runs without Snakemake, so it takes no arguments after --.")
    if stage:
        raise typer.Exit(0 if _is_reproduced(study, stage, cores) else 1)
    try:
        results = run_study(study, cores, snakemake_arguments or ())
    except WorkflowFailed as failure:
        print(failure, file=sys.stderr)
        raise typer.Exit(1) from None
    if not snakemake_arguments:
        print(f"Up to date. The report is {results / 'report.html'}")


def _is_reproduced(study: Path, stage: str, cores: int) -> bool:
    from sinepost.workflow.audit import beside_results
    from sinepost.workflow.lock import locked
    from sinepost.workflow.recompute import recompute

    with beside_results(study) as plan, locked(Path(plan.result(""))):
        found = recompute(plan, stage, cores)
    for change in found.changes:
        print(f"Since {stage} first ran: {change}.")
    for path in found.different:
        print(f"{path.as_posix()} came out different.")
    if found.different:
        print(f"The results are untouched. The new files are in {found.folder}")
    else:
        print(f"{stage} came out the same: {len(found.same)} files, byte for byte.")
    return not found.different
