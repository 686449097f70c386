"""The real Snakefile on a small synthetic study, from raw extracts to the report."""

import json
import os
import re
import shutil
from itertools import pairwise, product

import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score
from studies import CHECKOUT, call, edit_study

from sinepost.study.loading import load_study
from sinepost.workflow.plan import Plan

STAGES = Plan(load_study(CHECKOUT / "config" / "config.yaml")).stages()

NO_NETWORK = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        open(__file__ + ".called", "w").close()
        raise OSError("no network")
sys.addaudithook(refuse)
"""


def snakemake(folder, *arguments, **options):
    snakefile, study = CHECKOUT / "Snakefile", folder / "config" / "study.yaml"
    arguments = ["--snakefile", snakefile, "--cores", 2, *arguments, "--configfile", study]
    return call("snakemake", *arguments, cwd=folder, **options)


def would_run(folder, **options):
    said = snakemake(folder, "--dry-run", **options)
    return set(re.findall(r"^(?:local)?rule (\w+):", said.stdout + said.stderr, re.M)) - {"all"}


def from_on(stage):
    """Describing the cohort waits for no model."""
    later = set(STAGES[STAGES.index(stage) :])
    return later if "missingness" in later else later - {"describe"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a study")
    study = folder / "config" / "study.yaml"
    study.parent.mkdir()
    shutil.copy(CHECKOUT / "config" / "config.yaml", study)
    edit_study(study, synthetic={"records": 24_000}, learner={"rounds": 15})
    (folder / "sitecustomize.py").write_text(NO_NETWORK)
    snakemake(folder, env=os.environ | {"PYTHONPATH": str(folder)})
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def test_pooled_c_is_below_the_truth_but_not_far(finished):
    results = finished / "results" / "synthetic"
    predictions = pd.read_parquet(results / "evaluate" / "predictions.parquet")
    truth = pd.read_csv(finished / "data/synthetic/synthetic_truth.csv", dtype={"key": str})
    truth = truth[truth["in_cohort"].astype(bool)]
    pooled = pd.read_csv(results / "pool" / "pooled.csv", index_col="measure")

    assert sorted(predictions["key"]) == sorted(truth["key"])
    attainable = roc_auc_score(truth["outcome"], truth["risk"])
    assert attainable - 0.08 < pooled.loc["c", "estimate"] < attainable + 0.01  # 600 events
    assert pooled.loc["oe", "lower"] < 1 < pooled.loc["oe", "upper"]
    assert len(pd.read_csv(results / "evaluate" / "performance.csv")) == 16


def test_nothing_reaches_for_the_network(finished):
    assert not (finished / "sitecustomize.py.called").exists()


def test_the_report_says_what_its_data_and_code_lists_are(finished):
    page = (finished / "results" / "synthetic" / "report.html").read_text(encoding="utf-8")

    assert "These data are synthetic" in page
    assert "wider lists" in page


def test_every_stage_has_a_manifest(finished):
    results = finished / "results" / "synthetic"

    manifests = {
        stage: json.loads((results / stage / "manifest.json").read_bytes()) for stage in STAGES
    }

    assert manifests["fit"]["settings"]["seed"] == 1
    assert any(name.startswith("xgboost") for name in manifests["fit"]["libraries"])
    assert (
        manifests["ingest"]["inputs"]["extracts"].items()
        < manifests["synth"]["outputs"]["extracts"].items()
    )
    assert str(finished) not in json.dumps(manifests)


def test_a_finished_study_has_nothing_to_do_even_when_moved(copy):
    assert would_run(copy) == set()


@pytest.mark.parametrize(
    ("settings", "first"),
    [
        ({"title": "Another title"}, "report"),
        ({"tune": {"rivals": 2}}, "tune"),
        ({"seed": 2}, "eliminate"),
        ({"missingness": {"max_missing_share": 0.2}}, "missingness"),
        ({"eligibility": {"last_date": "2020-01-31"}}, "cohort"),
        ({"synthetic": {"seed": 2}}, "synth"),
    ],
)
def test_a_setting_reruns_its_stage_and_those_after_it(copy, settings, first):
    edit_study(copy / "config" / "study.yaml", **settings)

    assert would_run(copy) == from_on(first)


def test_a_setting_is_noticed_without_snakemakes_own_records(copy):
    shutil.rmtree(copy / ".snakemake")
    edit_study(copy / "config" / "study.yaml", narrow={"keep": 2})

    assert would_run(copy) == from_on("narrow")


@pytest.mark.parametrize(
    ("file", "addition", "expected"),
    [
        ("validation/narrow.py", "# only a comment", set()),
        ("validation/narrow.py", "EDITED = True", from_on("narrow")),
        ("validation/pool.py", "EDITED = True", from_on("pool")),
        ("records/matching.py", "EDITED = True", from_on("link")),
        ("records/lists/*.csv", "", from_on("outcome")),
        ("report/templates/*.html*", "", from_on("report")),
    ],
)
def test_code_reruns_its_stage_and_those_after_it(copy, tmp_path, file, addition, expected):
    package = shutil.copytree(CHECKOUT / "src" / "sinepost", tmp_path / "src" / "sinepost")
    with min(package.glob(file)).open("a") as source:
        source.write(f"\n{addition}\n")

    assert would_run(copy, env=os.environ | {"PYTHONPATH": str(package.parent)}) == expected


def followers(edges):
    """Return every pair of stages in which the second waits for the first."""
    further = edges | {(a, d) for a, b in edges for c, d in edges if b == c}
    return edges if further == edges else followers(further)


def test_the_architecture_page_draws_the_real_graph(tmp_path):
    study = tmp_path / "config" / "study.yaml"
    study.parent.mkdir()
    shutil.copy(CHECKOUT / "config" / "config.yaml", study)
    edit_study(study, compare={}, points={}, update={"model": "tmacs"}, triage={})
    page = (CHECKOUT / "docs" / "architecture.md").read_text(encoding="utf-8")

    graph = snakemake(tmp_path, "--rulegraph", "mermaid-js").stdout

    names = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    real = {(names[a], names[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph)}
    drawn = {
        edge
        for line in page.splitlines()
        for before, after in pairwise(line.strip().split(" --> "))
        for edge in product(before.split(" & "), after.split(" & "))
    }
    assert followers(drawn) == followers({edge for edge in real if "all" not in edge})


def test_the_examples_settings_do_not_leak_into_another_study(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "study.yaml").write_text(yaml.safe_dump({"name": "mine"}))

    said = snakemake(tmp_path, status=2)

    assert "give either 'cohort'" in said.stderr
    assert "Traceback" not in said.stderr
