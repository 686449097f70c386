from pathlib import Path
from typing import Annotated, Any

import typer

Files = list[Path] | None


def _file_option(what: str) -> Any:
    return typer.Option(metavar="FILE", help=f"{what} May be repeated.")


def init(
    folder: Annotated[Path, typer.Argument(help="Where to write study.yaml.")],
    files: Annotated[
        Files,
        typer.Argument(help="Your data. Their columns show their kinds."),
    ] = None,
    ambulance: Annotated[Files, _file_option("An ambulance table.")] = None,
    emergency: Annotated[Files, _file_option("An emergency department table.")] = None,
    cohort: Annotated[Files, _file_option("A table that already has its outcome.")] = None,
    outcome: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A cohort's outcome.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A cohort's hospital.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
) -> None:
    """Start a study of your files, or of invented data.

    With no files, the study invents its own and runs as it is.

    Example: sinepost init first ambulance.csv ecds.txt

    Example: sinepost init second visits.csv --outcome died --cluster site
    """
    from sinepost.api.init import init as start
    from sinepost.guidance.display import bullets
    from sinepost.guidance.words import listed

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
    left_out = [f"{reason}: {listed(names)}" for reason, names in proposal.left_out.items()]
    print(bullets("Recognised", proposal.recognised), end="")
    print(bullets("Left out of the predictors", left_out), end="")
    print(bullets("For you to confirm", proposal.to_confirm), end="")
    step = "Settle those points in it, then: sinepost check"
    step = step if proposal.to_confirm else "Next: sinepost run"
    print(f'Wrote {proposal.study_file}. {step} "{proposal.study_file}"')
