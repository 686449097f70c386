"""Two runs of one study never overlap."""

import subprocess
import time

import psutil
import pytest
from studies import CHECKOUT, call, command, write_study

from sinepost.errors import InputError
from sinepost.workflow.lock import locked

SNAKEMAKE = ["snakemake", "--snakefile", CHECKOUT / "Snakefile", "-c1", "--configfile"]


@pytest.mark.parametrize(
    "start", [["sinepost", "run"], ["sinepost", "run", "--stage", "cohort"], SNAKEMAKE]
)
def test_a_second_run_is_refused_and_writes_nothing(tmp_path, start):
    study, results = write_study(tmp_path), tmp_path / "results" / "visits"

    with locked(results):
        said = call(*start, study, cwd=tmp_path, status=2).stderr
        written = [path.name for path in results.iterdir()]

    assert "Another run of this study" in said
    assert "Traceback" not in said
    assert written == [".lock"]


def test_the_lock_lasts_as_long_as_snakemake_and_no_longer(tmp_path):
    study, results = write_study(tmp_path), tmp_path / "results" / "visits"
    launcher = subprocess.Popen(command("sinepost", "run", study, "--cores", 1))
    while not (results / "cohort").exists():
        assert launcher.poll() is None
        time.sleep(0.005)
    [snakemake] = psutil.Process(launcher.pid).children()

    try:
        snakemake.suspend()
        launcher.kill()
        launcher.wait()
        with pytest.raises(InputError, match="Another run"):
            locked(results)
    finally:
        snakemake.kill()

    with locked(results):
        assert not (results / "report.html").exists()
