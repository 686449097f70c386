"""`method: protocol` against the protocol as it is usually written, at full size.

    python -m benchmarks.nested.textbook

The textbook is RFECV(step=1), GridSearchCV and XGBClassifier on dense one-hot data. Either would
take hours or days, so both are timed on the same sample of fits and their totals are extrapolated.
The sample is drawn as if elimination kept 90 columns.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.nested.cohorts import synthetic
from benchmarks.nested.rivals import classifier
from benchmarks.nested.running import encoded_cohort, run_sinepost
from benchmarks.timing import timed
from sinepost.progress import Progress
from sinepost.study.learner import Hyperparameters
from sinepost.study.method import Method
from sinepost.validation.folds import plan_searches
from sinepost.validation.trial import Fitter, Trial
from sinepost.validation.workers import Workers

KEPT_COLUMNS = 90
SAMPLED_POINTS = 8


def main():
    made = synthetic(1)
    with tempfile.TemporaryDirectory() as folder:
        cohort = encoded_cohort(run_sinepost(made, Path(folder), 1, 1, "missingness").results, 1)
    method = Method(predictors=made.study(1)["predictors"], method="protocol")
    searches = plan_searches(cohort, method.folds)
    split = searches[0].folds[0].split
    fitter = Fitter(cohort, method.learner, Workers(1))
    width = cohort.matrix.shape[1]
    dense = cohort.matrix.toarray()
    is_number = np.repeat(
        *zip(*[(v.kind == "number", v.width) for v in cohort.variables], strict=True)
    )
    stored = cohort.matrix.copy()
    stored.data[:] = 1
    dense[(stored.toarray() == 0) & is_number] = np.nan

    def ours(columns, points, gains=False):
        trials = [Trial(split, columns, point) for point in points]
        score = lambda _: fitter.score(trials, gains=gains)  # noqa: E731
        return fitter.workers.for_each(score, [None], Progress("sample", len(trials)))[0]

    def textbook(columns, points):
        kept = dense[:, columns]
        for point in points:
            model = classifier(1, **dict(point)).fit(
                kept[split.training], cohort.outcome[split.training]
            )
            roc_auc_score(
                cohort.outcome[split.scored], model.predict_proba(kept[split.scored])[:, 1]
            )

    [first] = ours(tuple(range(width)), [Hyperparameters()], gains=True)
    gain = np.zeros(width)
    gain[[column for column, _ in first.gains]] = [value for _, value in first.gains]
    best = lambda count: tuple(sorted(np.argsort(-gain, kind="stable")[:count].tolist()))  # noqa: E731

    random = np.random.default_rng(0)
    points = [
        Hyperparameters(**{name: random.choice(values) for name, values in method.narrow.values})
        for _ in range(SAMPLED_POINTS)
    ]
    grid_fits = 5 * (sum(len(values) for _, values in method.narrow.values) + 729 * len(searches))
    # Each sample is some columns, the points fitted on them, and how many fits it stands for.
    samples = [(best(width * k // 8), [Hyperparameters()], 5 * width / 4) for k in (1, 3, 5, 7)]
    samples.append((best(KEPT_COLUMNS), points, grid_fits))
    hours = {
        side.__name__: sum(timed(side, c, p)[1] / len(p) * fits for c, p, fits in samples) / 3600
        for side in (ours, textbook)
    }
    print(f"Extrapolated CPU hours: sinepost {hours['ours']:.1f}, textbook {hours['textbook']:.1f}")
    print(f"sinepost is {hours['textbook'] / hours['ours']:.1f} times as fast.")


if __name__ == "__main__":
    main()
