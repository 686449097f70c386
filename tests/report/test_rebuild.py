"""The page outside the secure environment, from released files alone."""

import re
import shutil

import pandas as pd
import pytest
from predictions import simulated
from reports import MARKUP, Parsed, sources_for
from typer.testing import CliRunner

import sinepost
from sinepost.cli.main import app
from sinepost.release.assemble import assemble_release
from sinepost.study.release import Release
from sinepost.workflow.artifacts import write_folder


@pytest.fixture(scope="module")
def private():
    predictions = simulated([1503, 1201, 1302, 904, 33, 21], 3).replace(
        {"cluster": {"0": f"={MARKUP}"}}
    )
    return sources_for(predictions.assign(threshold=0.25), decision={"cap": 0.1})


@pytest.fixture(scope="module")
def release(private, tmp_path_factory):
    folder = tmp_path_factory.mktemp("outside") / "release"
    write_folder(folder, assemble_release(private, Release(), b"secret").files)
    return folder


def test_the_page_is_rebuilt_with_the_released_counts_and_figures(private, release):
    done = CliRunner().invoke(app, ["report", str(release)], catch_exceptions=False)

    out = release.with_name("release-report")
    assert str(out / "report.html") in done.output
    text = Parsed((out / "report.html").read_text(encoding="utf-8")).text
    assert "Ready for output checking" in text
    assert f"={MARKUP} 1,50" in text
    assert not re.search(r"\b(1,503|1,201|nan|NA|None|safe)\b", text)
    assert "5 hidden * * –" in text
    assert f"C {private.tables['pool/pooled']['estimate'][0]:.3f}" in text
    drawn = list(release.glob("figures/*"))
    assert len(drawn) > 30
    assert all((out / "figures" / path.name).read_bytes() == path.read_bytes() for path in drawn)
    assert f"'={MARKUP}" in set(pd.read_csv(out / "figures/forest-c.csv")["cluster"])


def test_a_changed_file_is_refused_and_nothing_is_written(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "release")
    table = copy / "tables/pool-pooled.csv"
    table.write_bytes(table.read_bytes().replace(b"0.7", b"0.9"))
    with pytest.raises(sinepost.InputError, match=r"pool-pooled\.csv has changed"):
        sinepost.rebuild_report(copy)
    assert list(tmp_path.iterdir()) == [copy]


def test_the_release_is_never_written_to(release):
    with pytest.raises(sinepost.InputError, match="outside the release"):
        sinepost.rebuild_report(release, release / "page")
