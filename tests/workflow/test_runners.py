"""The processes that run the jobs, when one of them or Snakemake is killed alone."""

import subprocess
import time

import psutil
import pytest
from studies import command, write_study


@pytest.fixture
def fitting(tmp_path):
    """Yield a run whose last job is `eliminate`, once that is fitting, and its runners."""
    study = write_study(tmp_path, learner={"rounds": 2000})
    arguments = ["run", study, "--cores", 1, "--", "--until", "eliminate"]
    with subprocess.Popen(command("sinepost", *arguments), stderr=subprocess.PIPE) as run:
        while not list(tmp_path.glob("results/*/cache/*.log")):
            assert run.poll() is None
            time.sleep(0.01)
        family = psutil.Process(run.pid).children(recursive=True)
        yield run, [process for process in family if "spawn_main" in " ".join(process.cmdline())]


def test_a_job_that_is_killed_ends_the_run_and_names_its_stage(fitting):
    run, [runner] = fitting  # one has run all three jobs

    runner.kill()

    assert b"eliminate was stopped from outside" in run.communicate()[1]
    assert run.returncode == 1


def test_no_job_outlives_snakemake(fitting, tmp_path):
    run, [runner] = fitting

    runner.parent().kill()
    run.communicate()  # which waits for all who share its pipe

    assert not list(tmp_path.glob("results/*/eliminate/*"))
