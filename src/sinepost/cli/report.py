from pathlib import Path
from typing import Annotated

import typer


def report(
    release: Annotated[Path, typer.Argument(help="A study's release folder.")],
    out: Annotated[
        Path | None,
        typer.Option(help="The folder to write to. By default, RELEASE-report beside it."),
    ] = None,
) -> None:
    """Check released files, and rebuild the report and its figures from them alone.

    Example: sinepost report release --out paper
    """
    from sinepost.api.report import rebuild_report

    print(f"The tables match the manifest. Wrote {rebuild_report(release, out)} and its figures.")
