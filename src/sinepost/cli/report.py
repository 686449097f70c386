from pathlib import Path
from typing import Annotated

import typer


def report(
    release: Annotated[Path, typer.Argument(help="A study's release folder.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to write. Default: RELEASE-report."),
    ] = None,
) -> None:
    """Rebuild the report from a release folder alone.

    The folder is first checked against its manifest.

    Example: sinepost report release --out paper
    """
    from sinepost.api.report import rebuild_report

    print(f"The tables match the manifest. Wrote {rebuild_report(release, out)} and its figures.")
