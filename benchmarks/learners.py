"""The comparison of learners beside the same one in scikit-learn, and the bootstrap beside a loop.

python benchmarks/learners.py comparison [--rows 10000] [--peer-hold-outs 1]
python benchmarks/learners.py bootstrap [--rows 100000] [--peer-resamples 100]

Times are CPU seconds on one thread. The peer is timed on a sample of its work and scaled up, and
accuracy is compared on the hospitals that it reached.
"""

import argparse
import time

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

import sinepost
from sinepost.stats.bootstrap import Ranking, percentile_interval, resamples
from sinepost.synthetic.cohort import synthetic_cohort

HOSPITALS = 16
RESAMPLES = 1_000


def peer_learners(rows):
    """Small grids that hold the settings that win, and the fastest solver for each job."""
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-3)
    return {
        "logistic": (LogisticRegression(C=6.25, solver="newton-cg"), {}),
        "lasso": (lasso, {"C": 1 / (np.array([0.75, 0.5, 0.35, 0.24]) * rows**0.5)}),
        "forest": (RandomForestClassifier(100, random_state=0), {"min_samples_leaf": [30, 10, 3]}),
        "xgboost": (
            XGBClassifier(max_bin=64, learning_rate=0.15, n_jobs=1),
            {"max_depth": [2, 3], "n_estimators": [60, 200]},
        ),
    }


def peer_design(learner, training, numeric, categorical):
    """Fitted once for a hold-out, not once for each inner fold, which favours the peer."""
    dummies = OneHotEncoder(handle_unknown="ignore", min_frequency=5)
    if learner in ("forest", "xgboost"):
        numbers = SimpleImputer(strategy="median", add_indicator=True)
    else:
        edges = np.nanquantile(training[numeric], np.arange(1, 10) / 10, axis=0)

        def deciles(frame):
            values = frame.to_numpy(float)
            return np.where(np.isnan(values), -1, (values[:, None] >= edges).sum(axis=1))

        numbers = make_pipeline(FunctionTransformer(deciles), dummies)
    # scikit-learn's trees are faster on dense rows, and the others on sparse.
    columns = make_column_transformer(
        (numbers, numeric), (dummies, categorical), sparse_threshold=float(learner != "forest")
    )
    scale = [StandardScaler(with_mean=False)] if learner == "lasso" else []
    return make_pipeline(columns, *scale).fit(training)


def peer_hold_out(cohort, sets, hospital):
    """Yield each model's risks for one hospital, having tuned it and chosen its threshold."""
    held_out = cohort.frame[cohort.frame["hospital"] == hospital]
    training = cohort.frame[~cohort.frame["patient"].isin(held_out["patient"])]
    outcome = training["outcome"].to_numpy(int)
    folds = list(GroupKFold(5).split(training, groups=training["hospital"]))
    for learner, (estimator, grid) in peer_learners(len(training)).items():
        names = []
        for name, added in sets.items():
            names += added
            kinds = (
                [n for n in names if n in kind] for kind in (cohort.numeric, cohort.categorical)
            )
            design = peer_design(learner, training, *kinds)
            rows = design.transform(training)
            if grid:
                search = GridSearchCV(estimator, grid, scoring="neg_log_loss", cv=folds)
                model = search.fit(rows, outcome).best_estimator_
            else:
                model = estimator.fit(rows, outcome)
            inner = cross_val_predict(model, rows, outcome, cv=folds, method="predict_proba")
            roc_curve(outcome, inner[:, 1])
            yield f"{learner}: {name}", model.predict_proba(design.transform(held_out))[:, 1]


def true_c(true_risk, risk):
    """Return C with each patient counted as part of an event, which has far less noise."""
    outcome, weights = np.repeat([1, 0], len(risk)), np.append(true_risk, 1 - true_risk)
    return roc_auc_score(outcome, np.tile(risk, 2), sample_weight=weights)


def comparison(rows, peer_hold_outs):
    cohort = synthetic_cohort(rows, hospitals=HOSPITALS)
    frame, first = cohort.frame, ["age_years", "pcrgender"]
    sets = {
        "age and sex": first,
        "all": [n for n in cohort.numeric + cohort.categorical if n not in first],
    }
    started = time.process_time()
    found = sinepost.compare(
        frame,
        outcome="outcome",
        cluster="hospital",
        patient="patient",
        key="id",
        numeric=cohort.numeric,
        categorical=cohort.categorical,
        sets=sets,
        learners=["logistic", "lasso", "forest", "xgboost"],  # those that the peer fits
    )
    ours = time.process_time() - started

    # The largest hospitals say most about accuracy, and leave the peer least to train on.
    hospitals = frame["hospital"].value_counts().index[:peer_hold_outs]
    started = time.process_time()
    by_hospital = [dict(peer_hold_out(cohort, sets, hospital)) for hospital in hospitals]
    theirs = (time.process_time() - started) * HOSPITALS / len(hospitals)

    print(f"{'True C, same hospitals':<24}{'sinepost':>10}{'peer':>10}")
    areas = []
    for model in by_hospital[0]:
        pairs = []
        for hospital, risks in zip(hospitals, by_hospital, strict=True):
            own = frame[frame["hospital"] == hospital]
            both = found.predictions[model].loc[own.index], risks[model]
            pairs.append([true_c(own["true_risk"], risk) for risk in both])
        areas.append(np.mean(pairs, axis=0))
        print(f"{model:<24}{areas[-1][0]:>10.3f}{areas[-1][1]:>10.3f}")
    print("{:<24}{:>10.3f}{:>10.3f}".format("mean", *np.mean(areas, axis=0)))
    print(
        f"sinepost {ours:.0f} s, with all its intervals and tests; GridSearchCV {theirs:.0f} s, "
        f"without them, from {len(hospitals)} of {HOSPITALS} hold-outs: {theirs / ours:.1f} times"
    )


def bootstrap(rows, peer_resamples):
    frame = synthetic_cohort(rows, variables=1).frame
    outcome, risk = frame["outcome"].to_numpy(bool), frame["true_risk"].to_numpy()
    patient, people = frame["patient"].factorize()

    started = time.process_time()
    ranking = Ranking(outcome, risk, patient, len(people))
    areas = [ranking.areas(counts)[0] for counts in resamples(len(people), RESAMPLES, seed=1)]
    ours = time.process_time() - started

    started, random, looped = time.process_time(), np.random.default_rng(1), []
    for _ in range(peer_resamples):
        drawn = np.bincount(random.integers(len(people), size=len(people)), minlength=len(people))
        looped.append(roc_auc_score(outcome, risk, sample_weight=drawn[patient]))
    theirs = (time.process_time() - started) * RESAMPLES / peer_resamples

    gap = np.abs(np.concatenate(areas)[:peer_resamples] - looped).max()
    print("95% interval {:.4f} to {:.4f}".format(*percentile_interval(np.concatenate(areas))))
    print(f"The largest difference on the same resamples is {gap:.1e}")
    print(
        f"sinepost {ours:.2f} s, with AUPRC too; roc_auc_score {theirs:.1f} s, from "
        f"{peer_resamples} of {RESAMPLES:,} resamples: {theirs / ours:.1f} times"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["comparison", "bootstrap"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--peer-hold-outs", type=int, default=1, choices=range(1, HOSPITALS + 1))
    parser.add_argument("--peer-resamples", type=int, default=100)
    given = parser.parse_args()
    with threadpool_limits(1):
        if given.part == "comparison":
            comparison(given.rows or 10_000, given.peer_hold_outs)
        else:
            bootstrap(given.rows or 100_000, min(given.peer_resamples, RESAMPLES))
