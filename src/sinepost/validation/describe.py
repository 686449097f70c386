"""Who is in the cohort: by outcome, by hospital, and what was not recorded."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sinepost.readers.items import JOINER
from sinepost.stats.sample import Floats, Integers, Runs, divide
from sinepost.validation.evaluate import number_clusters
from sinepost.validation.grouping import Grouping, as_levels, unknown_label

OTHERS = "(others)"
SUMMARIES = ("mean", "sd", "q1", "median", "q3")
SIDES = ("", "_events", "_non_events")
QUARTILES = ("q1", "median", "q3")

_PREDICTORS_BY_CLUSTER = 20
_LEVELS_BY_CLUSTER = 10
_RECORDS_AT_EACH_END = 25
_RISKS = ("varied", "dominance")
_NAMES = ("variable", "group", "kind", "level")


@dataclass(frozen=True)
class _Characteristic:
    """A variable whose `cells`, each a kind and a level, hold every patient once."""

    variable: str
    group: str | None
    cells: list[tuple[str, str | None]]
    """The last is for blanks."""
    cell: Integers
    numbers: Floats | None
    lists: pd.Series | None

    @property
    def is_banded(self) -> bool:
        return self.numbers is not None and self.cells[0][0] != "number"


def describe_cohort(
    rows: pd.DataFrame,
    predictors: pd.DataFrame,
    groups: list[Grouping],
    event_only: Collection[str] = (),
) -> dict[str, pd.DataFrame]:
    """Describe the groups and predictors. A blank in one that is `event_only` is not a gap."""
    names, cluster = number_clusters(rows)
    is_event = rows["outcome"].to_numpy() == 1
    sizes, events = np.bincount(cluster), np.bincount(cluster[is_event], minlength=names.size)
    grouped = {group.variable: group for group in groups}
    ungrouped = sorted(set(predictors) - set(grouped), key=str.casefold)
    blanks = predictors[ungrouped].isna().sum()
    most_complete = blanks.sort_values(kind="stable").index[:_PREDICTORS_BY_CLUSTER]
    by_outcome: list[dict[str, Any]] = []
    by_cluster, follow_cluster, missing = [], [], {}
    for variable in [*grouped, *ungrouped]:
        one = _characteristic(
            variable, predictors.get(variable), grouped.get(variable), variable in event_only
        )
        by_outcome += _by_outcome(one, is_event)
        if _follows_cluster(one, cluster):
            follow_cluster.append(variable)
        if variable not in event_only:
            is_blank = one.cell == len(one.cells) - 1
            missing[variable] = np.bincount(cluster[is_blank], minlength=names.size)
        if one.group or variable in most_complete:
            by_cluster.append(_by_cluster(one, names, cluster))
    summaries = [f"{summary}{side}" for side in SIDES for summary in (*SUMMARIES, *_RISKS)]
    characteristics = _table(by_outcome, _NAMES, ["n", "events", "non_events"], summaries)
    characteristics["follows_cluster"] = characteristics["variable"].isin(follow_cluster)
    total = pd.Series({"n": len(rows), "events": is_event.sum(), "non_events": (~is_event).sum()})
    no_rows = _table([], ["cluster", *_NAMES], ["n"], ["share", "varied", *QUARTILES])
    return {
        "clusters": pd.DataFrame(
            {"cluster": names, "n": sizes, "events": events, "share": events / sizes}
        ),
        "dates": _dates(rows["time"]),
        "characteristics": with_shares(characteristics, total),
        "by_cluster": pd.concat([no_rows, *by_cluster], ignore_index=True).astype(no_rows.dtypes),
        "missingness": _missingness(missing, names, sizes),
    }


def with_shares(table: pd.DataFrame, total: pd.Series) -> pd.DataFrame:
    """Add each row's share of all patients, of the events and of the non-events."""
    columns = zip(SIDES, ("n", "events", "non_events"), strict=True)
    return table.assign(
        **{f"share{side}": divide(table[c], float(total[c])) for side, c in columns}
    )


def _characteristic(
    variable: str, column: pd.Series | None, group: Grouping | None, event_only: bool
) -> _Characteristic:
    numbers = lists = None
    levels = group.levels if group else None
    if column is not None:
        if column.dtype == "str":
            lists = column
        elif column.dtype.kind == "f" and _has_three_values(column.to_numpy()):
            numbers = column.to_numpy()
        elif levels is None:
            levels = as_levels(column)
    cells: list[tuple[str, str | None]]
    if levels is None:
        assert column is not None
        cells = [("number", None) if lists is None else ("level", "any")]
        cell = column.isna().to_numpy(np.intp)
    else:
        cells = [("level", level) for level in levels.cat.categories]
        codes = levels.cat.codes.to_numpy(np.intp)
        cell = np.where(codes < 0, len(cells), codes)
    blank = unknown_label(group.levels) if group else "none" if event_only else "missing"
    name = group.name if group else None
    return _Characteristic(variable, name, [*cells, ("missing", blank)], cell, numbers, lists)


def _follows_cluster(one: _Characteristic, cluster: Integers) -> bool:
    """Whether the levels group the clusters, as regions do, or divide them, as wards do."""

    def decides(first: Integers, second: Integers) -> bool:
        implied = np.zeros(first.max(initial=0) + 1, dtype=second.dtype)
        implied[first] = second
        return np.array_equal(implied[first], second) and bool((second != second[:1]).any())

    known = one.cell < len(one.cells) - 1
    return decides(cluster, one.cell) or decides(one.cell[known], cluster[known])


def _has_three_values(numbers: Floats) -> bool:
    """With two, a mean is a count in disguise, so the values are shown as levels."""
    return bool(((numbers > np.fmin.reduce(numbers)) & (numbers < np.fmax.reduce(numbers))).any())


def _by_outcome(one: _Characteristic, is_event: np.ndarray) -> Iterator[dict[str, Any]]:
    def row(kind: str, level: str | None, events: int, non_events: int) -> dict[str, Any]:
        names = dict(zip(_NAMES, (one.variable, one.group, kind, level), strict=True))
        return names | {"n": events + non_events, "events": events, "non_events": non_events}

    if one.numbers is not None:
        known = ~np.isnan(one.numbers)
        sides = [one.numbers[rows] for rows in (known, known & is_event, known & ~is_event)]
        summaries = [_summarise(values) for values in sides]
        yield row("number", None, sides[1].size, sides[2].size) | {
            f"{name}{side}": value
            for side, summary in zip(SIDES, summaries, strict=True)
            for name, value in summary.items()
        }
    counts = np.bincount(2 * one.cell + ~is_event, minlength=2 * len(one.cells)).reshape(-1, 2)
    for (kind, level), count in zip(one.cells, counts.tolist(), strict=True):
        if kind != "number":
            yield row(kind, level, *count)
    if one.lists is not None:
        items = pd.DataFrame({"item": one.lists.str.split(JOINER), "event": is_event})
        tally = items.explode("item").groupby("item")["event"].agg(["sum", "size"])
        for item, events, n in tally.itertuples():
            yield row("item", item, events, n - events)


def _summarise(values: Floats) -> dict[str, float]:
    """A release needs `varied`, the count of values other than the commonest, and `dominance`,
    the share of the variance that is due to the furthest one."""
    if not values.size:
        return {"varied": 0}
    values = np.sort(values)
    squares = (values - values.mean()) ** 2
    from_order = _order_statistics(values, Runs(np.array([values.size])))
    return {
        "dominance": float(divide(squares.max(), squares.sum())),
        "mean": values.mean(),
        "sd": values.std(ddof=1) if values.size > 1 else np.nan,
        **{name: value.item() for name, value in from_order.items()},
    }


def _order_statistics(values: Floats, runs: Runs) -> dict[str, Floats]:
    """Return `varied` and the quartiles of each run, within which the values must be sorted."""
    ties = runs.split_at_changes(values)
    commonest = np.maximum.reduceat(ties.sizes, runs.group(ties).starts)
    places = np.outer([0.25, 0.5, 0.75], runs.sizes - 1)
    below, above = (values[runs.starts + end(places).astype(int)] for end in (np.floor, np.ceil))
    quartiles = zip(QUARTILES, below + (above - below) * (places % 1), strict=True)
    return {"varied": (runs.sizes - commonest).astype(np.float64), **dict(quartiles)}


def _by_cluster(one: _Characteristic, names: pd.Index, cluster: Integers) -> pd.DataFrame:
    cells, cell = one.cells, one.cell
    if len(cells) > _LEVELS_BY_CLUSTER + 2 and not one.group:
        sizes = np.bincount(cell, minlength=len(cells))[:-1]
        common = np.sort(np.argsort(-sizes, kind="stable")[:_LEVELS_BY_CLUSTER])
        place = np.full(len(cells), common.size)
        place[common], place[-1] = np.arange(common.size), common.size + 1
        cells, cell = [*(cells[at] for at in common), ("level", OTHERS), cells[-1]], place[cell]
    n = np.bincount(cluster * len(cells) + cell, minlength=names.size * len(cells))
    n = n.reshape(names.size, -1)
    sizes = n.sum(axis=1)
    if one.is_banded:
        cells, n = [("number", None), *cells], np.column_stack([sizes - n[:, -1], n])
    kinds, levels = zip(*cells, strict=True)
    table = pd.DataFrame(
        {
            "cluster": names.repeat(len(cells)),
            "variable": one.variable,
            "group": one.group,
            "kind": kinds * names.size,
            "level": levels * names.size,
            "n": n.ravel(),
            "share": (n / sizes[:, None]).ravel(),
        }
    )
    if one.numbers is None:
        return table
    known = ~np.isnan(one.numbers)
    values, counts = one.numbers[known], np.bincount(cluster[known], minlength=names.size)
    runs, rows = Runs(counts[counts > 0]), table.index[:: len(cells)]
    values = values[cluster[known].argsort(kind="stable")]
    runs.sort(values)
    summaries = pd.DataFrame(_order_statistics(values, runs), rows[counts > 0]).reindex(rows)
    return table.join(summaries.fillna({"varied": 0}))


def _missingness(missing: dict[str, Integers], names: pd.Index, sizes: Integers) -> pd.DataFrame:
    counts, n = np.array(list(missing.values()), np.int64).ravel(), np.tile(sizes, len(missing))
    return pd.DataFrame(
        {
            "cluster": names[np.tile(np.arange(names.size), len(missing))],
            "variable": pd.Index(list(missing), dtype="str").repeat(names.size),
            "n": n,
            "missing": counts,
            "share": counts / n,
            "never_recorded": counts == n,
        }
    )


def _dates(times: pd.Series) -> pd.DataFrame:
    """The months pass over the outermost records, so that neither is one patient's."""
    days = np.sort(times.dropna().dt.tz_localize(None).to_numpy("datetime64[D]")).astype(str)
    inner = days[_RECORDS_AT_EACH_END - 1 : 1 - _RECORDS_AT_EACH_END]
    months = [inner[0][:7], inner[-1][:7]] if inner.size else [None, None]
    found = [[days[0], days[-1], *months]] if days.size else []
    return pd.DataFrame(found, columns=["first", "last", "first_month", "last_month"], dtype="str")


def _table(
    rows: list[dict[str, Any]], words: Collection[str], counts: list[str], numbers: list[str]
) -> pd.DataFrame:
    types = dict.fromkeys(words, "str") | dict.fromkeys(counts, "int64")
    types |= dict.fromkeys(numbers, "float64")
    return pd.DataFrame(rows, columns=list(types)).astype(types)
