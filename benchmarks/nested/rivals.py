"""Other ways to develop a model on training rows. Each returns a function from rows to risks.

All get sinepost's sparse matrix for nothing, and one thread a fit with hold-outs side by side,
which is the fastest way to run them.
"""

import numpy as np
import optuna
import xgboost
from flaml import AutoML
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, HalvingGridSearchCV

ROUNDS = 100


def classifier(seed, **settings):
    return xgboost.XGBClassifier(n_estimators=ROUNDS, n_jobs=1, random_state=seed, **settings)


def hospital_folds(outcome, hospital):
    return list(GroupKFold(5).split(outcome, outcome, hospital))


def peer(matrix, outcome, hospital, seed, seconds):
    """RFECV in steps of a tenth, then 50 TPE trials with median pruning."""
    folds = hospital_folds(outcome, hospital)
    # Faster and more accurate here than XGBoost's defaults, as an expert would know.
    ranker = classifier(seed, max_depth=4, learning_rate=0.1, importance_type="total_gain")
    kept = RFECV(ranker, step=0.1, cv=folds, scoring="roc_auc").fit(matrix, outcome).support_
    matrix = matrix[:, kept]
    prepared = [
        (xgboost.QuantileDMatrix(matrix[train], outcome[train], nthread=1), matrix[test], test)
        for train, test in folds
    ]

    def objective(trial):
        settings = {
            "objective": "binary:logistic",
            "nthread": 1,
            "seed": seed,
            "max_depth": trial.suggest_int("max_depth", 2, 10),
            "min_child_weight": trial.suggest_float("min_child_weight", 1, 10),
            "gamma": trial.suggest_float("gamma", 0, 10),
            "subsample": trial.suggest_float("subsample", 0.5, 1),
            "colsample_bytree": trial.suggest_float("colsample_bytree", 0.1, 1),
            "eta": trial.suggest_float("eta", 0.02, 1, log=True),
        }
        scores = []
        for step, (binned, scored, test) in enumerate(prepared):
            risk = xgboost.train(settings, binned, ROUNDS).inplace_predict(scored)
            scores.append(roc_auc_score(outcome[test], risk))
            trial.report(np.mean(scores), step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return np.mean(scores)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.MedianPruner(),
    )
    search.optimize(objective, n_trials=50)
    model = classifier(seed, **search.best_params).fit(matrix, outcome)
    return lambda rows: model.predict_proba(rows[:, kept])[:, 1]


def halving(matrix, outcome, hospital, seed, seconds):
    """Successive halving over rows, on a grid of 36 points and with no elimination."""
    grid = {
        "max_depth": [2, 4, 7],
        "min_child_weight": [1, 8],
        "colsample_bytree": [0.5, 1],
        "learning_rate": [0.1, 0.2, 0.4],
    }
    folds = hospital_folds(outcome, hospital)
    search = HalvingGridSearchCV(
        classifier(seed, subsample=0.8), grid, cv=folds, scoring="roc_auc", random_state=seed
    )
    search.fit(matrix, outcome)
    return lambda rows: search.predict_proba(rows)[:, 1]


def flaml(matrix, outcome, hospital, seed, seconds):
    """FLAML's search over XGBoost, with this hold-out's share of sinepost's time."""
    search = AutoML()
    search.fit(
        matrix,
        outcome.astype(int),
        task="classification",
        metric="roc_auc",
        estimator_list=["xgboost"],
        time_budget=seconds,
        split_type="group",
        groups=hospital,
        n_jobs=1,
        seed=seed,
        verbose=0,
    )
    return lambda rows: search.predict_proba(rows)[:, 1]


def untuned(matrix, outcome, hospital, seed, seconds):
    """Depth 3, and XGBoost's defaults otherwise."""
    model = classifier(seed, max_depth=3).fit(matrix, outcome)
    return lambda rows: model.predict_proba(rows)[:, 1]


RIVALS = {rival.__name__: rival for rival in (peer, halving, flaml, untuned)}
