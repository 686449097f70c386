import json

import pandas as pd
import pytest
import yaml
from browser import PHONE, accessibility_faults, scrolls_sideways
from streams import coefficients, stream, update
from studies import CHECKOUT, call

import sinepost
from sinepost.release.control import RULES, control
from sinepost.report.page import render_report
from sinepost.report.sections.update import section
from sinepost.report.sources import Sources
from sinepost.study.account import Account
from sinepost.study.release import Release


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The example, made smaller."""
    study = tmp_path_factory.mktemp("update") / "examples" / "chest_pain.yaml"
    settings = yaml.safe_load((CHECKOUT / "examples" / study.name).read_text())
    settings["synthetic"]["chest_pain"]["episodes"] = 6000
    settings["update"]["bootstraps"] = 20
    study.parent.mkdir()
    study.write_text(yaml.safe_dump(settings))
    call("sinepost", "run", study, "--cores", 1)
    return study.parent / "results" / "chest_pain"


def test_the_example_runs_from_linked_records_to_a_model_and_a_report(results):
    comparison = pd.read_csv(results / "update/comparison.csv", index_col="method")
    frame = stream(6000)
    followed_up = frame[frame["arrived"] < "2020-10-02"]
    model = sinepost.load_model(results / "update/model.json")

    assert comparison["brier"].idxmax() == "unchanged"
    assert coefficients(model) == pytest.approx(coefficients(update(followed_up).model))
    assert model.learning.state["waiting"] == len(frame) - len(followed_up)
    assert str(model.score.intercept) in (results / "update/calculator.html").read_text()
    assert not (results / "fit").exists()


def test_the_section_reads_well_on_a_phone(results, open_page):
    page = open_page(results / "report.html", viewport=PHONE)

    assert "Calibration drifted: risk fell" in page.inner_text("#update")
    assert not scrolls_sideways(page)
    assert accessibility_faults(page) == {}


def test_the_release_has_every_table_but_no_patients_day(results):
    released = sorted(path.name for path in (results / "release").rglob("*.csv"))
    text = "".join(path.read_text() for path in (results / "release").rglob("*summary.csv"))

    for name in RULES:
        if name.startswith("update/"):
            assert any(file.endswith(f"{name.removeprefix('update/')}.csv") for file in released)
    assert "2016-06" in text
    assert "2016-06-" not in text


def test_next_quarters_records_complete_the_follow_up_and_continue_the_model(results):
    data = results.parents[2] / "data" / "chest_pain"
    admissions = {"file": data / "synthetic_admissions.csv", "patient": "patient"}
    records = admissions | {"system": "ICD-10", "date": "admitted", "codes": "diag_*"}
    frame = stream(6000)

    def learn(episodes, model, through, **linked):
        linked |= {"records": records, "complete_through": through}
        return update(episodes, model, outcome=None, patient="patient", follow_up=linked).model

    first = learn(frame[frame["arrived"] < "2020-07-01"], "tmacs", "2020-06-30")
    second = learn(frame[frame["arrived"] >= "2020-05-01"], first, "2020-10-31")

    whole = sinepost.load_model(results / "update/model.json")
    assert coefficients(second) == pytest.approx(coefficients(whole), rel=1e-10)
    assert second.learning.state == whole.learning.state
    with pytest.raises(sinepost.InputError, match="updated for infarction within 30 days"):
        learn(frame, first, "2020-10-31", position="any")


def test_a_study_cannot_overwrite_the_model_that_it_continues(results):
    settings = yaml.safe_load((results.parents[1] / "chest_pain.yaml").read_text())
    settings["update"]["model"] = "results/chest_pain/update/model.json"
    study = results.parents[1] / "again.yaml"
    study.write_text(yaml.safe_dump(settings))

    done = call("sinepost", "run", study, status=2)

    assert "Copy it out first" in done.stderr
    assert (results / "update/model.json").exists()


def test_no_released_figure_gives_away_a_few_events(results):
    settings = json.loads((results / "report/manifest.json").read_text())["settings"]["account"]
    frame = stream()
    frame.loc[frame.index[(frame["ami"] == 1) & (frame.index < 1500)][3:], "ami"] = 0
    tables = {f"update/{name}": table for name, table in update(frame).tables.items()}
    tables |= {f"describe/{p.stem}": pd.read_parquet(p) for p in results.glob("describe/*.parquet")}

    released = control(tables, settings, Release(), b"secret").tables

    for name, count, figure in [
        ("update/drift", "events_before", "oe_before"),
        ("update/net_benefit", "events_moved", "difference_upper"),
    ]:
        few = tables[name][count].between(1, 7).to_numpy()
        assert tables[name][figure][few].notna().any()
        assert released[name][figure][few].isna().all()
        assert count not in released[name]
    assert "passed_over" not in released["update/summary"]


def test_a_continued_models_report_names_its_late_outcomes_and_the_drift_tests_limit(results):
    account = json.loads((results / "report/manifest.json").read_text())["settings"]["account"]
    frame = stream()
    untitled = sinepost.load_model("tmacs").replace(name="", title="")
    first = update(frame[:2000].drop(index=[5, 6]), untitled).model
    tables = {f"update/{name}": table for name, table in update(frame, first).tables.items()}

    found = section(Sources(tables, Account.model_validate(account)))

    assert found.blocks[0].startswith("The model is “Untitled model (updated)”.")
    assert any("any change since the last update" in str(block) for block in found.blocks)
    assert any("learnt past them: at least 2." in concern for concern in found.concerns)


def few(results):
    return update(stream()[:150], extend={"categorical": "hospital"}, bootstraps=3)


def nothing_new(results):
    return update(stream(6000)[:500], results / "update/model.json")


def too_soon_to_compare(results):
    return update(stream(6000), results / "update/model.json")


@pytest.mark.parametrize("case", [few, nothing_new, too_soon_to_compare])
def test_thin_results_can_be_reported_and_released(results, case):
    settings = json.loads((results / "report/manifest.json").read_text())["settings"]["account"]
    tables = {f"update/{name}": table for name, table in case(results).tables.items()}
    tables |= {f"describe/{p.stem}": pd.read_parquet(p) for p in results.glob("describe/*.parquet")}

    released = control(tables, settings, Release(), b"secret")

    for shown, account in ((tables, settings), (released.tables, released.account)):
        page = render_report(Sources(shown, Account.model_validate(account))).page
        assert "too few new events to test for drift" in page
        assert " nan" not in page
    assert {"update/coefficients", "update/paths"} <= set(released.withheld)
