"""The final model: what drives it, how to use it, and what it may give away."""

import pandas as pd

from sinepost.report.blocks import Block, Cell, Columns, Figure, Heading, Section, Table
from sinepost.report.choices import choices_by_model
from sinepost.report.plots import bar_plot
from sinepost.report.sources import Sources
from sinepost.report.wording import (
    BLANK,
    counted,
    listed,
    number,
    numbers,
    percent,
    percents,
    significant,
    texts,
    whole,
)

_MOST_BARS = 20
_FEWEST = "Fewest real patients in a leaf"
_RECALIBRATIONS = {
    "logistic": "a straight line on the log odds",
    "isotonic": "isotonic regression",
}


def section(sources: Sources) -> Section | None:
    if not sources.fitted:
        return None
    blocks: list[Block | None] = []
    findings, methods = {}, {}
    if (variables := sources.get("model/variables")) is not None:
        labels = [sources.label(name) for name in variables["variable"]]
        blocks += [_figure(variables, labels, sources), _variables(variables, labels)]
        leaders = [
            f"{label} ({percent(s, 0)})"
            for label, s in zip(labels[:3], variables["share"], strict=False)
        ]
        # A release leaves out any rare one.
        least = "at least " if sources.account.release else ""
        findings["What drives it"] = (
            f"The final model uses {least}{counted(len(variables), 'variable')}. Those that "
            f"move its risks most are {listed(leaders)}. That shows association, not cause."
        )
    if (terms := sources.get("model/terms")) is not None:
        blocks.append(_terms(terms, sources))
    if how := _RECALIBRATIONS.get(sources.account.decision.recalibrate):
        methods["Recalibration"] = (
            f"Each model’s risks were recalibrated by {how}, learnt from unthinned out-of-fold "
            "predictions within its training records. Every result here is for those risks."
        )
    blocks += [_learnt(sources), Heading("Using it"), _use(sources)]
    if (leaves := sources.get("model/leaves")) is not None:
        blocks += [Heading("The model is an output too"), *_as_output(leaves.iloc[0])]
    return Section("model", "The final model", blocks, findings, methods=methods)


def _figure(variables: pd.DataFrame, labels: list[str], sources: Sources) -> Figure:
    shown = variables["contribution"][:_MOST_BARS]
    legend = (
        "How far each variable moves a patient’s log odds, on average and in either direction"
        f"{f'; the first {len(shown)} of {len(labels):,}' if len(labels) > len(shown) else ''}."
    )
    if sources.account.model == "xgboost":
        legend += " These are XGBoost’s own SHAP values, summed by variable."
    return Figure(
        "contributions",
        "What drives the final model",
        legend,
        lambda: bar_plot(
            labels[: len(shown)], list(shown), "Mean absolute contribution", shares=False
        ),
        variables,
    )


def _variables(variables: pd.DataFrame, labels: list[str]) -> Table:
    columns: Columns = {
        "Variable": [
            Cell(label, name * (name != label))
            for label, name in zip(labels, variables["variable"], strict=True)
        ],
        "Mean contribution": numbers(variables["contribution"], 3),
        "Share": [Cell(percent(share), share=share) for share in variables["share"]],
    }
    return Table("model-variables", "The final model’s variables", columns, folded=True)


def _terms(terms: pd.DataFrame, sources: Sources) -> Table:
    heading = "Points" if sources.account.model == "points" else "Coefficient"
    columns: Columns = {
        "Variable": texts(terms["variable"].map(sources.label)),
        "Level": texts(terms["level"]),
        heading: [significant(c, 4) for c in terms["coefficient"]],
    }
    note = "The model file has every digit, and any recalibration."
    return Table("model-terms", "The final model’s terms", columns, note, words=["Level"])


def _learnt(sources: Sources) -> Table | None:
    if (choices := choices_by_model(sources)) is None:
        return None
    columns: Columns = {
        heading: numbers(choices[name], 3)
        for name, heading in {
            "intercept": "Intercept",
            "slope": "Slope",
        }.items()
        if name in choices
    }
    note = "Recalibrated log odds are the intercept plus the slope times the model’s own." * bool(
        columns
    )
    name = "recalibration" if columns else "model-thresholds"
    if "threshold" in choices:
        columns["Threshold"] = percents(choices["threshold"])
    names = {"Held out": list(choices.index)}
    caption = "What each model learnt from its out-of-fold predictions"
    return Table(name, caption, names | columns, note, folded=len(choices) > 4) if columns else None


def _use(sources: Sources) -> str:
    where = (
        "The model is not among the released files."
        if sources.account.release
        else "The whole model is in model/model.json, for sinepost predict, and in "
        "model/calculator.html, for one patient at a time."
    )
    return (
        f"{where} It has one intercept, which a new {sources.unit} should start from and then "
        "check on its own patients. It gives no risk when a value is impossible, a required one "
        "is absent or too many are missing. It is for research, and is not a medical device."
    )


def _as_output(leaves: pd.Series) -> list[Block]:
    leaves = leaves.reindex(
        [
            "trees",
            "leaves",
            "fewest_patients",
            "small_leaves",
            "sacro_flagged",
            "apparent_c",
            "held_out_c",
            "c_gap",
        ]
    )
    rows = {}
    if has_trees := bool(leaves["trees"] > 0):
        rows = {
            "Trees": whole(leaves["trees"]),
            "Leaves": whole(leaves["leaves"]),
            _FEWEST: whole(leaves["fewest_patients"]),
            "Leaves with under 10 patients": whole(leaves["small_leaves"]),
            "Settings that SACRO-ML flags": {True: "Yes", False: "No"}.get(
                leaves["sacro_flagged"], BLANK
            ),
        }
        # A release never has it, and a star would say that they are few.
        if pd.isna(leaves["fewest_patients"]):
            del rows[_FEWEST]
    rows |= {
        "C on its training records": number(leaves["apparent_c"], 3),
        "C on held-out records": number(leaves["held_out_c"], 3),
        "The gap between them": number(leaves["c_gap"], 3),
    }
    return [
        "A model can remember its patients, so it and its calculator are left out of the release. "
        f"A wide gap in C is a sign that it does{', as are small leaves' * has_trees}.",
        Table(
            "model-as-output",
            "For those who must approve the model’s release",
            {"Check": list(rows), "Value": list(rows.values())},
        ),
    ]
