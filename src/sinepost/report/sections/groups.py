"""Whether the main model serves every group of patients alike."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from sinepost.report.blocks import Block, Cell, Columns, Figure, Section, Table
from sinepost.report.errors import COMPANION, capped_rate, rate_measure
from sinepost.report.measures import MEASURES, Measure, measure_columns
from sinepost.report.plots import interval_plot
from sinepost.report.sources import Sources
from sinepost.report.verdicts import TOLERABLE
from sinepost.report.wording import (
    capital,
    counts,
    estimates,
    level_name,
    listed,
    number,
    percent,
    stated,
)
from sinepost.stats.measures import NORMAL_QUANTILE
from sinepost.validation.pool import LARGE_CLUSTER

WORSE_C = 0.03

_MOST_ROWS = 40
_KEYS = ["group", "level"]
_MEASURES = ("c", "oe", "slope")


def section(sources: Sources) -> Section | None:
    if (groups := sources.get("evaluate/groups")) is None:
        return None
    shown = {name: MEASURES[name] for name in _MEASURES}
    rate = None
    if (errors := sources.get("evaluate/group_errors")) is not None:
        rate = capped_rate(sources)
        groups = groups.merge(errors, on=_KEYS, how="left", suffixes=("", "_errors"))
        shown |= {name: rate_measure(name, sources) for name in (rate, COMPANION[rate])}
    levels = list(map(level_name, groups["group"], groups["level"]))
    groups = groups.assign(group=groups["group"].replace(sources.account.labels), level=levels)
    figures: list[Block] = [
        _figure(groups, name, shown[name]) for name in (*_MEASURES, rate) if name
    ]
    methods = (
        f"Performance was measured again by {listed(groups['group'].unique(), 12)}, over all "
        "tested records, whether or not these were predictors. Patients with no value form a "
        "group of their own. Nothing was adjusted to make groups equal."
    )
    return Section(
        "groups",
        "By group of patients",
        [*figures, _table(groups, shown)],
        concerns=_concerns(groups, rate, sources),
        methods={"Fairness": methods},
    )


def _table(groups: pd.DataFrame, shown: dict[str, Measure]) -> Table:
    rows = _under_headings(groups)
    is_level = list(rows["level"].notna())
    values: Columns = {"Records": counts(rows["n"]), "Events": counts(rows["events"])}
    values |= measure_columns(rows, _MEASURES)
    values |= {
        m.label: estimates(rows, name, 1, shares=True) for name, m in shown.items() if m.share
    }
    columns: Columns = {
        "Group": [Cell(label, indent=is_level[at]) for at, label in enumerate(_labels(rows))]
    }
    for heading, column in values.items():
        columns[heading] = [cell if is_level[at] else "" for at, cell in enumerate(column)]
    caption = "Performance in each group, with 95% confidence intervals"
    return Table("by-group", caption, columns, folded=True)


def _under_headings(groups: pd.DataFrame) -> pd.DataFrame:
    """Put a row with no level above each group's levels."""
    parts = [
        part
        for name, levels in groups.groupby("group", sort=False)
        for part in (pd.DataFrame({"group": [name]}), levels)
    ]
    return pd.concat(parts, ignore_index=True)


def _labels(rows: pd.DataFrame) -> list[str]:
    return list(rows["level"].fillna(rows["group"].map(capital)))


def _figure(groups: pd.DataFrame, name: str, measure: Measure) -> Figure:
    values = [name, f"{name}_lower", f"{name}_upper"]
    largest = groups["n"].rank(method="first", ascending=False, na_option="bottom") <= _MOST_ROWS
    drawn = groups[largest].reindex(columns=[*_KEYS, *values])
    rows = _under_headings(drawn)
    legend = f"{capital(measure.meaning)}. Lines are 95% confidence intervals."
    if name == "c":
        legend += " C is lower within the bands of a strong predictor, so compare like with like."
    if not largest.all():
        legend += f" Only the {_MOST_ROWS} largest groups are drawn."
    titles = np.flatnonzero(rows["level"].isna()).tolist()
    return Figure(
        f"groups-{name.replace('_', '-')}",
        f"{measure.label} by group",
        legend,
        lambda: interval_plot(_labels(rows), rows[values], measure, titles),
        drawn,
    )


def _concerns(groups: pd.DataFrame, rate: str | None, sources: Sources) -> list[str]:
    """Name the differences that are outside a 95% interval and large enough to matter.

    Among many groups one often is, so say which would not survive Bonferroni's correction.
    """

    def of_the_rest(values: pd.Series) -> pd.Series:
        return values.groupby(groups["group"]).transform("sum") - values

    weight, margin = groups["events"].where(groups["c"].notna()), groups["c_upper"] - groups["c"]
    rest = of_the_rest(weight * groups["c"]) / of_the_rest(weight)
    chance = (margin**2 + of_the_rest((weight * margin) ** 2) / of_the_rest(weight) ** 2) ** 0.5
    is_large = groups["events"].clip(upper=groups["n"] - groups["events"]) >= LARGE_CLUSTER
    names = groups["group"] + " “" + groups["level"] + "”"

    corrected = NormalDist().inv_cdf(1 - 0.025 / len(groups)) / NORMAL_QUANTILE
    doubt = f", which may be chance among {len(groups):,} groups"

    def named(rows: pd.Series, figures: pd.Series, margins: pd.Series | None = None) -> str:
        """`margins` is the size of each difference, in half-widths of its interval."""
        if margins is not None:
            figures = figures.mask(margins < corrected, figures + doubt)
        return listed((names + " (" + figures + ")")[rows], 5)

    c = groups["c"].map(lambda v: f"C {number(v, 2)}") + rest.map(
        lambda v: f" against {number(v, 2)} in the rest"
    )
    oe = groups["oe"].map(lambda v: f"O:E {number(v, 2)}")
    ratio, lower, upper = (groups[f"oe{end}"] for end in ("", "_lower", "_upper"))
    found = {
        "The model tells patients apart less well in some groups": named(
            is_large & (rest - groups["c"] > chance.clip(lower=WORSE_C)),
            c,
            (rest - groups["c"]) / chance,
        ),
        "Risks are too high in some groups": named(
            (upper < 1) & (ratio < TOLERABLE[0]), oe, (1 - ratio) / (upper - ratio)
        ),
        "Risks are too low in some groups": named(
            (lower > 1) & (ratio > TOLERABLE[1]),
            oe,
            np.log(ratio.clip(lower=1)) / np.log(ratio / lower.where(lower > 1)),
        ),
    }
    if rate and (cap := sources.account.decision.cap):
        over = named(groups[f"{rate}_lower"] > cap, groups[rate].map(percent))
        found[f"The cap of {stated(cap)} is exceeded in some groups"] = over
    return [f"{finding}: {where}." for finding, where in found.items() if where]
