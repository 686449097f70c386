"""`protocol` against the same steps written with scikit-learn."""

import numpy as np
import pytest
from cohorts import prepare, small_cohort
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GridSearchCV
from xgboost import XGBClassifier

from sinepost.validation.boosted import Boosted
from sinepost.validation.choices import Shortlist
from sinepost.validation.eliminate import eliminate
from sinepost.validation.folds import plan_searches, rows_of
from sinepost.validation.hold_out import hold_out
from sinepost.validation.narrow import narrow
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune, tuning_trials
from sinepost.validation.workers import Workers

ROUNDS = 8


class Protocol:
    def __init__(self, **settings):
        self.cohort, self.method = prepare(
            small_cohort(rows=900, hospitals=2), method="protocol", **settings
        )
        self.fitter = Fitter(self.cohort, self.method.learner, Workers(2))
        self.searches = plan_searches(self.cohort, self.method.folds)
        self.selections, self.curve = eliminate(
            self.fitter, self.searches, self.method.eliminate, self.method.folds
        )

    def classifier(self, **settings):
        return XGBClassifier(
            n_estimators=ROUNDS, n_jobs=1, random_state=self.method.seed, **settings
        )

    def grid_search(self, search, grid, **fixed):
        """Search on the rows that `search` may see, and refit the winner on them all."""
        position = np.cumsum(search.training) - 1
        folds = [(position[f.split.training], position[f.split.scored]) for f in search.folds]
        matrix = self.cohort.matrix[:, list(self.selections[0].columns)]
        searcher = GridSearchCV(self.classifier(**fixed), grid, scoring="roc_auc", cv=folds)
        return searcher.fit(matrix[search.training], self.cohort.outcome[search.training]), matrix


@pytest.fixture(scope="module")
def protocol():
    return Protocol()


def test_elimination_is_rfecv_one_column_at_a_time(protocol):
    folds = [(fold.split.training, fold.split.scored) for fold in protocol.searches[-1].folds]
    classifier = protocol.classifier(importance_type="total_gain")

    reference = RFECV(classifier, step=1, cv=folds, scoring="roc_auc")
    reference.fit(protocol.cohort.matrix, protocol.cohort.outcome)

    ours = protocol.curve.sort_values("kept")["inner_c"]
    np.testing.assert_allclose(ours, reference.cv_results_["mean_test_score"], atol=1e-12)
    assert protocol.selections[0].columns == tuple(np.flatnonzero(reference.support_))


def test_narrowing_is_a_grid_search_of_each_setting_in_turn(protocol):
    settings = protocol.method.narrow
    [shortlist, *others], _ = narrow(
        protocol.fitter, protocol.searches, protocol.selections, settings
    )

    winners = {}
    for name, values in settings.values:
        values = [int(value) for value in values] if name == "max_depth" else values
        simplest_first = values[::-1] if name in ("min_child_weight", "gamma") else values
        reference, _ = protocol.grid_search(
            protocol.searches[-1], {name: simplest_first}, **winners
        )
        order = np.argsort(-reference.cv_results_["mean_test_score"], kind="stable")
        assert shortlist.values[name] == [simplest_first[at] for at in order[:3]]
        winners |= reference.best_params_
    assert others == [shortlist] * 2
    points = np.prod([len(values) for values in shortlist.values.values()])
    assert tuning_trials(protocol.searches[0], points, protocol.method.tune, brief=False) == 729 * 5


def test_grid_point_and_risks_are_grid_search_cvs(protocol):
    grid = {
        "max_depth": [5, 2, 3],
        "min_child_weight": [1, 6],
        "gamma": [0, 2.5],
        "subsample": [1, 0.6],
        "colsample_bytree": [0.5, 1],
        "eta": [0.8, 0.2],
    }
    fitter, searches, selections = protocol.fitter, protocol.searches, protocol.selections
    shortlists = [Shortlist(values=grid)] * len(searches)

    tuned, scores = tune(fitter, searches, selections, shortlists, protocol.method.tune)
    main, method = Boosted(fitter, searches, selections, tuned), protocol.method
    found = hold_out(main, fitter.cohort, fitter.workers, searches, method.folds, method.decision)
    risk = found.risks["risk"].to_numpy()

    for search, ours in zip(searches[:-1], tuned, strict=False):
        [hospital] = search.held_out
        reference, matrix = protocol.grid_search(search, grid)
        held_out = rows_of(protocol.cohort, hospital)
        assert dict(ours.hyperparameters) == reference.best_params_
        np.testing.assert_allclose(
            scores.loc[scores["held_out"] == hospital, "inner_c"],
            reference.cv_results_["mean_test_score"],
            atol=1e-12,
        )
        assert np.array_equal(risk[held_out], reference.predict_proba(matrix[held_out])[:, 1])
