import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import sinepost
from sinepost.guidance import cohort_proposal, columns
from sinepost.guidance.ambulance_predictors import NAMED_AS_LATE
from sinepost.study.loading import load_study


def start(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "visits.csv", index=False)
    return sinepost.init(tmp_path / "study", tmp_path / "visits.csv", **options)


def extracts(folder, **settings):
    sinepost.synth(folder, records=2_500, hospitals=4, variables=40, **settings)
    return [path for path in sorted(folder.iterdir()) if path.suffix != ".yaml"]


def true_outcomes(folder):
    truth = pd.read_csv(folder / "synthetic_truth.csv").query("in_cohort == 1")
    return dict(zip(truth["key"], truth["outcome"], strict=True))


def outcomes_found(study_file):
    found = sinepost.check(study_file)
    assert found.problems == []
    return dict(zip(found.cohort.rows["key"], found.cohort.rows["outcome"], strict=True))


def with_study_dates(study_file):
    with study_file.open("a") as file:
        file.write("eligibility: {first_date: 2019-07-01, last_date: 2020-02-29}\n")
    return study_file


def test_the_starter_study_has_no_problem_and_loses_no_predictor(tmp_path):
    found = sinepost.check(sinepost.init(tmp_path).study_file)

    assert found.problems == []
    assert found.tables["predictors"]["kept"].all()
    assert found.tables["hospitals"]["events"].min() >= 25
    assert [path.name for path in tmp_path.iterdir()] == ["study.yaml"]


def test_a_study_is_never_overwritten(tmp_path):
    (tmp_path / "study.yaml").write_text("mine")

    with pytest.raises(sinepost.InputError, match="never overwritten"):
        sinepost.init(tmp_path)

    assert (tmp_path / "study.yaml").read_text() == "mine"


def test_each_column_is_typed_or_left_out_with_its_reason(tmp_path, visits):
    rng, rows = np.random.default_rng(2), len(visits)
    frame = visits.assign(
        patientID=rng.integers(0, 3_000, rows),
        ref=rng.permutation(rows) + 100_000,
        seen=visits["arrival"].dt.strftime("%d/%m/%Y"),
        clock=[f"{hour:02d}:15" for hour in rng.integers(0, 24, rows)],
        came=(visits["arrival"] - pd.Timestamp("1899-12-30")).dt.days,
        notes=[f"found on the floor at number {number}" for number in range(rows)],
        weight=[f"{kg} kg" for kg in rng.integers(40, 120, rows)],
        year=2019,
        spare=None,
        clinic_type=rng.choice(["01", "02", "11"], rows),
        pulse=np.where(np.arange(rows) == 5, "refused", rng.integers(40, 140, rows).astype(str)),
        beds=visits["hospital"].map(lambda name: 100 + 37 * int(name[1]) % 5),
        bill=(1 - visits["non_urgent"]) * 300 + rng.normal(100, 50, rows).round(2),
        ward=np.where((visits["non_urgent"] == 0) & (rng.random(rows) < 0.2), "A", None),
        died=rng.integers(0, 2, rows),
    )

    proposal = start(tmp_path, frame)

    study = load_study(proposal.study_file)
    assert study.predictors.numeric == ["age", "temperature", "pulse"]
    assert study.predictors.categorical == ["complaint", "clinic_type"]
    assert (study.cohort.patient, study.cohort.time) == ("patientID", "arrival")
    assert proposal.left_out == {
        columns.ID: ["ref"],
        columns.DATE: ["seen", "clock", "came"],
        columns.FREE_TEXT: ["notes"],
        columns.WITH_UNITS: ["weight"],
        columns.CONSTANT: ["year"],
        columns.EMPTY: ["spare"],
        cohort_proposal.OF_THE_HOSPITAL: ["beds"],
        cohort_proposal.LEAK: ["bill", "ward"],
        cohort_proposal.LATER: ["died"],
    }
    assert "pulse # GUESS: text in 1 of its rows" in proposal.study_file.read_text()


def test_a_guessed_outcome_and_cluster_are_plain_in_the_file_and_on_screen(tmp_path, visits):
    visits.to_csv(tmp_path / "visits.csv", index=False)

    command = [sys.executable, "-m", "sinepost", "init", "study", "visits.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    text = (tmp_path / "study/study.yaml").read_text()
    assert "outcome: non_urgent # GUESS" in text
    assert "cluster: hospital # GUESS" in text
    assert "GUESS cohort.outcome: non_urgent" in done.stdout
    assert "GUESS cohort.cluster: hospital" in done.stdout


def test_an_outcome_that_no_name_suggests_is_left_to_choose_and_stops_a_run(tmp_path, visits):
    proposal = start(tmp_path, visits.rename(columns={"non_urgent": "q7"}))

    assert "CHOOSE cohort.outcome" in proposal.to_confirm[0]
    assert "q7" in proposal.to_confirm[0]
    assert "<choose outcome>" in sinepost.check(proposal.study_file).problems[0]


def test_a_stray_cell_does_not_hide_the_outcome_and_is_then_located(tmp_path, visits):
    frame = visits.astype({"non_urgent": object})
    frame.loc[2, "non_urgent"] = "pending"

    [problem] = sinepost.check(start(tmp_path, frame).study_file).problems

    assert "column 'non_urgent', row 4" in problem


def test_a_laboratorys_limit_leaves_a_measurement_numeric_but_bands_stay_bands(tmp_path, visits):
    troponin = np.random.default_rng(6).integers(1, 30, len(visits))
    frame = visits.assign(
        troponin=np.where(troponin < 10, "<10", troponin.astype(str)),
        falls=np.where(troponin > 3, "4+", troponin.astype(str)),
    )

    proposal = start(tmp_path, frame)

    predictors = load_study(proposal.study_file).predictors
    assert "troponin" in predictors.numeric
    assert "falls" in predictors.categorical
    assert f"a limit such as <5 in {(troponin < 10).sum():,} of" in proposal.study_file.read_text()


def test_each_further_analysis_is_one_uncommented_line_away(tmp_path, visits):
    study_file = start(tmp_path, visits).study_file

    study_file.write_text(re.sub(r"(?m)^# (?=\w+: \{)", "", study_file.read_text()))

    study = load_study(study_file)
    assert all([study.compare, study.points, study.update, study.triage])


def test_a_folder_in_place_of_its_files_is_refused(tmp_path):
    with pytest.raises(sinepost.InputError, match="Name its files"):
        sinepost.init(tmp_path / "study", tmp_path)


def test_a_misspelt_outcome_is_refused_and_nothing_is_written(tmp_path, visits):
    with pytest.raises(sinepost.InputError, match="Did you mean 'non_urgent'"):
        start(tmp_path, visits, outcome="nonurgent")

    assert not (tmp_path / "study").exists()


def test_blank_means_none_is_suggested_and_applies_only_once_uncommented(tmp_path, visits):
    drug = np.random.default_rng(3).choice(["oxygen", "aspirin", None, None], len(visits))
    study_file = start(tmp_path, visits.assign(drug=drug)).study_file

    assert load_study(study_file).missingness.blank_means_none == []
    before, heading, after = study_file.read_text().partition("# missingness:")
    study_file.write_text(before + (heading + after).split("\n\n")[0].replace("# ", ""))
    assert load_study(study_file).missingness.blank_means_none == ["drug"]


AWKWARD = [
    *(
        'say "ah"',
        "it's",
        "a: b",
        "# of falls",
        "- x",
        "[y]",
        "{z}",
        "&a",
        "!b",
        "%",
        "@",
        "`",
        "?",
    ),
    *("two\nlines", "tab\tbed", "null", "~", "No", "010", "back\\slash", "°C", "心率", "\x1b[31m"),
    *("a,b", "x\u2028y", "x\x85z", "🚑", "long " * 60 + "name", "...", "---"),
]


def test_the_study_names_the_right_columns_whatever_their_names_hold(tmp_path, visits):
    rng = np.random.default_rng(4)
    odd = pd.DataFrame({name: rng.normal(size=len(visits)).round(2) for name in AWKWARD})
    roles = {"non_urgent": "out: #1\n'", "hospital": '"site" *'}
    frame = pd.concat([visits.rename(columns=roles), odd], axis="columns")
    frame["a*"], frame["a id\nname: x"] = odd["%"], range(len(frame))

    proposal = start(tmp_path, frame, outcome=roles["non_urgent"], cluster=roles["hospital"])

    found = sinepost.check(proposal.study_file)
    assert found.problems == []
    assert set(found.cohort.predictors) == {*AWKWARD, "a*", "age", "temperature", "complaint"}
    assert proposal.left_out == {columns.ID: ["a id\nname: x"]}


def test_no_value_reaches_the_study_even_from_a_file_with_no_header(tmp_path, visits):
    frame = visits.assign(complaint="SECRET" + visits["complaint"], ref="SECRET")
    proposal = start(tmp_path, frame)
    frame.to_csv(tmp_path / "bare.csv", index=False, header=False)

    with pytest.raises(sinepost.InputError, match="row of column names") as refusal:
        sinepost.init(tmp_path / "other", tmp_path / "bare.csv")

    said = proposal.study_file.read_text() + repr(proposal) + str(refusal.value)
    assert "secret" not in said.lower()


@pytest.mark.parametrize(
    ("ambulance_layout", "ed_layout"),
    [
        ("flat", "dars"),
        ("sections", "hes"),
        ("flat", "ncdr"),
        ("flat", "ncdr_wide"),
        ("sections", "sus"),
    ],
)
def test_bare_files_in_any_layout_give_the_true_cohort(tmp_path, ambulance_layout, ed_layout):
    layouts = {"ambulance_layout": ambulance_layout, "ed_layout": ed_layout}
    files = extracts(tmp_path / "data", ed_files=2, faults=True, **layouts)

    proposal = sinepost.init(tmp_path / "study", files)

    assert outcomes_found(with_study_dates(proposal.study_file)) == true_outcomes(tmp_path / "data")
    assert "not used: synthetic_truth.csv" in proposal.to_confirm[0]
    left_out = {name for names in proposal.left_out.values() for name in names}
    assert {"pochandovertime", "pocdestination", "patient_id"} <= left_out


def test_unfamiliar_columns_are_mapped_as_guesses(tmp_path):
    extracts(tmp_path, ed_layout="ncdr")
    crew = {
        "unique_epr_id": "RecordID",
        "patient_id": "NHS Number",
        "incdate": "Call date",
        "pcrage": "Age",
        "pcragetype": "Age unit",
        "poctransported": "Conveyed",
        "pocdestination": "Receiving hospital",
        "pocdepartment": "Department",
        "incdcaleftscene": "Left scene",
        "obsavpu": "Final disposition",
    }
    department = {
        "Der_Pseudo_NHS_Number": "nhs_no",
        "Site_Code_of_Treatment": "site",
        "Der_EC_Investigation_All": "investigations",
        "Der_EC_Treatment_All": "treatments",
        "EC_Discharge_Status_SNOMED_CT": "disposal",
    }
    for name, renamed in [("ambulance", crew), ("ed", department)]:
        frame = pd.read_csv(tmp_path / f"synthetic_{name}.csv", dtype=str, keep_default_na=False)
        frame.rename(columns=renamed, errors="raise").to_csv(tmp_path / f"{name}.csv", index=False)

    proposal = sinepost.init(tmp_path, tmp_path / "ambulance.csv", emergency=tmp_path / "ed.csv")

    assert outcomes_found(with_study_dates(proposal.study_file)) == true_outcomes(tmp_path)
    assert "GUESS ambulance.csv is the other extract" in proposal.study_file.read_text()
    assert "GUESS extracts.emergency.columns.status: disposal" in "\n".join(proposal.to_confirm)
    assert proposal.left_out[NAMED_AS_LATE] == ["Final disposition"]


def test_the_known_leaks_of_nhamcs_are_left_out_and_no_triage_finding_is(tmp_path, shared):
    proposal = sinepost.init(tmp_path, shared / "cohorts/nhamcs_2010/ed2010_tidy.csv.gz")

    assert set(proposal.left_out[cohort_proposal.LEAK]) == {
        "follow_up_visit",
        "admitted",
        "admitted_or_transferred",
        "critical",
        "left_early",
    }


def test_the_hes_sample_is_recognised_and_its_empty_site_is_noticed(tmp_path, shared):
    proposal = sinepost.init(tmp_path, shared / "nhs/samples/artificial_hes_ae_0708_truncated.csv")

    assert "HES A&E" in proposal.recognised[0]
    assert load_study(proposal.study_file).extracts.emergency.columns == {"site": "PROCODE3"}


def test_any_mixture_of_cells_gives_a_study_that_loads(tmp_path, visits):
    cells = [
        *("", " ", "NULL", "0", "1", "yes", "-3", "1,234", "1.234", "36,5", "1e+05", "1.08829E+15"),
        *("1e999", "007", "43650", "20190701", "01/07/2019", "13/07/2019", "07/13/2019", "total"),
        *("2019-07-01T01:00:00Z", "1753-01-01", "31/02/2019", "14:05", "25:61", "9:00Z", "£4", "é"),
    ]
    rng, rows = np.random.default_rng(5), 60
    mixed = {
        f"c{number}": rng.choice(rng.choice(cells, rng.integers(1, 6)), rows)
        for number in range(300)
    }

    proposal = start(tmp_path, pd.concat([visits.head(rows), pd.DataFrame(mixed)], axis="columns"))

    predictors = load_study(proposal.study_file).predictors
    left_out = [name for names in proposal.left_out.values() for name in names]
    assert sorted(predictors.numeric + predictors.categorical + left_out) == sorted(
        [*mixed, "age", "temperature", "complaint"]
    )
