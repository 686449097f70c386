"""Commands that look at a study's results, and change none."""

from pathlib import Path
from typing import Annotated

import typer

from sinepost.cli.options import StudyFile
from sinepost.errors import InputError


def status(study: StudyFile) -> None:
    """Show which stages are done and which are stale, and why.

    Example: sinepost status study.yaml
    """
    from sinepost.workflow import audit

    with audit.beside_results(study) as plan:
        stages = audit.status(plan)
    for stage in stages:
        print(f"{stage.stage:<12} {stage.state:<8} {'; '.join(stage.reasons)}".rstrip())
    if any(stage.state != "done" for stage in stages):
        print(f'To bring it up to date: sinepost run "{study}"')


def verify(study: StudyFile) -> None:
    """Check every input and result against its manifest.

    The exit status is 1 if any is changed or missing.

    Example: sinepost verify study.yaml
    """
    from sinepost.workflow import audit

    with audit.beside_results(study) as plan:
        if not (results := Path(plan.result("")).resolve()).is_dir():
            raise InputError(f"There is nothing to verify: the study has no results in {results}.")
        checked, faults = audit.verify(plan)
        outdated = audit.outdated_stages(plan)
    print("\n".join(faults) or f"All {checked:,} files match their manifests.")
    if outdated:
        print(f"The study or the software has changed since {', '.join(outdated)} ran.")
    raise typer.Exit(1 if faults else 0)


def cache(
    study: StudyFile,
    limit_mb: Annotated[
        float | None,
        typer.Option(min=0, metavar="MB", help="Delete the oldest fits beyond this size."),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete every remembered fit.")] = False,
) -> None:
    """Show, shrink or clear the remembered fits. No result depends on them.

    Example: sinepost cache study.yaml --limit-mb 50
    """
    from sinepost.validation.cache import shrink
    from sinepost.workflow.audit import beside_results

    limit_mb = 0 if clear else limit_mb
    with beside_results(study) as plan:
        folder = Path(plan.result("cache")).resolve()
    size = shrink(folder, None if limit_mb is None else limit_mb * 1e6)
    print(f"{size / 1e6:,.1f} MB in {folder}")
