import numpy as np
import pandas as pd
import pytest
from cohorts import prepare, small_cohort, validate
from sklearn.metrics import roc_auc_score
from xgboost import XGBClassifier

from sinepost import InputError
from sinepost.models.model_file import ModelFile
from sinepost.study.learner import Hyperparameters
from sinepost.validation.choices import Selection, Tuned
from sinepost.validation.final import fit_final
from sinepost.validation.trial import Fitter
from sinepost.validation.workers import Workers


def test_saved_model_gives_xgboosts_own_risks_alone_or_in_a_batch():
    frame = small_cohort()
    cohort, method = prepare(frame)
    columns = (0, 2, 4, 7, 8)  # age, two of five complaints, pain and pulse
    settings = Hyperparameters(max_depth=4, subsample=0.8)
    fitted, shares = fit_final(
        Fitter(cohort, method.learner, Workers()),
        Selection(columns=columns, fold_columns=[]),
        Tuned(hyperparameters=settings, rounds=method.learner.rounds, inner_c=0.5),
    )

    model = ModelFile.model_validate_json(fitted.model_dump_json())

    matrix = cohort.matrix[:, list(columns)]
    reference = XGBClassifier(
        n_estimators=method.learner.rounds,
        max_bin=method.learner.max_bin,
        random_state=method.seed,
        n_jobs=1,
        **dict(settings),
    )
    expected = reference.fit(matrix, cohort.outcome).predict_proba(matrix)[:, 1]
    assert [variable.name for variable in model.variables] == ["age", "complaint", "pain", "pulse"]
    assert np.array_equal(model.predict(frame), expected)
    assert model.predict(frame.iloc[[7]]) == expected[7]
    assert shares["variable"].iloc[0] == "age"


def test_risks_are_not_inflated_and_a_zero_is_not_missing():
    frame = small_cohort(rows=3000)
    frame["pain"] = np.resize([0, 5, 5, 5, 5, 5, 5, 5, 5, np.nan], len(frame))
    frame["event"] = (frame["pain"] == 0).astype(int)

    result = validate(frame, numeric=["pain"], categorical=[], learner={"rounds": 30})

    zero, five, missing = result.model.predict(pd.DataFrame({"pain": [0, 5, np.nan]}))
    assert zero > 0.9 and five < 0.05 and missing < 0.05
    assert result.predictions["risk"].mean() == pytest.approx(0.1, abs=0.01)


def test_a_frame_is_read_for_prediction_as_it_was_for_training():
    random = np.random.default_rng(0)
    frame = small_cohort().set_axis(range(5000, 6600))
    agrees = random.random((3, len(frame))) < 0.7
    frame["fall"] = np.where(agrees[0] == frame["event"], "Y", "N")
    frame["grade"] = np.where(agrees[1] == frame["event"], 3, 4)
    frame["ethnic"] = np.where(
        agrees[2] == frame["event"], "N", random.choice(list("AB"), len(frame))
    )
    names = {"numeric": [], "categorical": ["fall", "grade", "ethnic"]}

    result = validate(frame, key=None, eliminate={"enabled": False}, **names)

    risk = result.model.predict(frame)
    assert roc_auc_score(frame["event"], risk) == pytest.approx(result.apparent["c"].iloc[0])
    only_n = frame["ethnic"] == "N"
    assert np.array_equal(result.model.predict(frame[only_n]), risk[only_n])
    assert result.predictions["outcome"].sort_index().tolist() == frame["event"].tolist()
    with pytest.raises(InputError, match="grade"):
        result.model.predict(frame.drop(columns="grade"))
