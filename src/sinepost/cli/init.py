from pathlib import Path
from typing import Annotated

import typer

Files = list[Path] | None


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write study.yaml.")],
    files: Annotated[
        Files, typer.Argument(help="Your data. Each file's kind is told from its columns.")
    ] = None,
    ambulance: Annotated[Files, typer.Option(help="An ambulance table. May be repeated.")] = None,
    emergency: Annotated[
        Files, typer.Option(help="An emergency department table. May be repeated.")
    ] = None,
    cohort: Annotated[Files, typer.Option(help="A table that already has its outcome.")] = None,
    outcome: Annotated[str | None, typer.Option(help="The cohort's column of outcomes.")] = None,
    cluster: Annotated[str | None, typer.Option(help="The cohort's column of hospitals.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet to read from a workbook.")] = None,
) -> None:
    """Start a study: for your files or, with none, one that runs at once on invented data.

    Example: sinepost init first ambulance.csv ecds.txt
    """
    from sinepost.api.init import init as start
    from sinepost.guidance.display import bullets
    from sinepost.guidance.draft import listed

    proposal = start(
        folder,
        files or (),
        ambulance=ambulance or (),
        emergency=emergency or (),
        cohort=cohort or (),
        outcome=outcome,
        cluster=cluster,
        sheet=sheet,
    )
    left_out = [f"{reason}: {listed(names, 8)}" for reason, names in proposal.left_out.items()]
    print(bullets("Recognised", proposal.recognised), end="")
    print(bullets("Left out of the predictors", left_out), end="")
    print(bullets("For you to confirm", proposal.to_confirm), end="")
    step = "Settle those points in it, and then" if proposal.to_confirm else "Next"
    command = "check" if proposal.to_confirm else "run"
    print(f'Wrote {proposal.study_file}. {step}: sinepost {command} "{proposal.study_file}"')
