"""Held-out risks from every learner on every set of predictors, and from existing scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sinepost.analyses.compare.populations import Population
from sinepost.errors import InputError
from sinepost.models.learners.interface import Inputs, Learner
from sinepost.records.adjustments import Adjustments
from sinepost.records.ranges import within_ranges
from sinepost.stats.sample import Floats, Mask
from sinepost.stats.thresholds import midway, youden_threshold
from sinepost.study.compare import Score
from sinepost.study.folds import Folds
from sinepost.validation.developing import Developer
from sinepost.validation.encoded import encode_cohort
from sinepost.validation.folds import Search, plan_searches, rows_left_by, rows_of
from sinepost.validation.workers import Workers

SCORE = "score"
"""Stands in for the learner of an existing score, whose column stands in for its predictors."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of the comparison. The arrays are row for row with the cohort."""

    learner: str
    title: str
    predictors: str
    risk: Floats
    """NaN for a row that is never held out, or has no score. Higher is always likelier."""
    threshold: Floats
    """The one that was chosen without this row."""
    sign: int = 1
    """Turns those two back to a score's own direction."""
    choices: dict[str, dict[str, Any]] = field(default_factory=dict)
    """How each hold-out's model was made."""
    method: str | None = None


class HoldOuts:
    """One population's folds, which every entry shares."""

    def __init__(self, population: Population, folds: Folds, seed: int) -> None:
        self.population, self._folds = population, folds
        self.cohort = encode_cohort(
            population.rows, population.predictors, population.variables, seed, folds
        )
        self.searches = plan_searches(self.cohort, folds)[:-1]
        self.together = folds.groups_hold_outs(len(self.cohort.clusters))
        """Whether a search's hospitals are held out at once, as many models make refits dear."""

    def models(
        self, learners: Mapping[str, Learner], sets: Mapping[str, set[str]], workers: Workers
    ) -> list[tuple[Entry, Developer]]:
        """Return a blank entry for each model, with what `hold_out` needs to fill it."""
        cohort, blank = self.cohort, self._blank
        everything = Inputs(cohort.variables, self.population.predictors, cohort.matrix)
        inputs = {name: everything.only(members) for name, members in sets.items()}
        if empty := [name for name, own in inputs.items() if not own.variables]:
            raise InputError(f"No predictor of the set {empty[0]!r} is ever recorded.")
        return [
            (
                Entry(name, learner.title, predictors, blank(), blank(), method=learner.method),
                Developer(cohort, inputs[predictors], learner, workers),
            )
            for name, learner in learners.items()
            for predictors in sets
        ]

    def hold_out(self, entry: Entry, developer: Developer, search: Search) -> None:
        """Tune within a search, and fill in the entry for the hospitals that it leaves out."""
        choice = developer.choose(search)
        for names, held_out, training in self._hold_outs(search):
            entry.risk[held_out], facts = developer.risks(choice.setting, training, held_out)
            entry.threshold[held_out] = choice.threshold
            made = {
                "training_rows": int(training.sum()),
                "held_out_together": len(names),
                "inner_log_loss": choice.inner_log_loss,
                "threshold": choice.threshold,
            }
            entry.choices.update(dict.fromkeys(names, made | choice.setting | facts))

    def score(self, score: Score) -> Entry:
        """Nothing is fitted, but its threshold too is chosen on the training rows."""
        sign = 1 if score.direction == "higher" else -1
        given = self.population.scores[[score.column]]
        # An impossible value is counted with the blanks.
        possible = within_ranges(given, self.population.possible, Adjustments("compare"))
        values = sign * possible[score.column].to_numpy(float, na_value=np.nan)
        risk, threshold = np.where(self.cohort.cluster < 0, np.nan, values), self._blank()
        if np.isnan(risk).all():
            raise InputError(f"compare.scores: {score.column} is blank in every held-out row.")
        for search in self.searches:
            for _, held_out, training in self._hold_outs(search):
                rows = training & ~np.isnan(values)
                youden = youden_threshold(self.cohort.outcome[rows], values[rows])
                threshold[held_out] = midway(youden, values[rows])
        return Entry(SCORE, "Existing score", score.column, risk, threshold, sign)

    def _hold_outs(self, search: Search) -> list[tuple[Sequence[str], Mask, Mask]]:
        """Return the names, the rows and the training rows of each of a search's refits."""
        groups = [search.held_out] if self.together else [(name,) for name in search.held_out]
        rows = [np.any([rows_of(self.cohort, name) for name in names], axis=0) for names in groups]
        return [
            (names, held_out, rows_left_by(self.cohort, held_out, self._folds))
            for names, held_out in zip(groups, rows, strict=True)
        ]

    def _blank(self) -> Floats:
        return np.full(len(self.cohort.outcome), np.nan)


def choices_table(entries: Sequence[Entry], clusters: Sequence[str]) -> pd.DataFrame:
    """Return a row for each model and hospital. A column is blank where it does not apply."""
    return pd.DataFrame(
        {"learner": entry.learner, "predictors": entry.predictors, "held_out": name}
        | entry.choices[name]
        for entry in entries
        if entry.choices
        for name in clusters
    )
