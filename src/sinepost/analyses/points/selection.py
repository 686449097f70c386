"""Choosing the items that go on the card."""

import numpy as np

from sinepost.stats.factors import Table
from sinepost.stats.lasso import Lasso
from sinepost.stats.stepwise import Model, Step, stepwise
from sinepost.study.points import Points


def select(table: Table, always: list[int], settings: Points) -> list[Step]:
    """Return the steps taken. The last one has the choice."""
    penalty = 2 if settings.criterion == "aic" else float(np.log(table.patients.sum()))
    everything, most = tuple(range(len(table.factors))), settings.max_items
    match settings.selection:
        case "none":
            return [Step(None, everything, Model(table, everything, penalty).criterion)]
        case "lasso":
            return _along_lasso_path(table, always, penalty, most)
        case method:
            return stepwise(
                table,
                everything if method == "backward" else always,
                direction="both" if method == "stepwise" else method,
                penalty=penalty,
                keep=always,
                most=most,
            )


def _along_lasso_path(table: Table, always: list[int], penalty: float, most: int) -> list[Step]:
    """Add factors in the order that the lasso first uses them, as far as the best criterion.

    The criterion is that of a refit with no penalty, as in the relaxed lasso (Meinshausen 2007).
    """
    lasso = Lasso(table.design, table.events / table.patients, table.patients)
    share = table.patients @ table.design / table.patients.sum()
    order = list(always)
    for coefficients in lasso.path(lasso.penalties(60)):
        effects = np.bincount(table.factor_of_column, coefficients[1:] ** 2 * share * (1 - share))
        ranked = np.argsort(-effects, kind="stable").tolist()
        order += [at for at in ranked if effects[at] and at not in order]
        if len(order) >= min(most, len(table.factors)):
            break
    model = Model(table, tuple(always), penalty)
    steps = [Step(None, model.chosen, model.criterion)]
    for factor in order[len(always) : most]:
        model = model.after(factor)
        steps.append(Step(factor, model.chosen, model.criterion))
    return steps[: 1 + int(np.argmin([step.criterion for step in steps]))]
