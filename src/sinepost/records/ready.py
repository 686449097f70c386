"""A cohort from one table, which has its outcome or is linked to records that do."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sinepost.errors import InputError
from sinepost.readers.labels import category_label, folded
from sinepost.readers.table import Kind, Table, open_table
from sinepost.records.adjustments import Adjustments
from sinepost.records.cohort import Cohort, assemble_cohort
from sinepost.records.flow import Flow
from sinepost.records.follow_up import Followed, follow_up
from sinepost.records.hospitals import one_spelling
from sinepost.records.ranges import Ranges
from sinepost.study.cohort import CohortColumns, Criterion, ReadyCohort
from sinepost.study.predictors import Predictors

ONLY_HOSPITAL = "ALL"
ROLE_KINDS: dict[str, Kind] = {
    "outcome": "flag",
    "cluster": "text",
    "patient": "code",
    "time": "datetime",
    "key": "text",
}


class Ready(NamedTuple):
    cohort: Cohort
    followed: Followed | None
    """What the linked records showed, if the outcome came from them."""
    unknown: pd.DataFrame
    """The `cluster` and `time` of eligible rows whose outcome is unknown."""


def open_ready_cohort(source: ReadyCohort, predictors: Predictors) -> Table:
    known = [*_roles(source).values(), *predictors.names]
    return open_table(source, known)


def ready_cohort(
    table: Table, columns: CohortColumns, predictors: Predictors, possible: Ranges | None = None
) -> Cohort:
    return read_ready(table, columns, predictors, possible).cohort


def read_ready(
    table: Table, columns: CohortColumns, predictors: Predictors, possible: Ranges | None = None
) -> Ready:
    roles = _roles(columns)
    taken = {folded(column) for column in roles.values()}
    kinds = predictors.kinds(column for column in table.columns if folded(column) not in taken)
    _require_one_part_each(roles, list(kinds))
    role_kinds = ROLE_KINDS.copy()
    if columns.outcome_over is not None:
        role_kinds["outcome"] = "number"
    read = {column: role_kinds[role] for role, column in roles.items()} | kinds
    for criterion in columns.include:
        if folded(criterion.column) not in map(folded, read):
            read[criterion.column] = _kind_tested(criterion)
    frame = table.read(read)
    in_hand = {(folded(name), kind): frame[name] for name, kind in read.items()}
    rows = pd.DataFrame({role: frame[column] for role, column in roles.items()})

    adjustments = Adjustments("cohort")
    if columns.cluster:
        rows["cluster"] = one_spelling(frame[columns.cluster], adjustments)
    else:
        rows["cluster"] = ONLY_HOSPITAL

    flow = Flow("cohort", len(rows), start="Rows read")
    for criterion in columns.include:
        name, kind = criterion.column, _kind_tested(criterion)
        column = in_hand.get((folded(name), kind))
        _apply(criterion, table.read({name: kind})[name] if column is None else column, flow)
    flow.exclude("No hospital", rows["cluster"].isna())
    eligible, followed = flow.kept, None
    if columns.follow_up and eligible.any():
        followed = follow_up(rows[eligible], columns.follow_up)
        rows["outcome"] = pd.Series(followed.happened, rows.index[eligible], dtype=float)
        for reason, unknown in followed.unknown.items():
            flow.exclude(reason, rows.index.isin(rows.index[eligible][unknown]))
    elif columns.outcome:
        flow.exclude("Outcome unknown", rows["outcome"].isna())
        if columns.outcome_over is not None:
            rows["outcome"] = rows["outcome"] > columns.outcome_over
    if columns.key:
        _require_unique(rows["key"][flow.kept], columns.key, table)
    kept = rows.index[flow.kept]
    if not (kinds or columns.key):
        # A given model's inputs are read later, so only the other columns tell like rows apart.
        content = pd.util.hash_pandas_object(table.read_all_text(), index=False)
        kept = content[kept].sort_values().index
    cohort = assemble_cohort(
        rows.loc[kept], frame.loc[kept, list(kinds)], flow.table(), possible or {}, adjustments
    )
    return Ready(cohort, followed, rows.reindex(columns=["cluster", "time"])[eligible & ~flow.kept])


def _roles(columns: CohortColumns) -> dict[str, str]:
    return {role: column for role in ROLE_KINDS if (column := getattr(columns, role))}


def _require_one_part_each(roles: dict[str, str], predictors: list[str]) -> None:
    parts = [(f"the {role}", column) for role, column in roles.items()]
    parts += [("a predictor", column) for column in predictors]
    first_part: dict[str, str] = {}
    problems = []
    for part, column in parts:
        if folded(column) in first_part:
            problems.append(
                f"{column} is {first_part[folded(column)]}, so it cannot be {part} too."
            )
        first_part.setdefault(folded(column), part)
    if problems:
        raise InputError(*problems)


def _kind_tested(criterion: Criterion) -> Kind:
    return "number" if criterion.values is None else "category"


def _apply(criterion: Criterion, column: pd.Series, flow: Flow) -> None:
    name = criterion.column
    flow.exclude(f"{name} is blank", column.isna())
    if criterion.values is not None:
        allowed = [category_label(value, column.cat.categories) for value in criterion.values]
        flow.exclude(f"{name} is not {' or '.join(criterion.values)}", ~column.isin(allowed))
    if criterion.min is not None:
        flow.exclude(f"{name} is under {criterion.min:g}", column < criterion.min)
    if criterion.max is not None:
        flow.exclude(f"{name} is over {criterion.max:g}", column > criterion.max)


def _require_unique(keys: pd.Series, column: str, table: Table) -> None:
    faulty = keys.index[np.flatnonzero(keys.isna() | keys.duplicated())]
    if len(faulty):
        raise InputError(
            f"{table.locate(faulty[0])}: {column} is blank or repeats an earlier row's "
            f"({len(faulty):,} such rows). A key must name each row once; if this column names a "
            "person, give it as the patient."
        )
