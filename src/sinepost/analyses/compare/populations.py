"""The rows that one comparison is made on: the study's cohort, or a variation of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from sinepost.errors import InputError
from sinepost.features.encoding import Variable
from sinepost.features.missingness import screen_predictors
from sinepost.readers.labels import folded
from sinepost.readers.table import Table, table_of_frame
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.ranges import Ranges
from sinepost.records.ready import ready_cohort
from sinepost.study.cohort import CohortColumns, ReadyCohort
from sinepost.study.compare import Compare, Variation
from sinepost.study.missingness import Missingness
from sinepost.study.predictors import PredictorKind, Predictors


@dataclass(frozen=True, eq=False)
class Population:
    rows: pd.DataFrame
    predictors: pd.DataFrame
    variables: Sequence[Variable]
    """The predictors that are complete enough."""
    scores: pd.DataFrame
    """The existing scores, row for row."""
    possible: Ranges = field(default_factory=dict)
    flow: pd.DataFrame | None = None
    """For a variation, the count of every record that it leaves out."""


def score_kinds(settings: Compare) -> dict[str, PredictorKind]:
    return {score.column: "number" for score in settings.scores}


def vary(main: Population, further: FurtherColumns, change: Variation) -> Population:
    if isinstance(further.source, ReadyCohort):
        return vary_table(main, further.tables[0], further.source, further.declared, change)
    return vary_linked(main, further, change)


def vary_table(
    main: Population, table: Table, columns: CohortColumns, declared: Predictors, change: Variation
) -> Population:
    """Make the cohort again from a ready table, so that it may be wider than the main one."""
    lifted = set(map(folded, change.lift))
    _require_conditions(lifted, columns)
    include = [criterion for criterion in columns.include if folded(criterion.column) not in lifted]
    varied = columns.model_copy(update={"include": include + change.include})
    if change.outcome:
        plain = {"outcome": change.outcome, "outcome_over": None, "follow_up": None}
        varied = varied.model_copy(update=plain)
    # By name, since a pattern might now match the main outcome.
    kinds = declared.kinds(main.predictors)
    named = Predictors.of({name: kinds[name] for name in main.predictors})
    cohort = ready_cohort(table, varied, named, main.possible)
    scores = table.read(dict.fromkeys(main.scores, "number")).reindex(cohort.origin)
    return _like(main, cohort.rows, cohort.predictors, scores, cohort.flow)


def vary_linked(main: Population, further: FurtherColumns, change: Variation) -> Population:
    """Narrow a cohort that was made from extracts, by columns of the ambulance extract."""
    if change.lift:
        raise InputError("lift is for a ready cohort. Widen this one under eligibility.")
    kinds: dict[str, PredictorKind] = {
        criterion.column: "number" if criterion.values is None else "category"
        for criterion in change.include
    }
    outcome = change.outcome or "outcome of the study"
    if folded(outcome) in map(folded, main.predictors):
        raise InputError(f"{outcome} is a predictor, so it cannot be the outcome too.")
    frame = further.read(kinds | ({outcome: "category"} if change.outcome else {}))
    frame = frame.assign(**{"key of the study": main.rows["key"]})
    if not change.outcome:
        frame[outcome] = main.rows["outcome"]
    columns = CohortColumns(outcome=outcome, key="key of the study", include=change.include)
    chosen = ready_cohort(table_of_frame(frame, "the cohort"), columns, Predictors())
    rows, predictors, scores = (
        part.take(chosen.origin).reset_index(drop=True)
        for part in (main.rows, main.predictors, main.scores)
    )
    return _like(main, rows.assign(outcome=chosen.rows["outcome"]), predictors, scores, chosen.flow)


@contextmanager
def blaming(analysis: str | None) -> Iterator[None]:
    """Say which sensitivity analysis a problem belongs to, if any."""
    try:
        yield
    except InputError as error:
        prefix = "" if analysis is None else f"compare.sensitivity, {analysis!r}: "
        raise InputError(*(prefix + problem for problem in error.problems)) from None


def _require_conditions(lifted: set[str], columns: CohortColumns) -> None:
    if unknown := lifted - {folded(criterion.column) for criterion in columns.include}:
        raise InputError(
            f"cohort.include has no condition on {', '.join(sorted(unknown))} to lift."
        )


def _like(
    main: Population,
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    scores: pd.DataFrame,
    flow: pd.DataFrame,
) -> Population:
    """Keep the main analysis's predictors, however complete they are here."""
    names = [variable.name for variable in main.variables]
    event_only = [variable.name for variable in main.variables if variable.blank_means_none]
    settings = Missingness(max_missing_share=1, blank_means_none=event_only)
    variables, _ = screen_predictors(predictors[names], settings)
    return Population(rows, predictors, variables, scores, main.possible, flow)
