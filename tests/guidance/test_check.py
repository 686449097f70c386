import itertools
import os
import subprocess
import sys
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from studies import write_study

import sinepost
from sinepost.guidance import timing
from sinepost.guidance.display import hospital_summary
from sinepost.guidance.gaps import gaps_over_time
from sinepost.guidance.leaks import sign_of_leak
from sinepost.study.method import overlay
from sinepost.validation.workers import Workers

STUDY = {
    "name": "visits",
    "cohort": {
        "file": "visits.csv",
        "outcome": "non_urgent",
        "cluster": "hospital",
        "time": "arrival",
    },
    "predictors": {"numeric": ["age", "temperature"], "categorical": ["complaint"]},
}


def write(folder, frame, **settings):
    frame.to_csv(folder / "visits.csv", index=False)
    (folder / "study.yaml").write_text(yaml.safe_dump(overlay(STUDY, settings)))
    return folder / "study.yaml"


def command(*arguments, **environment):
    line = [sys.executable, "-m", "sinepost", "check", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)


def only(lines, words):
    [line] = [line for line in lines if words in line]
    return line


class Extracts:
    """Synthetic extracts as text, to be spoilt and then checked."""

    def __init__(self, folder, **settings):
        self.study = sinepost.synth(folder, records=12_000, hospitals=4, variables=40, **settings)
        self._files = folder / "synthetic_ambulance.csv", folder / "synthetic_ed.txt"
        self.crew, self.ed = (
            pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
            for path, separator in zip(self._files, ",|", strict=True)
        )
        self.truth = pd.read_csv(folder / "synthetic_truth.csv", dtype={"attendance": str})
        self.site = self.crew["unique_epr_id"].map(self.truth.set_index("key")["cluster"])

    def check(self, **settings):
        for frame, path, separator in zip((self.crew, self.ed), self._files, ",|", strict=True):
            frame.to_csv(path, sep=separator, index=False)
        study = overlay(yaml.safe_load(self.study.read_text()), settings)
        self.study.write_text(yaml.safe_dump(study))
        return sinepost.check(self.study)


def test_a_clean_cohort_passes_in_silence_and_only_the_tables_asked_for_are_written(
    tmp_path, visits
):
    done = command(write(tmp_path, visits), "--out", tmp_path / "quality")

    assert done.returncode == 0
    assert "no problems and no warnings" in done.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"visits.csv", "study.yaml", "quality"}
    hospitals = pd.read_csv(tmp_path / "quality/hospitals.csv", index_col="cluster")
    assert hospitals["events"].to_dict() == visits.groupby("hospital")["non_urgent"].sum().to_dict()


def test_faulty_settings_and_faulty_values_are_listed_together_without_the_values(tmp_path, visits):
    frame = visits.astype({"age": object, "non_urgent": object})
    frame.loc[3, "age"] = frame.loc[7, "non_urgent"] = "SECRET"
    settings = {"sed": 1, "learner": {"rounds": 0}, "predictors": {"categorical": ["complaynt"]}}

    done = command(write(tmp_path, frame, **settings))

    assert done.returncode == 2
    for words in [
        "sed is not a setting",
        "learner.rounds",
        "no column 'complaynt'",
        "visits.csv, column 'age', row 5",
        "visits.csv, column 'non_urgent', row 9",
    ]:
        assert done.stderr.count(words) == 1
    assert "SECRET" not in done.stdout + done.stderr


@pytest.mark.parametrize("text", ["", "name: [", "name: x", "cohort: 3\npredictors: [[a]]"])
def test_a_study_beyond_repair_gives_problems_and_no_tables(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text)

    found = sinepost.check(tmp_path / "study.yaml")

    assert found.problems
    assert found.tables == {}


def test_unusable_predictors_do_not_hide_unusable_folds(tmp_path, visits):
    frame = visits.assign(non_urgent=0)

    found = sinepost.check(write(tmp_path, frame, missingness={"blank_means_none": ["drug"]}))

    assert len(found.problems) == 2
    assert "blank_means_none names drug" in found.problems[0]
    assert "the same outcome" in found.problems[1]


def test_both_extracts_report_their_problems_at_once(tmp_path):
    extracts = Extracts(tmp_path)
    extracts.crew.loc[10, "obstempdeg"] = extracts.ed.loc[20, "ARRIVAL_DATE"] = "SECRET"

    problems = extracts.check(
        predictors={"categorical": ["pocdestination"]},
        missingness={"blank_means_none": []},
        linkage={"by": "table", "table": {"file": "links.csv"}},
    ).problems

    assert len(problems) == 4
    assert "row 12" in only(problems, "obstempdeg")
    assert "row 22" in only(problems, "ARRIVAL_DATE")
    assert "after the decision" in only(problems, "pocdestination")
    assert "no file" in only(problems, "links.csv")
    assert "SECRET" not in "".join(problems)


def test_the_outcome_is_tried_even_if_the_ambulance_extract_is_not_there(tmp_path):
    extracts = Extracts(tmp_path)
    del extracts.ed["ARRIVAL_MODE"]

    problems = extracts.check(extracts={"ambulance": {"file": "gone.csv"}}).problems

    assert len(problems) == 2
    assert "gone.csv" in problems[0]
    assert "arrival_mode" in problems[1]


def test_each_flaw_in_extracts_is_laid_at_its_own_hospital(tmp_path):
    extracts = Extracts(tmp_path, unsubmitted_investigations=True)
    crew, ed, site = extracts.crew, extracts.ed, extracts.site
    crew.loc[site == "ZZB01", "obsresprate"] = ""
    fahrenheit = (site == "ZZC01") & (crew["obstempdeg"] != "")
    crew.loc[fahrenheit, "obstempdeg"] = "98.6"
    ed.loc[ed["SITE"] == "ZZD01", "AGE_AT_ARRIVAL"] = "119"
    sex = crew.drop_duplicates("patient_id").set_index("patient_id")["pcrgender"]
    ed["STATED_GENDER"] = ed["TOKEN_PERSON_ID"].map(sex).map({"Male": "1", "Female": "2"})
    ed.loc[ed["SITE"] == "ZZC01", "STATED_GENDER"] = "1"
    autumn = ed["ARRIVAL_DATE"].between("2019-09-02", "2019-11-24")
    extracts.ed = ed[~(autumn & (ed["SITE"] == "ZZB01"))]

    found = extracts.check()

    assert found.problems == []
    for words, hospital in [
        ("was not submitted", "ZZA01 (investigations"),
        ("Never recorded", "ZZB01 (obsresprate)"),
        ("no emergency records", "ZZB01 (2019-09-02 to 2019-11-24: 0 of"),
        ("are unlinked", "ZZB01"),
        ("plausible range", "ZZC01 (obstempdeg 100%)"),
        ("different sexes", "ZZC01"),
        ("different ages", "ZZD01"),
    ]:
        line = only(found.warnings, words)
        assert hospital in line
        assert line.count("ZZ") == 1
    linked = extracts.truth.query("linkable == 1")["key"]
    blanked = found.tables["plausibility"].groupby("cluster")["blanked"].sum()
    assert blanked["ZZC01"] == crew.loc[fahrenheit, "unique_epr_id"].isin(linked).sum()
    assert found.tables["hospitals"].set_index("cluster").loc["ZZA01", "records"] == 0


def test_a_crew_that_names_another_hospital_is_noticed(tmp_path):
    extracts = Extracts(tmp_path)
    name = extracts.crew.loc[extracts.site == "ZZB01", "pocdestination"].replace("", None).mode()[0]

    found = extracts.check(extracts={"ambulance": {"hospitals": {name: "ZZC01"}}})

    assert "ZZB01 (100%)" in only(found.warnings, "different hospitals")


def test_flaws_in_a_ready_cohort_are_laid_at_their_hospitals(tmp_path, visits):
    at = {name: visits["hospital"] == name for name in ("H1", "H2", "H3", "H4")}
    visits.loc[at["H1"], "temperature"] = visits["temperature"] * 1.8 + 32
    visits.loc[at["H2"] & (visits.index % 5 > 0), "complaint"] = None
    visits.loc[at["H3"], "non_urgent"] = 0
    visits["weight"] = (60 + visits.index % 31) * np.where(visits["hospital"] == "H5", 2.2, 1)
    visits["cost"] = visits["non_urgent"] * -9 + visits["age"] / 10
    late = at["H4"] & (visits["arrival"] < "2019-12-02")

    found = sinepost.check(
        write(tmp_path, visits[~late], predictors={"numeric": ["temp*", "cost", "weight"]})
    )

    assert "give the outcome away: cost" in found.warnings[0]
    assert "H1 (temperature 100%)." in only(found.warnings, "are blanked")
    assert "H5 (weight)." in only(found.warnings, "outside the other")
    assert "H2 (complaint" in only(found.warnings, "half as often")
    assert "H3 (0.0%)." in only(found.warnings, "share of events")
    assert "to 2019-12-01: 0 of" in only(found.warnings, "records for a time: H4")


def test_a_number_that_marks_the_hospital_is_named_once_and_blames_none(tmp_path, visits):
    visits["miles"] = visits["hospital"].str[1].astype(int) * 10 + visits["age"] / 100

    found = sinepost.check(write(tmp_path, visits, predictors={"numeric": ["age", "miles"]}))

    assert "than within them: miles." in only(found.warnings, "miles")
    assert not found.tables["hospitals"]["warnings"].any()


def test_an_id_given_as_the_hospital_is_never_shown(tmp_path, visits):
    frame = visits.head(600).assign(hospital=[f"SECRET{number // 2}" for number in range(600)])

    done = command(write(tmp_path, frame))

    assert "looks like an id" in done.stdout
    assert "SECRET" not in done.stdout + done.stderr


def test_a_hospitals_name_cannot_drive_or_break_the_terminal(tmp_path, visits):
    names = {"H0": "\x1b]0;X\x07", "H1": "[BOLD]A[/BOLD]", "H2": "YNYS MÔN"}

    done = command(write(tmp_path, visits.replace({"hospital": names})), PYTHONIOENCODING="ascii")

    assert "\\x1b]0;X\\x07" in done.stdout
    assert "[BOLD]A[/BOLD]" in done.stdout
    assert "YNYS M\\xd4N" in done.stdout


def test_hundreds_of_hospitals_fit_on_a_screen_with_the_troubled_one_named(tmp_path, visits):
    frame = pd.concat([visits] * 4, ignore_index=True)
    frame["hospital"] = [f"H{number % 350}" for number in range(len(frame))]
    frame.loc[frame["hospital"] == "H217", "age"] = None

    hospitals = sinepost.check(write(tmp_path, frame)).tables["hospitals"]

    lines = hospital_summary(hospitals).splitlines()
    assert len(hospitals) == 350
    assert len(lines) < 25
    assert any(line.startswith("  H217") for line in lines)


def test_synthetic_extracts_of_other_settings_are_not_taken_for_the_studys(tmp_path):
    sinepost.synth(tmp_path / "data", records=300, variables=40)
    study_file = sinepost.init(tmp_path).study_file
    study_file.write_text(study_file.read_text().replace("30000", "2000"))

    assert sinepost.check(study_file).tables["flow"]["remaining"][0] == 2_000


@pytest.mark.parametrize("seed", range(5))
def test_chance_alone_makes_no_gap_and_no_leak(seed):
    rng, rows = np.random.default_rng(seed), 20_000
    cluster = (rng.random(rows) ** 3 * 300).astype(int).astype(str)
    time = pd.Timestamp("2019-07-03") + pd.to_timedelta(rng.integers(0, 240, rows), "D")
    outcome = rng.random(rows) < 0.08

    assert gaps_over_time({"cohort": pd.DataFrame({"cluster": cluster, "time": time})}).empty
    for levels in (2, 10, 500, rows):
        assert (
            sign_of_leak(pd.Series(rng.integers(0, levels, rows), dtype="category"), outcome)
            is None
        )


def test_dates_cut_to_the_month_are_counted_by_month():
    months = pd.date_range("2019-01-01", periods=12, freq="MS").repeat(50)
    rows = pd.DataFrame({"cluster": "A", "time": months[months.month != 6]})

    gaps = gaps_over_time({"cohort": rows})

    assert gaps.to_numpy().tolist() == [["cohort", "A", date(2019, 6, 1), date(2019, 6, 30), 0, 50]]


def test_mistakes_in_the_later_sections_are_all_listed_before_any_fit(tmp_path):
    study = write_study(
        tmp_path,
        variables={"pluse": {"possible": [0, 300]}},
        groups={"columns": "religion"},
        compare={"learners": "forrest", "sets": {"first": "agee"}},
        points={"always": "pian"},
        triage={"predictors": "niose"},
    )

    problems = "\n".join(sinepost.check(study).problems)

    for mistake in ("pluse", "religion", "forrest", "agee", "pian", "niose"):
        assert mistake in problems


def test_mistakes_that_only_an_analysiss_own_data_shows_are_listed_too(tmp_path, visits):
    study = write(
        tmp_path,
        visits.assign(news=None),
        compare={"learners": "logistic", "scores": "news"},
        update={"equation": {"intercept": 0, "numeric": {"age": -0.02}}, "keep": "refit"}
        | {"learn_through": "2019-07-01"},
    )

    problems = sinepost.check(study).problems

    assert only(problems, "news is blank in every held-out row")
    assert only(problems, "There is no refit to keep")


def test_a_sensitivity_analysis_is_tried_before_the_run(tmp_path, visits):
    variation = {"old": {"include": {"column": "agee", "min": 65}}}

    [problem] = sinepost.check(write(tmp_path, visits, compare={"sensitivity": variation})).problems

    assert problem.startswith("compare.sensitivity, 'old'")
    assert "agee" in problem


@pytest.mark.parametrize("model", ["xgboost", "logistic"])
def test_the_cost_covers_the_main_model_of_either_kind(tmp_path, visits, model):
    cost = sinepost.check(write(tmp_path, visits, model=model)).cost

    assert list(cost.seconds) == ["main model", "the rest"]
    assert cost.seconds["main model"] > 0


def test_the_cost_of_each_analysis_is_scaled_up_from_a_sample(tmp_path, visits, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    study = write(
        tmp_path,
        visits,
        model="none",
        compare={"learners": "logistic", "sets": {"all": "*"}},
        points={},
        triage={"repeats": 40, "events_per_parameter": [5, 10_000], "test_events": 50},
    )

    found = sinepost.check(study, cores=2)

    # Each sample took one tick. The comparison's fits are counted by running it.
    frame = pd.read_csv(tmp_path / "visits.csv")
    workers = Workers()
    monkeypatch.setattr("sinepost.api.compare.Workers", lambda cores: workers)
    columns = {"outcome": "non_urgent", "cluster": "hospital", **STUDY["predictors"]}
    sinepost.compare(frame, learners="logistic", sets={"all": "*"}, **columns)
    assert found.cost.seconds["compare"] == workers.fits / 2
    assert found.cost.seconds["points"] == (8 + 1) / 2
    assert found.cost.seconds["triage"] == 40 / 2
    assert "skip 1 of its 2 sizes (10000 events" in only(found.warnings, "triage")


def test_values_that_a_ready_cohort_loses_are_shown(tmp_path, visits):
    visits.loc[:6, "age"] = 999

    adjusted = sinepost.check(write(tmp_path, visits)).tables["adjustments"]

    assert adjusted[["column", "count"]].to_numpy().tolist() == [["age", 7]]


def test_an_external_model_is_checked_against_the_cohorts_columns(tmp_path):
    study = write_study(tmp_path, external={"model": "tmacs"}, predictors=None)

    assert "troponin_t_ng_l" in "\n".join(sinepost.check(study).problems)


def test_a_usual_range_that_is_not_applied_is_named_until_one_is_given(tmp_path, visits):
    visits.loc[:119, "age"] = 124

    def warnings(**settings):
        return sinepost.check(write(tmp_path, visits, model="logistic", **settings)).warnings

    assert "age (3% outside 0 to 120)" in only(warnings(), "usual range")
    assert not warnings(variables={"age": {"possible": [0, 130]}})
