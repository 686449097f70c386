"""The whole analysis: look for drift, update in each way, and compare them on later patients."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import expit

from sinepost.analyses.findings import Findings
from sinepost.analyses.update import comparison
from sinepost.analyses.update.batch import Batch
from sinepost.analyses.update.bookmark import Bookmark
from sinepost.analyses.update.drift import drift_tests
from sinepost.analyses.update.dynamic import Belief
from sinepost.analyses.update.episodes import Episodes, choose
from sinepost.analyses.update.inputs import Details, extended
from sinepost.analyses.update.optimism import bootstrap, coefficient_table, validation_table
from sinepost.analyses.update.static import FEWEST_OF_EACH_OUTCOME, can_fit
from sinepost.analyses.update.stream import Stream
from sinepost.analyses.update.tables import TABLES
from sinepost.errors import InputError
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Band, Bands
from sinepost.stats.design import one_thread
from sinepost.study.update import Update
from sinepost.validation.workers import Workers

_FOLLOW_UP_DAYS = 30
_BANDS = [0.05, 0.2]

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True, repr=False)
class Updated(Findings):
    """A table that the episodes were too few for has no rows."""

    model: ModelFile
    """That of the method named by `keep`."""
    models: dict[str, ModelFile]
    """Each method's, from all the episodes."""
    predictions: pd.DataFrame
    """The compared episodes' `time`, `cluster` and `outcome`, and each method's risk."""
    summary: pd.DataFrame
    """One row: the dates, the forgetting factor, and the outcomes that came too late."""
    flow: pd.DataFrame
    overall: pd.DataFrame
    """The unchanged model's performance. The next two have it by period and by hospital."""
    periods: pd.DataFrame
    clusters: pd.DataFrame
    drift: pd.DataFrame
    comparison: pd.DataFrame
    """Each method on the later episodes. The next four look closer at the same ones."""
    tracking: pd.DataFrame
    calibration: pd.DataFrame
    net_benefit: pd.DataFrame
    reclassification: pd.DataFrame
    validation: pd.DataFrame
    """Each static update's optimism."""
    coefficients: pd.DataFrame
    paths: pd.DataFrame
    """The coefficients in use each month."""


@one_thread()
def update_model(
    model: ModelFile,
    episodes: Episodes,
    settings: Update,
    details: Details,
    seed: int,
    workers: Workers,
) -> Updated:
    equation = extended(model, episodes.new_predictors, details)
    before, delay = Bookmark.of(equation), _delay_days(episodes, settings)
    design = equation.design(episodes.new_predictors.join(episodes.readings.predictors))
    scored = ~model.rules.judge(episodes.readings.status).refused
    chosen = choose(episodes, scored, design, before, settings)
    stream = Stream.in_order(episodes.rows[chosen.learnt], design[chosen.learnt], equation.own)
    belief = Belief.of(equation, before, settings.dynamic)
    summary: dict[str, Any] = {
        "model": equation.title,
        "taken_whole": equation.whole,
        "continued_from": before and str(before.last_time.date()),
        "delay_days": delay,
        "sample_size": belief.sample_size,
        "forgetting": belief.forgetting,
        "passed_over": chosen.passed_over,
        "too_late": chosen.too_late,
    }
    shown = ["key"] * episodes.has_key + ["time", "cluster", "outcome"]
    if before and not len(stream):
        summary["learnt_through"] = summary["continued_from"]
        tables = _shaped({"flow": chosen.flow}, summary)
        return Updated(model, {before.method: model}, stream.rows[shown], **tables)

    batch = Batch(equation, stream, belief, before, settings, delay)
    models = batch.models(Bookmark.after(before, stream, chosen.waiting, episodes.outcome))
    if settings.keep not in models:
        raise InputError(
            f"There is no {settings.keep} to keep. It needs {FEWEST_OF_EACH_OUTCOME} new events "
            "and as many non-events, and a refit needs terms of its own. Keep the dynamic model."
        )
    tables = {"flow": chosen.flow, **_unchanged(batch), **_coefficients(batch, seed, workers)}
    later, log_odds = batch.later, batch.later_log_odds()
    if log_odds:
        tables |= comparison.compare(later, log_odds, _bands(model, settings), settings)
    predictions = later.rows[shown].assign(**{name: expit(x) for name, x in log_odds.items()})
    summary |= {
        "first_day": str(stream.day[0]),
        "learnt_through": str(stream.day[-1]),
        "compare_from": str(batch.first_compared),
        "static_waited": batch.static_waited,
        "overlaps_development": not before and _overlaps_development(model, stream),
    }
    return Updated(models[settings.keep], models, predictions, **_shaped(tables, summary))


def _unchanged(batch: Batch) -> Tables:
    stream, settings = batch.stream, batch.settings
    log_odds = batch.courses["unchanged"].log_odds(stream)
    periods = comparison.periods_of(stream, settings.period)
    return {
        "overall": comparison.performance(stream, log_odds, "unchanged", "method"),
        "periods": comparison.performance(stream, log_odds, periods, "period"),
        "clusters": comparison.performance(
            stream, log_odds, stream.rows["cluster"].array, "cluster"
        ),
        "drift": drift_tests(stream, log_odds, settings.false_alarm_rate),
    }


def _coefficients(batch: Batch, seed: int, workers: Workers) -> Tables:
    stream, number = batch.stream, batch.settings.bootstraps
    labels = batch.equation.labels()
    resampled = bootstrap(stream, batch.methods, number, seed, workers) if can_fit(stream) else {}
    paths = {name: course.path(labels) for name, course in batch.courses.items()}
    return {
        "validation": validation_table(resampled),
        "coefficients": coefficient_table(
            batch.belief.coefficients, labels, batch.estimates, resampled
        ),
        "paths": comparison.by_method(paths),
    }


def _shaped(tables: Tables, summary: dict[str, Any]) -> Tables:
    made = tables | {"summary": pd.DataFrame([summary])}
    return {
        name: made.get(name, pd.DataFrame()).reindex(columns=columns)
        for name, columns in TABLES.items()
    }


def _delay_days(episodes: Episodes, settings: Update) -> int:
    linked = episodes.follow_up.days if episodes.follow_up else None
    given = settings.follow_up_days
    if linked is not None and given is not None and given < linked:
        raise InputError(
            f"update.follow_up_days is {given}, but the outcome takes {linked} days. Remove it."
        )
    days = next(days for days in (given, linked, _FOLLOW_UP_DAYS) if days is not None)
    return days + settings.coding_days


def _bands(model: ModelFile, settings: Update) -> Bands:
    if model.bands and not settings.bands:
        return model.bands
    edges = settings.bands or _BANDS
    lowest = Band(name=f"under {100 * edges[0]:g}%")
    return (lowest, *(Band(name=f"from {100 * edge:g}%", lower=edge) for edge in edges))


def _overlaps_development(model: ModelFile, stream: Stream) -> bool:
    period = model.provenance.get("period")
    if not (isinstance(period, list) and len(period) == 2):
        return False
    first, last = stream.day[[0, -1]].astype("datetime64[M]").astype(str)
    return bool(first <= str(period[1]) and str(period[0]) <= last)
