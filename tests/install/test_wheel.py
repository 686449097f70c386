"""The built package, installed apart from the source, where it may write nothing but results."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from cohorts import QUICK
from studies import CHECKOUT, call, edit_study

import sinepost

# File modes bind root only once it has given up the power to override them.
IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * IS_ROOT


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The wheel is built from the sdist, so it lacks whatever the sdist does."""
    folder = tmp_path_factory.mktemp("built")
    call("hatchling", "build", "--target", "sdist", "--directory", folder, cwd=CHECKOUT)
    [sdist] = folder.iterdir()
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, filter="data")
    source = folder / sdist.name.removesuffix(".tar.gz")
    call("hatchling", "build", "--target", "wheel", "--directory", folder, cwd=source)
    [wheel] = folder.glob("*.whl")
    return source, wheel


def test_the_wheel_holds_every_file_of_the_package_and_no_other(built):
    source = CHECKOUT / "src"
    expected = {
        path.relative_to(source).as_posix()
        for path in (source / "sinepost").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    } | {"sinepost/workflow/Snakefile", "sinepost/workflow/profiles/default/config.yaml"}

    with zipfile.ZipFile(built[1]) as wheel:
        names = set(wheel.namelist())

    assert {name for name in names if ".dist-info/" not in name} == expected
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_the_sdist_holds_no_data_or_results(built):
    assert {path.name for path in built[0].iterdir()} == {
        *("src", "Snakefile", "profiles", "pyproject.toml", "constraints.txt", "PKG-INFO"),
        *("docs", "README.md", "LICENSE", "CITATION.cff", "CHANGELOG.md", ".gitignore"),
    }


def install(wheel, folder):
    """Return the command. The libraries are borrowed from this environment, but not sinepost."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    call("pip", "--python", folder, "install", "--no-index", "--no-deps", wheel)
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return shutil.which("sinepost", path=paths["scripts"])


def contents(folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


@pytest.fixture
def place(built, tmp_path):
    """A folder with an awkward name, whose environment, data and home are read-only."""
    folder = tmp_path / "Tŷ {x} & o'r"
    program = install(built[1], tmp_path / "an environment é")
    sinepost.synth(folder / "the data", records=8000, hospitals=4, variables=40)
    (folder / "home").mkdir()
    guarded = [tmp_path / "an environment é", folder / "the data", folder / "home"]
    before = contents(guarded)
    modes = {path: path.stat().st_mode for path in [*guarded, *before] if not path.is_symlink()}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield folder, program
    for path, mode in modes.items():
        path.chmod(mode)
    assert contents(guarded) == before


def test_every_command_works_from_the_wheel_without_a_warning(place):
    folder, program = place
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHONPATH", "XDG_", "MPL"))
    } | {"HOME": str(folder / "home"), "PYTHONIOENCODING": "utf-8"}

    def run(*arguments):
        done = subprocess.run(
            [*AS_A_USER, program, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
        return done.stdout

    study = folder / "my study" / "study.yaml"
    ambulance, emergency = "the data/synthetic_ambulance.csv", "the data/synthetic_ed.txt"
    run("init", study.parent, ambulance, emergency)
    edit_study(study, name="mine", **QUICK)
    (study.parent / "yaml.py").write_text("raise SystemExit('a script of the analyst')")
    results = study.parent / "results" / "mine"

    run("check", study)
    assert str(results / "report.html") in run("run", study, "--cores", "1")
    assert "match their manifests" in run("verify", study)
    run("report", results / "release", "--out", "the paper")
    run("outcome", emergency, "--out", "coded.csv")
    run("predict", results / "model" / "model.json", ambulance, "--out", "risks.csv")
    columns = ["--outcome", "outcome", "--risk", "risk", "--cluster", "cluster"]
    run("evaluate", results / "evaluate" / "predictions.parquet", *columns, "--out", "again")

    pooled, again = (
        pd.read_csv(path / "pooled.csv", index_col="measure").loc["c", "estimate"]
        for path in (results / "pool", folder / "again")
    )
    assert pooled == again > 0.6
    assert (folder / "the paper" / "report.html").is_file()
    assert "Warning" not in (results / "snakemake.log").read_text(encoding="utf-8")
