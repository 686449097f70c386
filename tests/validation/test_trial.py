"""The short cuts in a fit leave XGBoost's own answer as it is."""

import numpy as np
import pytest
import xgboost
from cohorts import prepare, small_cohort

from sinepost.progress import Progress
from sinepost.study.learner import Hyperparameters
from sinepost.validation.cache import Cache
from sinepost.validation.trial import Fitter
from sinepost.validation.workers import Workers


@pytest.fixture(scope="module")
def with_rare_levels():
    frame = small_cohort(rows=1200)
    level = np.random.default_rng(0).zipf(1.3, len(frame)) % 200
    event = frame["event"] | (level % 3 == 0)
    return prepare(frame.assign(complaint=[f"c{n}" for n in level], event=event))


def within(workers, work):
    return workers.for_each(lambda _: work(), [None], Progress("fit", 1))[0]


@pytest.mark.parametrize("share", [1, 0.5])
def test_held_out_risks_are_those_of_plain_training(with_rare_levels, share):
    cohort, method = with_rare_levels
    fitter, held_out = Fitter(cohort, method.learner, Workers()), cohort.cluster == 0
    columns = tuple(range(cohort.matrix.shape[1]))
    point = Hyperparameters(min_child_weight=1.5, colsample_bytree=share)

    risks = within(
        fitter.workers, lambda: fitter.held_out_risks(~held_out, held_out, columns, point, 20)
    )

    rows = xgboost.DMatrix(cohort.matrix[~held_out], cohort.outcome[~held_out], nthread=1)
    fixed = {"objective": "binary:logistic", "max_bin": 64, "seed": cohort.seed, "nthread": 1}
    plain = xgboost.train(fixed | dict(point), rows, 20)
    assert risks.tolist() == plain.inplace_predict(cohort.matrix[held_out]).tolist()


def test_xgboost_still_has_the_check_of_names_that_we_skip():
    assert "_assign_dmatrix_features" in xgboost.Booster.update.__code__.co_names


def test_the_final_model_is_fitted_once_and_then_read_from_the_cache(with_rare_levels, tmp_path):
    cohort, method = with_rare_levels

    def final():
        fitter = Fitter(cohort, method.learner, Workers(cache=Cache(tmp_path, "code")))
        booster, _ = within(
            fitter.workers, lambda: fitter.final_booster((0, 1, 2), Hyperparameters(), 5)
        )
        return fitter.workers.fits, booster.save_raw()

    (first_fits, first), (second_fits, second) = final(), final()

    assert (first_fits, second_fits) == (1, 0)
    assert first == second
