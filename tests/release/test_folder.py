import hashlib
import json

import pandas as pd
import pytest
from cohorts import small_cohort
from studies import call, write_study

from sinepost.errors import InputError
from sinepost.release.folder import Folder, read_release
from sinepost.study.release import Release
from sinepost.workflow.artifacts import write_folder

NAMES = ["NA", "01", "=1+1", "'=1+1", "'", "-5", "@a", " x ", 'a"b', "a,b\nc", "é", "null", None]
ACCOUNT = {"release": {"profile": "HES", "rules": [], "status": "Ready for output checking"}}


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "cluster": pd.array(NAMES, dtype="str"),
            "n": pd.array([None, *range(10, 22)], dtype="Int64"),
            "c": [0.1 + 0.2, 1.0, float("nan"), *[1e-7] * 10],
            "hidden": pd.array([True, None, *[False] * 11], dtype="boolean"),
        }
    )


@pytest.fixture
def folder(tmp_path, table):
    files = Folder(Release().rules, {})
    files.add_table("a/b", "Awkward.", table)
    files.add_table("a/empty", "No rows.", table[:0])
    files.add_table("a/narrow", "One column.", table[["cluster"]])
    write_folder(tmp_path / "release", files.finish(ACCOUNT))
    return tmp_path / "release"


def test_tables_read_back_exactly(folder, table):
    tables, account = read_release(folder)

    assert account == ACCOUNT
    for name, expected in {"b": table, "empty": table[:0], "narrow": table[["cluster"]]}.items():
        pd.testing.assert_frame_equal(tables[f"a/{name}"], expected, check_exact=True)


def test_a_formula_stays_text_in_a_spreadsheet(folder):
    lines = (folder / "tables/a-b.csv").read_text(encoding="utf-8").splitlines()

    assert "'=1+1" in [line.split(",")[0] for line in lines]
    assert not any(line.startswith(("=", "@")) for line in lines)


def test_changed_and_missing_files_are_named(folder):
    (folder / "tables/a-b.csv").write_text("cluster\n")
    (folder / "tables/a-empty.csv").unlink()

    with pytest.raises(InputError, match=r"(?s)a-b.csv has changed.*a-empty.csv is missing"):
        read_release(folder)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is not a release"):
        read_release(tmp_path)


def test_a_whole_run_releases_no_planted_secret(tmp_path):
    frame = small_cohort(rows=2400, hospitals=5)
    frame = frame.assign(id="MARKER" + frame["id"], person="MARKER" + frame["person"])
    frame.loc[:3, "complaint"] = "leprosy"
    frame["antivenom"] = (frame.index < 3).astype(int)
    frame["hospital"] = "Ashby " + frame["hospital"]
    study = write_study(
        tmp_path,
        frame,
        model="logistic",
        predictors={"numeric": ["age", "pulse", "antivenom"]},
        groups=["complaint"],
        decision={"cap": 0.1, "danger": "false_positive"},
        release={"pseudonyms": True},
    )
    call("sinepost", "run", study, "--cores", 1)
    results = tmp_path / "results/visits"
    release = results / "release"
    files = {p.relative_to(release).as_posix(): p.read_bytes() for p in release.rglob("*.*")}
    manifest = json.loads(files["manifest.json"])
    private = b"".join(path.read_bytes() for path in results.glob("describe/*.csv")).lower()

    for secret in (b"leprosy", b"antivenom", b"ashby"):
        assert secret in private
    for secret in (b"marker0", b"markerr", b"markerp", b"leprosy", b"antivenom", b"ashby"):
        assert [name for name, content in files.items() if secret in content.lower()] == []
    del files["manifest.json"]
    assert {entry["file"]: entry["sha256"] for entry in manifest["files"]} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    assert {name.rpartition(".")[2] for name in files} == {"csv", "svg", "json"}
    assert manifest["status"] == "Ready for output checking"
    assert "Ashby H00" in (results / "disclosure/pseudonyms.csv").read_text()
    assert len(read_release(release).tables["evaluate/errors"]) == 6
