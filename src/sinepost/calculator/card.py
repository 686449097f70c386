"""A points score as a page to print. It has the calculator's labels, limits and red flags."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from sinepost.analyses.points.items import BLANKS, OTHER
from sinepost.calculator.facts import facts_about
from sinepost.calculator.form import plan_form
from sinepost.calculator.page import TEMPLATES
from sinepost.calculator.questions import Question
from sinepost.features.encoding import NONE_LEVEL
from sinepost.models.model_file import ModelFile
from sinepost.study.calculator import RISK, Calculator, neutral_sentence
from sinepost.study.variables import VariableDetails

_FEWEST_TESTED = 100


class Box(NamedTuple):
    heading: str
    lines: list[tuple[str, str]]


def render_card(
    model: ModelFile,
    lines: pd.DataFrame,
    scores: pd.DataFrame,
    bands: pd.DataFrame,
    settings: Calculator | None = None,
    details: Mapping[str, VariableDetails] | None = None,
) -> str:
    """`lines`, `scores` and `bands` are the analysis's tables of those names."""
    settings = settings or Calculator()
    form = plan_form(model, settings, details or {}, model.population)
    questions = [own for question in form for own in question.members or [question]]
    facts = facts_about(model, form, settings)
    optional = sum(not (entry.required or entry.blank_means_none) for entry in model.inputs)
    return TEMPLATES.get_template("card.html").render(
        title=settings.title if settings.title != Calculator().title else "Points score",
        population=facts.pop("For"),
        red_flags=facts.pop("Red flags") if settings.red_flags else "",
        advice=settings.red_flag_advice,
        required=[question.label for question in questions if question.required],
        # The limit is worth printing only if the answers that may be left out can pass it.
        max_missing=model.max_missing if optional > (model.max_missing or 0) else None,
        boxes=list(_boxes(questions, lines)),
        sentence=(settings.sentence or neutral_sentence()).replace(RISK, "shown under the total"),
        bands=_risks_by_band(scores, [band.lower for band in model.bands if band.lower]),
        observed={
            row.band: _percent(row.observed, [])
            for row in bands[bands["n"] >= _FEWEST_TESTED].itertuples()
        },
        facts=facts,
    )


def _boxes(questions: Sequence[Question], lines: pd.DataFrame) -> Iterator[Box]:
    for question in questions:
        words = {level.value: level.label for level in question.levels}
        # Bands and groups keep their order, and levels take the calculator's.
        place = {level: at for at, level in enumerate([*words, NONE_LEVEL, OTHER, *BLANKS])}
        own = lines[lines["variable"] == question.name]
        own = own.iloc[own["level"].map(place).fillna(-1).argsort(kind="stable")]
        if question.required:
            own = own[~own["level"].isin(BLANKS)]
        for value, item in own.groupby("value"):
            heading = f"{question.label}: {words.get(value, value)}" if value else question.label
            answers = [words.get(level, level) for level in item["level"]]
            points = [f"{x:+}".replace("-", "−") if x else "0" for x in item["points"]]
            unit = f" ({question.unit})" if question.unit else ""
            yield Box(heading + unit, list(zip(answers, points, strict=True)))


def _risks_by_band(scores: pd.DataFrame, edges: list[float]) -> list[Box]:
    """Totals whose risks print alike share a cell. The two ends are open."""
    lowest, highest = scores["score"].min(), scores["score"].max()
    boxes = []
    for band, own in scores.groupby("band", sort=False):
        cells = []
        for risk, run in groupby(own.itertuples(), lambda row: _percent(row.risk, edges)):
            totals = [row.score for row in run]
            first, last = (str(total).replace("-", "−") for total in (totals[0], totals[-1]))
            plain = risk[0].isdigit()
            if lowest in totals and highest in totals:
                cells.append(("Any", risk))
            elif lowest in totals:
                cells.append((f"{last} or less", f"{risk} or less" if plain else risk))
            elif highest in totals:
                cells.append((f"{first} or more", f"{risk} or more" if plain else risk))
            else:
                cells.append((first if first == last else f"{first} to {last}", risk))
        boxes.append(Box(band, cells))
    return boxes


def _percent(risk: float, edges: list[float]) -> str:
    """Never round to certainty, or into another band."""
    if not 0.01 <= risk <= 0.99:
        return "under 1%" if risk < 0.01 else "over 99%"
    if any((risk < edge) != (round(risk, 2) < edge) for edge in edges):
        return f"{math.floor(1000 * risk) / 10}%"
    return f"{risk:.0%}"
