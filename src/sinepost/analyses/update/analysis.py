"""The whole analysis: look for drift, update in each way, and compare them on later patients."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from sinepost.analyses.update import comparison
from sinepost.analyses.update.drift import drift_tests
from sinepost.analyses.update.dynamic import Belief
from sinepost.analyses.update.episodes import Episodes, choose
from sinepost.analyses.update.equation import Equation
from sinepost.analyses.update.inputs import Details, extended
from sinepost.analyses.update.optimism import bootstrap, coefficient_table, validation_table
from sinepost.analyses.update.prequential import Course, dynamic_course, static_course
from sinepost.analyses.update.progress import Progress
from sinepost.analyses.update.schedule import default_comparison_day
from sinepost.analyses.update.static import FEWEST_OF_EACH_OUTCOME, can_fit, static_methods
from sinepost.analyses.update.stream import Stream
from sinepost.analyses.update.tables import TABLES
from sinepost.errors import InputError
from sinepost.models.model_file import ModelFile
from sinepost.models.sums import Band, Bands
from sinepost.stats.design import one_thread
from sinepost.study.update import Update

_FOLLOW_UP_DAYS = 30
_BANDS = [0.05, 0.2]


@dataclass(frozen=True)
class Updated:
    """What updating found. A table that the episodes were too few for has no rows."""

    model: ModelFile
    """That of the method named by `keep`."""
    models: dict[str, ModelFile]
    """Each method's, from all the episodes."""
    predictions: pd.DataFrame
    """The compared episodes' `time`, `cluster` and `outcome`, and each method's risk."""
    tables: dict[str, pd.DataFrame]
    """The aggregate tables by name, as a study writes them."""

    @property
    def comparison(self) -> pd.DataFrame:
        return self.tables["comparison"]

    @property
    def drift(self) -> pd.DataFrame:
        return self.tables["drift"]


@one_thread()
def update_model(
    model: ModelFile, episodes: Episodes, settings: Update, details: Details, seed: int
) -> Updated:
    equation = extended(model, episodes.new_predictors, details)
    before = Progress.of(equation)
    design = equation.design(episodes.new_predictors.join(episodes.readings.predictors))
    scored = ~model.rules.judge(episodes.readings.status).refused
    chosen = choose(episodes, scored, design, before, settings)
    stream = Stream.in_order(episodes.rows[chosen.learnt], design[chosen.learnt], equation.own)
    belief, delay = Belief.of(equation, before, settings.dynamic), _delay(episodes, settings)
    summary: dict[str, Any] = {
        "model": equation.model.title or equation.model.name,
        "taken_whole": equation.whole,
        "continued_from": before and str(before.last_time.date()),
        "delay_days": delay,
        "sample_size": belief.sample_size,
        "forgetting": belief.forgetting,
    }
    tables = {"flow": chosen.flow}
    if before and not len(stream):
        summary["learnt_through"] = summary["continued_from"]
        return _finish(model, {before.method: model}, pd.DataFrame(), tables, summary)

    after = _progress(stream, chosen.waiting, before, episodes.outcome)
    first = _comparison_day(stream, before, settings, delay)
    later = stream[int(stream.day.searchsorted(first)) :]
    methods = static_methods(equation, stream.design, settings.extend.prior_sd)
    old = equation.coefficients[None, : equation.own]
    courses = {"unchanged": Course(stream.day[:1], old, np.zeros_like(old))}
    if len(later):
        for name, method in methods.items():
            courses[name] = static_course(method, stream, first, settings.schedule, delay)
    started = np.datetime64(after.first_time, "D")
    courses["dynamic"], *posterior = dynamic_course(
        belief, stream, started, settings.schedule, delay
    )

    estimates = {
        name: method.estimate(stream) for name, method in methods.items() if can_fit(stream)
    }
    estimates["dynamic"] = (posterior[0], posterior[1])
    models = {
        name: _model(equation, name, *estimate, after, belief)
        for name, estimate in estimates.items()
    }
    if settings.keep not in models:
        raise InputError(
            f"There is no {settings.keep} to keep. It needs {FEWEST_OF_EACH_OUTCOME} new events and "
            "as many non-events, and a refit needs terms of its own. Set update.keep to dynamic."
        )

    labels, as_it_was = equation.labels(), courses["unchanged"].log_odds(stream)
    periods = comparison.periods_of(stream, settings.period)
    tables |= {
        "overall": comparison.performance(stream, as_it_was, "unchanged", "method"),
        "periods": comparison.performance(stream, as_it_was, periods, "period"),
        "sites": comparison.performance(stream, as_it_was, stream.rows["cluster"].array, "cluster"),
        "drift": drift_tests(stream, as_it_was, settings.false_alarm_rate),
        "paths": comparison.by_method({name: each.path(labels) for name, each in courses.items()}),
    }
    resampled = bootstrap(stream, methods, settings.bootstraps, seed) if can_fit(stream) else {}
    tables["validation"] = validation_table(resampled)
    tables["coefficients"] = coefficient_table(equation, estimates, resampled)
    predictions = later.rows[["key"] * episodes.has_key + ["time", "cluster", "outcome"]]
    if len(later):
        log_odds = {name: course.log_odds(later) for name, course in courses.items()}
        bands = _bands(equation.model, settings)
        tables |= comparison.compare(later, log_odds, bands, settings)
        predictions = predictions.assign(**{name: expit(each) for name, each in log_odds.items()})
    summary |= {
        "first_day": str(stream.day[0]),
        "learnt_through": str(stream.day[-1]),
        "compare_from": str(first),
        "static_waited": not can_fit(stream[: int(stream.known_by(np.array([first]), delay)[0])]),
        "overlaps_development": not before and _overlaps_development(equation.model, stream),
    }
    return _finish(models[settings.keep], models, predictions, tables, summary)


def _finish(
    model: ModelFile,
    models: dict[str, ModelFile],
    predictions: pd.DataFrame,
    tables: dict[str, pd.DataFrame],
    summary: dict[str, Any],
) -> Updated:
    made = tables | {"summary": pd.DataFrame([summary])}
    shaped = {
        name: made.get(name, pd.DataFrame()).reindex(columns=columns)
        for name, columns in TABLES.items()
    }
    return Updated(model, models, predictions, shaped)


def _delay(episodes: Episodes, settings: Update) -> int:
    linked = episodes.follow_up.days if episodes.follow_up else None
    given = settings.follow_up_days
    if linked is not None and given is not None and given < linked:
        raise InputError(
            f"update.follow_up_days is {given}, but the outcome's window is {linked} days. Remove it."
        )
    days = next(days for days in (given, linked, _FOLLOW_UP_DAYS) if days is not None)
    return days + settings.coding_days


def _comparison_day(
    stream: Stream, before: Progress | None, settings: Update, delay: int
) -> np.datetime64:
    """A continued model holds outcomes that were not yet known for this batch's first patients."""
    first = default_comparison_day(stream)
    if settings.compare_from:
        first = max(np.datetime64(settings.compare_from), stream.day[0])
        if first > stream.day[-1]:
            raise InputError("No episode is as late as update.compare_from. Make it earlier.")
    return max(first, np.datetime64(before.last_time, "D") + delay + 1) if before else first


def _progress(
    stream: Stream, waiting: pd.Series, before: Progress | None, outcome: str | None
) -> Progress:
    first, last = stream.rows["time"].iloc[[0, -1]].dt.to_pydatetime()
    return Progress(
        method="dynamic",
        outcome=outcome or (before and before.outcome),
        first_time=before.first_time if before else first,
        last_time=last,
        episodes=len(stream) + (before.episodes if before else 0),
        waiting=len(waiting),
        seen_through=waiting.max().to_pydatetime() if len(waiting) else last,
    )


def _model(
    equation: Equation,
    method: str,
    coefficients: np.ndarray,
    covariance: np.ndarray,
    progress: Progress,
    belief: Belief,
) -> ModelFile:
    own: dict[str, Any] = {"method": method}
    if method == "dynamic":
        own |= {
            "sample_size": belief.sample_size,
            "prior_covariance": belief.prior_covariance.tolist(),
        }
    learning = Progress(**dict(progress) | own).learning(equation, covariance)
    title = (equation.model.title or equation.model.name).removesuffix(" (updated)")
    return equation.with_coefficients(coefficients, learning=learning, title=f"{title} (updated)")


def _bands(model: ModelFile, settings: Update) -> Bands:
    if model.bands and not settings.bands:
        return model.bands
    edges = settings.bands or _BANDS
    lowest = Band(name=f"under {100 * edges[0]:g}%")
    return (lowest, *(Band(name=f"from {100 * edge:g}%", lower=edge) for edge in edges))


def _overlaps_development(model: ModelFile, stream: Stream) -> bool:
    period = model.provenance.get("period")
    months = stream.day[[0, -1]].astype("datetime64[M]").astype(str)
    if not (isinstance(period, list) and len(period) == 2):
        return False
    return bool(months[0] <= str(period[1]) and str(period[0]) <= months[1])
