"""How well the main model did over all the records that it was tested on."""

import pandas as pd

from sinepost.report import verdicts
from sinepost.report.blocks import Cell, Columns, Section, Table
from sinepost.report.curves import curve_figures
from sinepost.report.measures import MEASURES
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    BLANK,
    counts,
    digits_held,
    estimates,
    number,
    percent,
    span,
    text,
    that_apply,
    whole,
)


def section(sources: Sources) -> Section | None:
    if (pooled := sources.pooled("pool/pooled")) is None:
        return None
    pooled = pooled.reindex(list(MEASURES))
    optimistic = " (optimistic)" if sources.account.optimistic else ""
    return Section(
        "performance",
        f"Performance{optimistic}",
        [_overall(pooled, sources), _beside(pooled, sources), *curve_figures(sources)],
        findings=verdicts.findings(pooled, sources),
        concerns=verdicts.concerns(pooled, sources),
        methods={"Validation": _validation(sources), "Measures": _MEASURES},
    )


def measure_cells(pooled: pd.DataFrame) -> list[Cell]:
    """Each row's estimate above its interval, to its own measure's digits."""
    return [
        estimates(pooled.loc[[name]], "estimate", MEASURES[name].digits)[0] for name in pooled.index
    ]


def prediction_cells(pooled: pd.DataFrame) -> list[str]:
    ends = pooled[["estimate", "pi_lower", "pi_upper"]]
    return [
        span(lower, upper, digits_held(ends.loc[[name]], MEASURES[name].digits)) or BLANK
        for name, _, lower, upper in ends.itertuples()
    ]


def _overall(pooled: pd.DataFrame, sources: Sources) -> Table:
    unit, apparent = sources.unit, sources.get("model/apparent")
    heading = "Pooled" if sources.by_cluster else "Test set" if sources.fitted else "Estimate"
    columns: Columns = {
        "Measure": [Cell(measure.label, measure.meaning) for measure in MEASURES.values()],
        heading: measure_cells(pooled),
    }
    if sources.speaks_of_new_clusters:
        columns[f"New {unit}"] = prediction_cells(pooled)
    if apparent is not None:
        columns["Apparent"] = [
            estimates(apparent, name, m.digits)[0] for name, m in MEASURES.items()
        ]
    if sources.by_cluster:
        columns |= {
            "τ²": [
                Cell(
                    number(r.tau2, 4 - (r.tau2 >= 0.01) - (r.tau2 >= 0.1)),
                    text(r.scale) and f"{r.scale} scale",
                )
                for r in pooled.itertuples()
            ],
            "I²": [percent(i2 / 100, 0) for i2 in pooled["i2"]],
            f"{unit.capitalize()}s": counts(pooled["clusters"]),
        }
    notes = {
        f"The pooled value is the average over {unit}s.": sources.by_cluster,
        f"The range for a new {unit} is a 95% prediction interval.": sources.speaks_of_new_clusters,
        "The apparent value tests the final model on the records that it was fitted to, all "
        "together. That flatters C and R², and says little about calibration.": apparent
        is not None,
        **{
            f"{MEASURES[name].label}: {note}.": True
            for name, note in pooled.get("note", pd.Series()).dropna().items()
            if sources.speaks_of_new_clusters or not note.startswith("no prediction interval")
        },
    }
    caption = "Performance, with 95% confidence intervals"
    return Table("pooled", caption, columns, " ".join(that_apply(notes)))


def _beside(pooled: pd.DataFrame, sources: Sources) -> Table | None:
    if (other := sources.pooled("beside/pooled")) is None:
        return None
    method, optimistic = other["study_method"].iloc[0], bool(other["optimistic"].iloc[0])
    other, account = other.reindex(pooled.index), sources.account
    gap = (pooled["estimate"] - other["estimate"]) * (-1 if optimistic > account.optimistic else 1)
    shows_optimism = optimistic != account.optimistic
    columns: Columns = {
        "Measure": [measure.label for measure in MEASURES.values()],
        f"This study ({account.method})": measure_cells(pooled),
        f"The other ({method})": measure_cells(other),
        "Optimism" if shows_optimism else "This less the other": [number(g, 3) for g in gap],
    }
    note = (
        "Optimism is the result when held-out records had a say in the model, less the result "
        "when they had none. The studies’ other settings may add to the difference."
    )
    caption = "Two studies of the same patients"
    return Table("optimism", caption, columns, note if shows_optimism else "")


_MEASURES = (
    "Discrimination is the C statistic, with DeLong’s variance. Calibration is the ratio of "
    "observed to expected events (O:E), the intercept with the slope fixed at 1, the slope, and a "
    "smooth curve. Overall fit is the Brier score, and Cox-Snell and Nagelkerke R² of the risks as "
    "they stand, which can be negative. A measure that could not be estimated is left blank."
)


def _validation(sources: Sources) -> str:
    unit, folds = sources.unit, sources.account.folds
    if not sources.fitted:
        where = f"in each {unit}" if sources.by_cluster else "on all records together"
        design = f"Performance was measured {where}."
    elif sources.held_out_in_groups:
        design = (
            f"The {unit}s were held out a few at a time, in up to {folds.max_hold_outs:,} groups. "
            f"Each {unit}’s risks came from a model fitted to the "
            "other groups (internal-external cross-validation). The final model was fitted to all."
        )
    elif not sources.has_test_set:
        design = (
            f"Each {unit} was held out in turn, and its risks came from a model fitted to the "
            "others (internal-external cross-validation). The final model was then fitted to all."
        )
    else:
        which = "the latest records" if folds.hold_out == "time" else "a random sample of patients"
        design = (
            f"The test set was {which}, about {folds.test_share:.0%} of the cohort. Its risks came "
            "from a model fitted to the rest. The final model was then fitted to all."
        )
    flow = sources.get("evaluate/flow")
    steps = [] if flow is None else flow[flow["removed"].fillna(1) > 0].itertuples()
    return " ".join(
        [
            design,
            *(
                f"Not in the measures: {whole(s.removed)} records ({s.step.lower()})."
                for s in steps
            ),
        ]
    )
