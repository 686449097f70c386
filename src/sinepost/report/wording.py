"""Numbers as the report prints them. Every function takes a blank."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from sinepost.report.blocks import Cell

BLANK = "–"
HIDDEN = "*"
"""Stands for a blank count: only disclosure control leaves one."""

_BEYOND_MEANING = 1e4


def number(value: float, digits: int) -> str:
    """Format with a true minus sign."""
    if pd.isna(value):
        return BLANK
    if abs(value) > _BEYOND_MEANING:
        return f"{'over ' if value > 0 else 'under −'}{_BEYOND_MEANING:,.0f}"
    return f"{value:z,.{digits}f}".replace("-", "−")


def significant(value: float, figures: int = 3) -> str:
    """Format a value of unknown size. Whole digits are never rounded away."""
    if pd.isna(value):
        return BLANK
    shown = f"{value:,.0f}" if abs(value) >= 10 ** (figures - 1) else f"{value:z.{figures}g}"
    return shown.replace("-", "−")


def whole(count: float) -> str:
    return HIDDEN if pd.isna(count) else f"{count:,.0f}"


def percent(share: float, digits: int = 1) -> str:
    return BLANK if pd.isna(share) else f"{number(100 * share, digits)}%"


def stated(share: float | None) -> str:
    """Format a share that was chosen, not measured, with no more digits than it has."""
    return BLANK if share is None else f"{100 * share:.3g}%"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def text(value: object) -> str:
    return "" if pd.isna(value) else str(value)


def span(lower: float, upper: float, digits: int, *, shares: bool = False) -> str:
    """Format an interval, or give nothing if there is none. `shares` become percentages."""
    if pd.isna(lower) or pd.isna(upper):
        return ""
    show = percent if shares else number
    return f"{show(lower, digits)} to {show(upper, digits)}"


def with_interval(
    value: float, lower: float, upper: float, digits: int, *, shares: bool = False
) -> str:
    """For a sentence: "0.81 (95% CI 0.79 to 0.83)"."""
    interval = span(lower, upper, digits, shares=shares)
    return (percent if shares else number)(value, digits) + (interval and f" (95% CI {interval})")


def pooled_interval(row: pd.Series, digits: int, *, shares: bool = False) -> str:
    """As `with_interval`, for a row like `pool/pooled`'s."""
    return with_interval(row["estimate"], row["lower"], row["upper"], digits, shares=shares)


def prediction(row: pd.Series, digits: int, *, shares: bool = False) -> str:
    """Format such a row's prediction interval, or give nothing if there is none."""
    return span(row["pi_lower"], row["pi_upper"], digits, shares=shares)


def digits_held(values: pd.DataFrame, digits: int) -> int:
    """Return `digits`, or one fewer if a release has rounded that one away."""
    known = values.to_numpy(float, na_value=np.nan)
    known = known[np.isfinite(known) & (known % 1 != 0)]
    rounded = known.size > 2 and np.allclose(known, known.round(digits - 1), 0, 1e-9)
    return digits - 1 if rounded else digits


def estimates(table: pd.DataFrame, column: str, digits: int, *, shares: bool = False) -> list[Cell]:
    """For a table: each value above its interval, if there is one.

    That is in `<column>_lower` and `<column>_upper`, or for `estimate` in `lower` and `upper`.
    """
    prefix = "" if column == "estimate" else f"{column}_"
    values = table.reindex(columns=[column, f"{prefix}lower", f"{prefix}upper"])
    show = percent if shares else number
    digits = digits_held(values * (100 if shares else 1), digits)
    return [
        Cell(show(value, digits), span(lower, upper, digits, shares=shares))
        for value, lower, upper in values.itertuples(index=False)
    ]


def numbers(values: Iterable[float], digits: int) -> list[str]:
    return [number(value, digits) for value in values]


def counts(values: Iterable[float]) -> list[str]:
    return [whole(value) for value in values]


def percents(values: Iterable[float], digits: int = 1) -> list[str]:
    return [percent(value, digits) for value in values]


def texts(values: Iterable[object]) -> list[str]:
    return [text(value) for value in values]


def counted(count: float, noun: str) -> str:
    return f"{whole(count)} {noun}{'' if whole(count) == '1' else 's'}"


def listed(items: Iterable[str], most: int = 6) -> str:
    """Join as "a, b and c", giving only the number of those beyond `most`."""
    named = list(items)
    if len(named) > most:
        named[most - 1 :] = [f"{len(named) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def level_name(group: object, level: str) -> str:
    """Levels are read in lower case, which does not suit an ethnic group."""
    return level.title() if group == "ethnicity" else level


def that_apply(sentences: Mapping[str, object]) -> list[str]:
    return [sentence for sentence, applies in sentences.items() if applies]
