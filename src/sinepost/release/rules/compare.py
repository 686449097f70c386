"""What may leave of the `compare` tables."""

from functools import partial

import numpy as np
import pandas as pd

from sinepost.release.bands import cuts_of, main_cuts, merged_deciles
from sinepost.release.cells import Counts, blanked
from sinepost.release.patients import with_outcomes
from sinepost.release.rule import AS_IT_IS, ENDS, OUTCOMES, Rule, with_intervals
from sinepost.release.screen import Screen, with_non_events
from sinepost.stats.sample import Mask, divide
from sinepost.stats.thresholds import CELLS
from sinepost.validation.errors import confusion_of

_MODEL = ["learner", "predictors"]
_RATES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")
_ABOUT = (*_MODEL, "title", "method", "clusters", "chosen_in_training", "separated")
_SETTINGS = ("strength", "leaf_rows", "max_depth", "rounds")
_MEASURES = with_intervals(c=3, auroc=3, auprc=3, oe=2, slope=2, c_pi=3)
_DIFFERENCE = with_intervals(difference=4) | {"p": 4}


def _is_near_another(counts: pd.DataFrame, screen: Screen) -> Mask:
    """Whether a few events or non-events are all that part a population from a fuller one, or
    from the main one, as when a score is seldom blank; or it differs by a hidden part."""
    own = counts[[*OUTCOMES]].to_numpy()
    compared = [screen.tables[f"compare/{name}"] for name in ("comparison", "sensitivity")]
    others = np.vstack([with_non_events(table)[[*OUTCOMES]].to_numpy() for table in compared])
    gaps = others - own[:, None]
    within = screen.cells.is_small(gaps).any(axis=-1) & (gaps >= 0).all(axis=-1)
    near = within.any(axis=1) | screen.cells.is_small(-gaps[:, 0]).any(axis=1)
    near = (near | screen.gives_away_a_part(own)) & gaps[:, 0].any(axis=1)
    return np.asarray(near | ~screen.cells.is_apart(own, screen.totals))


def _measures(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    cells, counts = screen.cells, table[[*OUTCOMES]].to_numpy()
    hidden = cells.is_unfit(counts, outcomes=True) | _is_near_another(table, screen)
    # With the mean risk, which the calibration table gives, an exact O:E is an exact count.
    rounded_rate = divide(cells.rounded(counts[:, 0]), cells.total(counts))
    moved = divide(rounded_rate * table["n"], table["events"])
    table = table.assign(**{f"oe{e}": table[f"oe{e}"] * moved for e in ENDS if "oe" in table})
    few = counts.min(axis=1) < cells.least_for_measures
    return blanked(with_outcomes(table, hidden, cells), few, [*_MEASURES, *_DIFFERENCE])


def _thresholds(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Each interval moves with its rate, or its middle would give the exact one."""
    cells, exact = screen.cells, confusion_of(table)
    classes = pd.DataFrame({"events": exact.events, "non_events": exact.non_events})
    hidden = cells.is_unfit(table[[*CELLS]].to_numpy(), outcomes=True)
    hidden |= _is_near_another(classes, screen) | _is_near_a_main_cut(table, screen)
    shown = table.assign(**{cell: cells.rounded(table[cell]) for cell in CELLS}, hidden=hidden)
    for name in _RATES:
        rate = confusion_of(shown).rate(name)
        for end in ENDS:
            shown[name + end] = (table[name + end] - table[name] + rate).clip(0, 1)
    return blanked(shown, hidden, [*CELLS, *with_intervals(**dict.fromkeys(_RATES, 0))])


def _flagged(model: tuple[str, str], screen: Screen) -> Counts:
    errors = screen.tables["compare/thresholds"].set_index(_MODEL)
    return errors.loc[[model], [*CELLS[:2]]].to_numpy(np.int64)


def _is_near_a_main_cut(table: pd.DataFrame, screen: Screen) -> Mask:
    """One of the models may be the main model over again."""
    near = set()
    for model, rows in with_non_events(screen.tables["compare/calibration"]).groupby(_MODEL):
        known = main_cuts(cuts_of(rows[[*OUTCOMES]].to_numpy(np.int64)), screen)
        if not screen.cells.is_apart(_flagged(model, screen), known).all():
            near.add(model)
    return np.array([model in near for model in table.set_index(_MODEL).index], dtype=bool)


def _calibration(table: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    screen.require_cohort_counts()
    return merged_deciles(table, _MODEL, screen, partial(_flagged, screen=screen))


def _typical(choices: pd.DataFrame) -> pd.DataFrame:
    settings = choices.drop(columns="held_out").groupby(_MODEL, sort=False)
    return settings.median().reindex(columns=["held_out_together", *_SETTINGS]).reset_index()


RULES = {
    "compare/comparison": Rule(
        "Discrimination and calibration of each learner on each set of predictors.",
        labels=_ABOUT,
        counts=("n", "events"),
        statistics=_MEASURES,
        protect=_measures,
    ),
    "compare/sensitivity": Rule(
        "The comparison of learners, with other outcomes or populations.",
        labels=("analysis", *_ABOUT),
        counts=("n", "events"),
        statistics=_MEASURES,
        protect=_measures,
    ),
    "compare/differences": Rule(
        "Paired differences in C between models.",
        labels=("between", *_MODEL, "other_learner", "other_predictors", "clusters"),
        counts=("n", "events"),
        statistics=_DIFFERENCE,
        protect=_measures,
    ),
    "compare/thresholds": Rule(
        "Each model's errors at Youden's threshold.",
        labels=(*_MODEL,),
        counts=CELLS,
        statistics={"threshold": 3}
        | with_intervals(**dict.fromkeys(_RATES, 2))
        | dict.fromkeys(_RATES, AS_IT_IS),
        protect=_thresholds,
    ),
    "compare/calibration": Rule(
        "Each model's observed against predicted risk, in deciles of which small ones are merged.",
        labels=(*_MODEL,),
        counts=("n", "events"),
        statistics={"risk": 3},
        derived={"observed": lambda table: table["events"] / table["n"]},
        protect=_calibration,
    ),
    "compare/choices": Rule(
        "The median of each setting that tuning chose for each model.",
        labels=(*_MODEL, "held_out_together", *_SETTINGS),
        prepare=_typical,
    ),
    "compare/sets": Rule(
        "The set of predictors that adds each variable.", labels=("predictors", "variable", "used")
    ),
}
