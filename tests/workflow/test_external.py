import pandas as pd
import pytest
import yaml
from finished import finished, fitted
from sklearn.metrics import roc_auc_score
from studies import call

import sinepost
from sinepost import InputError
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns
from sinepost.study.predictors import Predictors
from sinepost.validation.external import score_cohort


def test_a_model_is_validated_on_a_new_cohort_with_no_fitting(tmp_path):
    frame = fitted().frame.copy()
    frame.loc[:11, "age"] = 9
    frame.loc[10:29, "pulse"] = 999
    expected = sinepost.predict(finished("trees"), frame).dropna(subset="risk")
    frame.rename(columns={"pulse": "hr"}).to_csv(tmp_path / "north.csv", index=False)
    (tmp_path / "south.json").write_bytes(finished("trees").to_bytes())
    study = {
        "name": "north",
        "cohort": {"file": "north.csv", "outcome": "event", "cluster": "hospital"},
        "external": {"model": "south.json", "columns": {"pulse": "hr"}},
    }
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))

    call("sinepost", "run", tmp_path / "study.yaml", "--cores", 1)

    results = tmp_path / "results" / "north"
    assert pd.read_csv(results / "score/unscored.csv").to_numpy().tolist() == [
        ["Scored", 1570],
        ["pulse: impossible", 20],
        ["age: outside the model's population", 10],
    ]
    performance = pd.read_csv(results / "evaluate/performance.csv", index_col="cluster")
    for hospital, rows in expected.groupby("hospital"):
        c = roc_auc_score(rows["event"], rows["risk"])
        assert performance.loc[hospital, "c"] == pytest.approx(c)
    errors = pd.read_csv(results / "evaluate/errors.csv").dropna(subset="cluster")
    assert errors["true_positives"].sum() == (expected["flagged"] * expected["event"]).sum() > 0
    assert (results / "report.html").exists() and not (results / "fit").exists()


def test_a_cohort_that_cannot_be_scored_at_all_says_why():
    model = finished("trees")
    readings = model.reader.read(table_of_frame(fitted().frame.assign(temp=98.6), "cohort"))

    with pytest.raises(InputError, match=r"temp: impossible \(1,600\)"):
        score_cohort(model, readings)


def test_rows_with_no_key_and_no_listed_predictor_keep_one_order():
    def ids(frame):
        columns = CohortColumns(outcome="event", cluster="hospital")
        cohort = ready_cohort(table_of_frame(frame, "cohort"), columns, Predictors())
        return frame["id"].take(cohort.origin).tolist()

    assert ids(fitted().frame) == ids(fitted().frame[::-1])
