import runpy
from pathlib import Path

import pytest

from sinepost import InputError
from sinepost.study.account import departures
from sinepost.study.loading import load_study
from sinepost.study.predictors import Predictors, matching

STUDY = """\
name: visits
cohort: {file: visits.csv.gz, outcome: non_urgent, cluster: hospital}
predictors:
  numeric: [age, pulse, sbp]
  categorical: [sex, reason1]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_text(text, encoding=encoding)
        return load_study(tmp_path / "study.yaml")

    return load


def test_paths_are_relative_to_the_study_file(load, tmp_path):
    assert load(STUDY).cohort.file == [tmp_path / "visits.csv.gz"]


@pytest.mark.parametrize(
    ("given", "needed", "words"),
    [
        ("decision: {cap: 0.05", ", danger: false_negative", "needs decision.danger"),
        ("variables:\n  Age: {unit: months", ", possible: [0, 216]", "variables.Age.possible"),
    ],
)
def test_a_default_that_could_be_unsafe_must_be_stated(load, given, needed, words):
    assert load(STUDY + given + needed + "}")
    with pytest.raises(InputError, match=words):
        load(STUDY + given + "}")


def test_values_stay_as_typed(load):
    study = load(STUDY.replace("[sex, reason1]", "[NO, 010, 038.10]") + "tune: {tolerance: 1e-3}")

    assert study.predictors.categorical == ["NO", "010", "038.10"]
    assert study.tune.tolerance == 0.001


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_saved_on_windows_reads_the_same(load, encoding):
    assert load(STUDY + "title: Café visits\n", encoding).title == "Café visits"


def test_one_setting_of_a_preset_can_change_alone(load):
    study = load(
        STUDY
        + "method: protocol\nfolds: {count: 3}\neliminate: {hyperparameters: {eta: 0.2}}\ntune:"
    )

    assert (study.folds.count, study.folds.by) == (3, "random")
    assert (study.eliminate.hyperparameters.eta, study.eliminate.hyperparameters.max_depth) == (
        0.2,
        6,
    )
    assert study.tune.search == "every_point"


@pytest.mark.parametrize(
    ("extra", "optimistic"),
    [
        ("", False),
        ("method: protocol", True),
        ("narrow: {sees: cohort}", True),
        ("folds: {separate_patients: no}", True),
    ],
)
def test_any_leak_makes_a_result_optimistic(load, extra, optimistic):
    assert load(STUDY + extra).optimistic is optimistic


def test_departures_follow_the_settings(load):
    literal = departures(load(STUDY + "method: protocol"))
    fallback = departures(load(STUDY + "method: protocol\nfolds: {count: 3}"))

    assert len(literal) == 2  # where the paper is silent or impossible
    assert set(fallback) - set(literal) == {"There were at most 3 inner folds, not 5."}


def test_every_mistake_is_listed_at_once(load):
    with pytest.raises(InputError) as raised:
        load(STUDY.replace("file:", "fille:") + "methd: nested\nfolds: {count: 1}")

    assert set(raised.value.problems) == {
        "study.yaml: cohort.file is required.",
        "study.yaml: cohort.fille is not a setting. Did you mean file?",
        "study.yaml: methd is not a setting. Did you mean method?",
        "study.yaml: folds.count: should be greater than or equal to 3.",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STUDY + "name: again", "line 6: 'name' is given twice"),
        (STUDY + "folds:\n\tcount: 3", "Indent with spaces"),
        (STUDY.replace("sbp", "*_next"), "Put quotes around"),
        (STUDY.replace("visits.csv.gz", '"C:\\data\\visits.csv"'), "Windows path"),
        (STUDY.replace("name: visits", "name: ../visits"), "names a folder"),
        (STUDY.replace("sex", "AGE"), "age is listed more than once"),
        (STUDY + "eligibility: {}", "use cohort.include"),
        (STUDY + "narrow: {values: {eta: [0, 0.1]}}", "eta cannot be 0"),
        (STUDY + "folds: {count: 1000000}", "less than or equal to 20"),
        (STUDY + "triage: {repeats: 1000000000}", "less than or equal to 100000"),
        (STUDY + "narrow: {values: {eta: 0.0001}}", "at least 0.001"),
        (STUDY + "title: A: B", "quote text that has one"),
        (STUDY + "learner: {rounds: 9000}", "rounds times slowdown"),
        (STUDY + "model: points\ndecision: {recalibrate: isotonic}", "that its card prints"),
        (STUDY.replace("cluster", "include: {column: a, min: 2, max: 1}, cluster"), "above max"),
        (STUDY + 'title: "\\ud800"', "line 6: an escape"),
        ("name: x\npredictors: {numeric: age}", "give either 'cohort'"),
        ("age,sex\n71,f\n", "is not a study file"),
        ("", "is not a study file"),
        pytest.param("[" * 5000, "is not a study file", id="deep"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_a_missing_study_file_is_named():
    with pytest.raises(InputError, match=r"Cannot read the study file absent\.yaml"):
        load_study(Path("absent.yaml"))


def test_a_full_name_outranks_a_pattern():
    predictors = Predictors(numeric=["obs*"], categorical=["obsAVPU"])

    kinds = predictors.kinds(["OBSPULSE", "obsavpu", "age"])

    assert kinds == {"obspulse": "number", "obsAVPU": "category"}


def test_only_a_star_is_special_in_a_pattern():
    names = ["Temp [C]?", "temp C", "temp [c]x", "a temp [c]?"]

    assert matching("temp [c]?*", names) == ["Temp [C]?"]


def test_an_alias_repeats_a_list(load):
    study = load(STUDY.replace("[age,", "&numbers [age,") + "calculator: {order: *numbers}")

    assert study.calculator.order == ["age", "pulse", "sbp"]


def test_a_points_model_comes_with_its_card(load):
    assert load(STUDY + "model: points").points == load(STUDY + "points:").points is not None
    assert load(STUDY + "model: points\npoints: {max_items: 3}").points.max_items == 3


def test_the_settings_page_is_current():
    docs = Path(__file__).parents[2] / "docs"

    written = runpy.run_path(str(docs / "write_settings.py"))["page"]()

    assert (docs / "settings.md").read_text(encoding="utf-8") == written


def test_a_recalibration_that_nothing_would_learn_is_refused(load):
    with pytest.raises(InputError, match="is for a model that is fitted"):
        load(STUDY + "external: tmacs\ndecision: {recalibrate: logistic}")
