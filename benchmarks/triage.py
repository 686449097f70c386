"""One repeat of the triage simulation, beside plain statsmodels and RandomizedSearchCV.

    python benchmarks/triage.py [--repeats 5] [--plain-bootstraps 20] [--sizes 10 25 100 1000]

Both get the same three sets of the invented trauma registry, and make their own random choices.
The plain version runs its whole search but only a sample of the 1,000 bootstraps, whose time is
scaled up; `--plain-bootstraps 1000` runs them all. Times are CPU seconds on one thread.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn.model_selection import RandomizedSearchCV, StratifiedKFold
from threadpoolctl import threadpool_limits
from timing import timed
from xgboost import XGBClassifier

from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.repeat import LEARNERS, draw_sets, judge
from sinepost.analyses.triage.simulation import plan_sizes
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.records.ready import ready_cohort
from sinepost.study.study import Study
from sinepost.study.synthetic import TraumaRegistry
from sinepost.synthetic.trauma import trauma_registry

ERRORS = ["undertriage", "overtriage"]


def registry(sizes):
    triage = {"trauma": {}, "events_per_parameter": sizes}
    study = Study(name="trauma", cohort={"file": "frame", "key": "patient"}, triage=triage)
    table = table_of_frame(trauma_registry(TraumaRegistry(), seed=1), "the registry")
    cohort = ready_cohort(table, study.cohort, study.predictors)
    variables, _ = screen_predictors(cohort.predictors, study.missingness)
    prepared = prepare(cohort.rows, cohort.predictors, variables, study.triage, danger=None, seed=1)
    return prepared, study.triage


def rows_of(counts):
    """Return each patient's outcome and pattern."""
    return np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])


def firth(x, y):
    coefficients = np.zeros(x.shape[1])
    for _ in range(100):
        risk = expit(x @ coefficients)
        variance = risk * (1 - risk)
        covariance = np.linalg.pinv(x.T * variance @ x)
        leverage = variance * (x @ covariance * x).sum(axis=1)
        step = np.linalg.lstsq(
            x.T * (variance * (1 + leverage)) @ x, x.T @ (y - risk + leverage * (0.5 - risk))
        )[0]
        coefficients += step
        if np.abs(step).max() < 1e-5:
            break
    return coefficients


def plain_fit(x, y):
    used = x.any(axis=0)
    coefficients, x = np.zeros(len(used)), x[:, used]
    separated = ((y @ x == 0) | ((1 - y) @ x == 0)).any()
    if not separated:
        try:
            fit = sm.Logit(y, x, check_rank=False).fit(disp=False)
            separated = not fit.mle_retvals["converged"]
        except np.linalg.LinAlgError:
            separated = True
    coefficients[used] = firth(x, y) if separated else fit.params
    return coefficients


def plain_slopes(x, y, number, random):
    slopes = []
    for _ in range(number):
        drawn = random.integers(len(y), size=len(y))
        logit = sm.add_constant(x @ plain_fit(x[drawn], y[drawn]))
        slopes.append(sm.Logit(y, logit, check_rank=False).fit(disp=False).params[1])
    return slopes


def plain_logistic(population, training, settings, bootstraps, random):
    """Return each pattern's risk, and the time that the remaining bootstraps would take."""
    design, (y, pattern) = sm.add_constant(population.design.toarray()), rows_of(training)
    slopes, seconds = timed(plain_slopes, design[pattern], y, bootstraps, random)
    offset = design[:, 1:] @ plain_fit(design[pattern], y)[1:] * np.mean(slopes)
    level = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset[pattern]).fit().params
    return expit(level + offset), seconds * (settings.bootstraps / bootstraps - 1)


class WholeLogUniform:
    def __init__(self, *ends):
        self._values = stats.loguniform(*ends)

    def rvs(self, random_state):
        return round(self._values.rvs(random_state=random_state))


def plain_xgboost(population, training, settings, bootstraps, random):
    search, (y, pattern), seed = settings.search, rows_of(training), int(random.integers(2**31))
    space = {
        "n_estimators": WholeLogUniform(*search.rounds),
        "learning_rate": stats.loguniform(*search.eta),
        "max_depth": stats.randint(search.max_depth[0], search.max_depth[1] + 1),
        "reg_lambda": stats.loguniform(*search.reg_lambda),
    }
    tuned = RandomizedSearchCV(
        XGBClassifier(n_jobs=1),
        space,
        n_iter=search.candidates,
        scoring="neg_log_loss",
        cv=StratifiedKFold(search.folds, shuffle=True, random_state=seed),
        random_state=seed,
    ).fit(population.features[pattern], y)
    return tuned.predict_proba(population.features)[:, 1], 0


def plain_errors(risk, sets, settings):
    def errors(counts, cut_offs):
        y, pattern = rows_of(counts)
        sent = risk[pattern] >= np.array(cut_offs)[:, None]
        return zip((~sent[:, y == 1]).mean(1), sent[:, y == 0].mean(1), cut_offs, strict=True)

    grid = [at / 1000 for at in range(1001)]
    allowed = [e for e in errors(sets.validation, grid) if e[1] < settings.overtriage]
    best = min(allowed, key=lambda e: (max(e[0], settings.undertriage), e[1], e[0], -e[2]))
    return dict(zip(ERRORS, next(errors(sets.test, [best[2]])), strict=False))


def one_repeat(population, size, settings, repeat, bootstraps):
    (sets, random), drawing = timed(draw_sets, population, size.training, size.test, 1, repeat)
    for learner, plain in {"logistic": plain_logistic, "xgboost": plain_xgboost}.items():
        run = {"size": size.events_per_parameter, "learner": learner, "repeat": repeat}
        (risk, _), fitting = timed(LEARNERS[learner], population, sets.training, settings, random)
        facts, judging = timed(judge, risk, sets, settings)
        yield run | facts | {"version": "ours", "seconds": drawing / 2 + fitting + judging}
        (risk, rest), fitting = timed(
            plain, population, sets.training, settings, bootstraps, random
        )
        facts, judging = timed(plain_errors, risk, sets, settings)
        yield run | facts | {"version": "plain", "seconds": fitting + rest + judging}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--plain-bootstraps", type=int, default=20)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 25, 100, 1000])
    options = parser.parse_args()
    prepared, settings = registry(options.sizes)
    runs = pd.DataFrame(
        run
        for size in plan_sizes(prepared, settings).itertuples()
        for repeat in range(1, options.repeats + 1)
        for run in one_repeat(prepared.population, size, settings, repeat, options.plain_bootstraps)
    )
    by = runs.groupby(["version", "learner", "size"])
    seconds = by["seconds"].mean().unstack("version")
    seconds.loc[("a whole repeat", "all"), :] = seconds.sum()
    print(seconds.assign(ratio=seconds["plain"] / seconds["ours"]).round(3), end="\n\n")
    for error in ERRORS:
        table = by[error].mean().unstack("version")
        table["difference"] = table["ours"] - table["plain"]
        table["simulation error"] = by[error].sem()["plain"]
        print(f"Mean {error}, and the standard error of the plain version's mean")
        print(table.round(4), end="\n\n")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # statsmodels warns of each separated resample
        main()
