"""The trauma preset and the invented registry, through to the report and the release."""

from dataclasses import fields

import pandas as pd
import pytest
from reports import words
from studies import CHECKOUT, call, edit_study

import sinepost
from sinepost import InputError
from sinepost.release.folder import read_release
from sinepost.report.sections.triage import section
from sinepost.report.sections.triage_words import definitions
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.study.loading import check_settings, load_study
from sinepost.study.study import Study
from sinepost.study.synthetic import TraumaRegistry
from sinepost.study.triage import Triage
from sinepost.synthetic.trauma import trauma_registry
from sinepost.workflow.plan import Plan

QUICK = {
    "repeats": 3,
    "bootstraps": 20,
    "events_per_parameter": [10, 25, 1000],
    "search": {"candidates": 2, "folds": 2},
}
ORDINARY = {"age": 40, "sbp": 120, "rr": 16, "gcs": 15, "iss": 4}


def registry(**changes):
    """Return a patient for each changed value, and one with major trauma."""
    changed = [ORDINARY | {name: value} for name, values in changes.items() for value in values]
    return pd.DataFrame([*changed, {"age": 90, "sbp": 90, "rr": 30, "gcs": 3, "iss": 16}])


def test_the_preset_counts_each_exclusion_and_bands_at_the_revised_trauma_scores_edges():
    frame = registry(
        age=[15, 16, 56, 57, None],
        sbp=[0, 1, 49, 50, 75, 76, 89, 300, 301, None],
        rr=[0, 1, 5, 6, 9, 10, 29, 67, 68, None],
        gcs=[2, 4, 5, 6, 8, 9, 12, 13, 16, None],
        iss=[-1, 15, 75, 99, None],
    )

    found = sinepost.triage(frame.rename(columns={"sbp": "BP"}), trauma={"sbp": "BP"})

    removed = found.flow[found.flow["removed"] > 0].set_index("step")["removed"].to_dict()
    limits = {"age": [16], "BP": [1, 300], "rr": [None, 67], "gcs": [3, 15], "iss": [0, 75]}
    assert removed == {f"{name} is blank": 1 for name in limits} | {
        f"{name} is {side} {limit}": 1
        for name, ends in limits.items()
        for side, limit in zip(["under", "over"], ends, strict=False)
        if limit is not None
    }
    assert found.bands.groupby("variable")["n"].agg(list).to_dict() == {
        "age": [26, 2],
        "BP": [2, 2, 2, 22],
        "rr": [1, 2, 2, 21, 2],
        "gcs": [1, 2, 2, 2, 21],
    }
    assert found.bands.query("variable == 'age'")["events"].tolist() == [1, 1]
    assert (found.sizes["parameters"] == 12).all()


def test_the_preset_keeps_what_the_study_says():
    cohort = {"file": "a.csv", "outcome": "died", "include": {"column": "year", "min": 2020}}
    settings = {"cohort": cohort, "predictors": {"numeric": "pulse"}}

    study = Study(name="a", **settings, triage={"trauma": None, "bands": {"age": [65]}})

    assert (study.cohort.outcome, study.cohort.outcome_over) == ("died", None)
    assert [each.column for each in study.cohort.include] == ["year", "age", "sbp", "rr", "gcs"]
    assert study.predictors.numeric == ["pulse", "age", "sbp", "rr", "gcs"]
    assert study.triage.predictors == ["age", "sbp", "rr", "gcs"]
    assert study.triage.bands["age"] == [65]
    assert study.decision.danger == "false_negative"


def test_a_mistake_in_the_preset_is_named():
    settings = {"name": "a", "cohort": {"file": "a.csv"}, "triage": {"trauma": {"gsc": "G"}}}

    with pytest.raises(InputError, match=r"triage.trauma.gsc is not a setting. Did you mean gcs"):
        check_settings(Study, settings, source="study.yaml")


def test_the_registry_is_like_the_papers():
    everyone = trauma_registry(TraumaRegistry(patients=100_000), seed=1)
    included = everyone.dropna().query("age > 15 and 0 < sbp <= 300 and rr <= 67")

    assert everyone.isna().any(axis=1).mean() == pytest.approx(422_416 / 813_567, abs=0.005)
    assert len(included) / len(everyone) == pytest.approx(368_810 / 813_567, abs=0.005)
    assert (included["iss"] > 15).mean() == pytest.approx(0.21, abs=0.007)
    assert (included["sex"] == "female").mean() == pytest.approx(0.38, abs=0.007)
    assert included["age"].quantile([0.25, 0.5, 0.75]).tolist() == pytest.approx(
        [30, 51, 69], abs=1
    )


def test_the_example_is_the_papers_whole_design():
    triage = load_study(CHECKOUT / "examples" / "trauma.yaml").triage

    assert (triage.repeats, triage.bootstraps, triage.test_events) == (1000, 1000, 200)
    assert triage.events_per_parameter == [10, 25, 100, 1000]
    assert (triage.search.candidates, triage.search.folds) == (20, 5)


def test_from_extracts_the_danger_is_to_miss_someone_who_needed_the_hospital():
    study = load_study(CHECKOUT / "config" / "config.yaml", {"triage": {}})

    assert Plan(study).recipe("triage")["settings"]["danger"] == "false_positive"


def test_gusto_allows_three_sizes(shared):
    study = load_study(CHECKOUT / "examples" / "gusto_triage.yaml")

    found = sinepost.triage(
        pd.read_csv(shared / "cohorts" / "gusto" / "gusto.csv.gz"),
        outcome=study.cohort.outcome,
        **study.predictors.model_dump(),
        **QUICK | {"bands": study.triage.bands, "events_per_parameter": [10, 25, 100, 1000]},
    )

    assert found.sizes["skipped"].tolist() == [False, False, False, True]
    assert found.summary["c"].between(0.7, 0.85).all()


def sources_of(found):
    tables = {f"triage/{table.name}": getattr(found, table.name) for table in fields(found)}
    return Sources(tables, Account(title="A study", model=None, analyses={"triage": QUICK}))


def test_a_cohort_too_small_for_any_size_says_so_at_the_top_of_the_report():
    found = sinepost.triage(trauma_registry(TraumaRegistry(patients=2000), 1), trauma={})

    [concern] = section(sources_of(found)).concerns

    assert found.summary.empty
    assert "10, 25, 100 and 1,000 events per parameter were skipped" in concern


def test_the_report_says_who_is_undertriaged_when_the_danger_is_a_false_positive():
    account = Account(title="A", danger="false_positive", non_events="who needed the hospital")

    said = definitions(Sources({}, account), Triage())

    assert said.startswith("Undertriage is the share of patients who needed the hospital")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = sinepost.synth(tmp_path_factory.mktemp("trauma"), trauma={"patients": 12_000})
    edit_study(study, triage=QUICK)
    call("sinepost", "run", study, "--cores", 2, "--", "--config", "shards=2")
    return study.parent / "results" / "trauma"


def test_sharded_jobs_write_what_the_api_returns(results):
    frame = pd.read_csv(results.parents[1] / "synthetic_registry.csv")

    found = sinepost.triage(frame, trauma={}, **QUICK)

    for name in ("summary", "differences", "boxes", "learning", "sizes", "bands"):
        written = pd.read_parquet(results / "triage" / f"{name}.parquet")
        pd.testing.assert_frame_equal(written, getattr(found, name), check_exact=True)


def test_the_report_gives_the_errors_and_warns_that_the_target_was_missed(results):
    page = (results / "report.html").read_text(encoding="utf-8")
    summary = pd.read_csv(results / "triage" / "summary.csv")

    assert all(f"{share:.1%}" in page for share in summary["undertriage"])
    assert "share of patients with major trauma who were not sent" in page
    assert "had no cut-off that kept undertriage to 5%" in page
    assert (results / "report" / "figures" / "triage-learning-curve.svg").is_file()


def test_the_release_has_the_results_but_no_exact_size_or_count_of_a_band(results):
    tables, account = read_release(results / "release")
    private = pd.read_parquet(results / "triage" / "summary.parquet")

    assert list(tables["triage/summary"].columns.sort_values()) == sorted(private)
    assert tables["triage/summary"]["c"].tolist() == private["c"].round(3).tolist()
    assert (tables["triage/sizes"][["training", "test", "available"]] % 100 == 0).all(axis=None)
    assert list(tables["triage/bands"]) == ["factor", "variable", "level"]
    assert "Overtriage among those sent" in words(Sources(tables, Account(**account)))
