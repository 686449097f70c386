"""Opt in with SINEPOST_SLURM, set to the site's options for Snakemake. See docs/running.md."""

import os
import shlex

import pytest
from studies import artifacts, call, write_study

OPTIONS = os.environ.get("SINEPOST_SLURM")


@pytest.mark.skipif(OPTIONS is None, reason="SINEPOST_SLURM is not set")
def test_slurm_gives_the_results_of_a_local_run(tmp_path):
    local, cluster = write_study(tmp_path / "local"), write_study(tmp_path / "cluster")
    call("sinepost", "run", local)

    options = ["--config", "shards=2", *shlex.split(OPTIONS)]
    said = call("sinepost", "run", cluster, "--slurm", "--cores", 2, "--", *options)

    assert said.stderr.count("submitted with SLURM jobid") >= 22  # 14 stages and 8 shards
    assert artifacts(cluster.parent / "results/visits") == artifacts(
        local.parent / "results/visits"
    )
