"""Rebuilding the report outside the secure environment."""

from pathlib import Path

from pydantic import ValidationError

from sinepost.errors import InputError
from sinepost.release.folder import read_release
from sinepost.report.page import render_report
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.workflow.artifacts import write_artifact


def rebuild_report(release: str | Path, out: str | Path | None = None) -> Path:
    """Check a release folder against its manifest, and build the page from its files alone.

    Writes `report.html` and `figures/` to the folder `out`, and returns the page's path. By
    default that folder is beside the release, whose name it takes with `-report` added.
    """
    release = Path(release).resolve()
    out = release.with_name(f"{release.name}-report") if out is None else Path(out)
    if out.resolve().is_relative_to(release):
        raise InputError("Write the report outside the release, which must match its manifest.")
    tables, given = read_release(release)
    try:
        account = Account.model_validate(given)
    except ValidationError:
        raise InputError(
            f"{release} was made by a version of sinepost that this one cannot read. "
            "Use the version that made it."
        ) from None
    report = render_report(Sources(tables, account), pdf=True)
    for name, content in report.figures.items():
        write_artifact(out / "figures" / name, content)
    write_artifact(out / "report.html", report.page)
    return out / "report.html"
