"""Logistic regression on deciles or splines, and the lasso."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.features.terms import Layout, Term
from sinepost.models.learners.interface import Fitted, Inputs, Learner, Setting, Training
from sinepost.models.learners.preparation import Spline, decile_terms, level_terms
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Linear
from sinepost.stats.lasso import Lasso as LassoPath
from sinepost.stats.regression import fit_logistic
from sinepost.stats.sample import Floats
from sinepost.study.compare import Learning

MOST_TERMS = 4_000
"""Memory grows as the square of their number, and time as its cube."""

SEPARATION_RIDGE = 1 / 2.5**2
"""A normal prior on each log odds ratio, with the scale of Gelman and others (2008). Unlike
Firth's penalty it leaves the mean risk equal to the rate of events."""


@dataclass(frozen=True, eq=False)
class _Dummies:
    """The terms that enough training rows have, and those rows' design matrix."""

    variables: list[Variable]
    layout: Layout
    design: sparse.csr_matrix


class Logistic(Learner):
    """Maximum likelihood, or with a weak ridge where that has no finite answer."""

    title = "Logistic regression"
    method = (
        "For logistic regression, numbers were cut at the training records' deciles, and further "
        "in a tail whose risk clearly differed, with a level for missing."
    )

    def steps(self) -> list[list[Setting]]:
        return [[{}]]

    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        bands = decile_terms(training, self.options.min_level_rows, reference=True)
        dummies = _dummies(training, bands, self.options)
        coefficients, facts = _maximise(training, dummies, dummies.design)
        return _summed(dummies, coefficients[None], facts)


class Splines(Logistic):
    title = "Logistic regression with splines"
    method = "Splines were restricted cubic, with four knots and an indicator for missing."

    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        variables = training.inputs.variables
        gaps = [Term(variable=v.name, kind="missing") for v in variables if not v.has_levels]
        dummies, splines = _dummies(training, gaps, self.options), list(Spline.each_in(training))

        def with_curves(design: sparse.csr_matrix, inputs: Inputs) -> sparse.csr_matrix:
            curves = (sparse.csr_matrix(spline.columns(inputs.predictors)) for spline in splines)
            return sparse.hstack([design, *curves], format="csr")

        def design(inputs: Inputs) -> sparse.csr_matrix:
            return with_curves(dummies.layout.matrix(inputs.predictors), inputs)

        coefficients, facts = _maximise(
            training, dummies, with_curves(dummies.design, training.inputs)
        )
        return Fitted(_risks(design, coefficients[None]), facts)


class Lasso(Learner):
    """The penalty is `strength` over the root of the rows, as the noise in a coefficient is."""

    title = "Lasso"
    method = "The lasso's penalty was tuned, and it took numbers in bands, mostly deciles."

    def steps(self) -> list[list[Setting]]:
        strengths = [[1.6, 1.1, 0.75, 0.5, 0.35, 0.24, 0.16], [0.1, 0.06], [0.03, 0.01]]
        return [[{"strength": strength} for strength in step] for step in strengths]

    def leads_on(self, step: Sequence[Setting], best: Setting) -> bool:
        return best == step[-1]

    def fit(self, training: Training, settings: Sequence[Setting]) -> Fitted:
        # Levels shrink towards whatever has no term, so only one that is most rows goes without.
        bands = decile_terms(training, self.options.min_level_rows, reference=False)
        dummies = _dummies(training, bands, self.options, reference_share=0.5)
        rows = len(training.outcome) if training.weights is None else float(training.weights.sum())
        penalties = [setting["strength"] / rows**0.5 for setting in settings]
        path = LassoPath(dummies.design, training.outcome, training.weights).path(penalties)
        return _summed(dummies, np.array(list(path)), {"penalty": penalties[-1]})


def _dummies(
    training: Training, of_numbers: Iterable[Term], options: Learning, reference_share: float = 0
) -> _Dummies:
    fewest_rows = options.min_level_rows
    variables, of_levels = level_terms(training, fewest_rows, reference_share=reference_share)
    terms = [*of_numbers, *of_levels]
    if len(terms) > MOST_TERMS:
        raise InputError(
            f"A regression takes at most {MOST_TERMS:,} terms, and these predictors make "
            f"{len(terms):,}: about 10 for each number, and one for each common level. Name fewer "
            "predictors, or use trees."
        )
    design = Layout(terms, variables).matrix(training.inputs.predictors)
    design.eliminate_zeros()
    rows = design.getnnz(axis=0)
    # A thin `other` stays, with an empty column: without it a rare level is scored as missing.
    kept = np.flatnonzero(rows >= [1 if term.kind == "other" else fewest_rows for term in terms])
    design.data[(rows < fewest_rows)[design.indices]] = 0
    design.eliminate_zeros()
    return _Dummies(variables, Layout([terms[at] for at in kept], variables), design[:, kept])


def _maximise(
    training: Training, dummies: _Dummies, design: sparse.csr_matrix
) -> tuple[Floats, dict[str, float]]:
    # A term whose rows all have one outcome shows separation without the long climb to it.
    events = dummies.design.T @ training.outcome.astype(np.float64)
    rows = dummies.design.getnnz(axis=0)
    one_sided = int((((events == 0) | (events == rows)) & (rows > 0)).sum())
    given = design, training.outcome, training.weights
    plain = None if one_sided else fit_logistic(*given, firth="never")
    fit = plain
    if fit is None or fit.separated:
        fit = fit_logistic(*given, ridge=SEPARATION_RIDGE, firth="never")
    return fit.coefficients, {"separated": float(fit is not plain), "one_sided_terms": one_sided}


def _summed(dummies: _Dummies, coefficients: Floats, facts: dict[str, float]) -> Fitted:
    """`coefficients` has a row for each setting, with the intercept first."""
    layout, (intercept, *slopes) = dummies.layout, coefficients[-1]
    used = np.flatnonzero(slopes).tolist()
    facts, needed = facts | {"terms": len(used)}, {layout.terms[at].variable for at in used}
    # Without its `other` term, even one worth nothing, a rare level would be scored as missing.
    others = [at for at, t in enumerate(layout.terms) if t.kind == "other" and t.variable in needed]
    used = sorted({*used, *others})
    score = Linear(
        intercept=intercept,
        terms=tuple(layout.terms[at] for at in used),
        coefficients=tuple(slopes[at] for at in used),
    )
    risks = _risks(lambda inputs: layout.matrix(inputs.predictors), coefficients)
    return Fitted(risks, facts, partial(ModelFile.of, score, dummies.variables))


def _risks(
    design: Callable[[Inputs], sparse.csr_matrix], coefficients: Floats
) -> Callable[[Inputs], Floats]:
    return lambda inputs: expit(coefficients[:, 0] + design(inputs) @ coefficients[:, 1:].T).T
