"""The reporting guidelines' items, in our own words, against what this report holds."""

from collections.abc import Mapping
from typing import NamedTuple

from sinepost.report.blocks import Cell, Columns, Link, Section, Table, anchor
from sinepost.report.sources import Sources


class Item(NamedTuple):
    number: str
    asks: str
    shown_in: str = ""
    """Blocks that answer it, by name. It is ticked only if all are there. `a|b` is either."""
    author: str = ""
    """What only an author can add. Such an item is never ticked."""


_DATA, _OUTCOME, _PREDICTORS = map(
    anchor, ["Data and eligibility", "Outcome", "Predictors and missing values"]
)
_MODEL, _VALIDATION, _MEASURES, _POOLING = map(
    anchor, ["Model", "Validation", "Measures", "Pooling"]
)
_SIZE, _FAIRNESS, _THRESHOLDS, _LIMITS, _USE = map(
    anchor, ["Sample size", "Fairness", "Thresholds", "Limits", "Using it"]
)
_UPDATING = f"{anchor('Recalibration')}|update"
_UPDATED = "recalibration|update-methods recalibration|update-coefficients"
_MISSING = f"{_PREDICTORS}|unscored"
_WHOLE_MODEL = f"{_USE} model-terms|model-variables"

TRIPOD_AI = [
    Item("1", "A title with the kind of study, the patients and the outcome"),
    Item("2", "An abstract"),
    Item("3a–c", "The clinical need, the intended use and users, and known inequalities"),
    Item("4", "The aims"),
    Item("5a", "Where the data came from", _DATA, "why these, and whom they represent"),
    Item("5b", "The period covered", anchor("Period")),
    Item(
        "6a", "The setting and its centres", "characteristics-by-cluster", "what and where they are"
    ),
    Item("6b", "Who was eligible", f"{_DATA} flow"),
    Item("6c", "Treatments, and how they were allowed for"),
    Item(
        "7",
        "Cleaning and checks",
        f"{_DATA} flow",
        "earlier cleaning, and whether it was alike in all groups",
    ),
    Item("8a", "What the outcome is", _OUTCOME, "its timing, and why it was chosen"),
    Item("8b–c", "Who judged the outcome, and what they could see"),
    Item("9a", "The candidate predictors", "candidates", "why these were offered"),
    Item(
        "9b",
        "What each predictor is",
        "candidates|external-inputs",
        "how and when each was measured",
    ),
    Item("9c", "Who judged any subjective predictors"),
    Item("10", "Whether there were enough patients", f"{_SIZE} sample-size"),
    Item("11", "What was done about missing values", f"{_MISSING} flow"),
    Item("12a", "How records were split", _VALIDATION),
    Item("12b", "How predictors were coded", _PREDICTORS),
    Item(
        "12c",
        "The kind of model, and each step in building it",
        f"{_MODEL} {_VALIDATION}",
        "why this kind",
    ),
    Item("12d", "How variation between centres was measured", _POOLING),
    Item("12e", "The measures of performance", _MEASURES),
    Item("12f", "How any updating was done", _UPDATING),
    Item("12g", "How the tested risks were worked out", f"{_MODEL} {_VALIDATION}"),
    Item("13", "Any handling of unequal classes", f"{_MODEL} model"),
    Item("14", "How fairness was examined", _FAIRNESS),
    Item("15", "What the model gives, and how a threshold was set", f"{_MODEL} {_THRESHOLDS}"),
    Item(
        "16",
        "How training and test data differ",
        "characteristics-by-cluster|external",
        "setting and definitions",
    ),
    Item("17", "Ethical approval and consent"),
    Item("18a–e", "Funding, interests, protocol, registration and access to data"),
    Item("18f", "Access to the code", "provenance", "where to find it and the study file"),
    Item("19", "Involvement of patients and the public"),
    Item("20a", "The flow of patients", "flow characteristics"),
    Item(
        "20b",
        "Who the patients were, overall and by centre",
        "characteristics characteristics-by-cluster",
    ),
    Item("20c", "Test patients beside training patients", "characteristics-by-cluster training"),
    Item("21", "The numbers in each analysis", "training by-cluster"),
    Item("22", "The whole model", _WHOLE_MODEL, "who may have it"),
    Item("23a", "Performance with intervals, overall and in groups", "pooled by-group"),
    Item("23b", "How performance varied between centres", "forest-c by-cluster"),
    Item("24", "What updating gave", _UPDATED),
    Item("25", "What the results mean"),
    Item("26", "The study’s limits", _LIMITS, "their effect on the conclusions"),
    Item("27a", "What happens when an input is poor or absent", _USE),
    Item("27b", "What users must do and know", _USE, "the skill that they need"),
    Item("27c", "What should be studied next"),
]
TRIPOD_CLUSTER = [
    Item("1–3", "Title, abstract, background and aims"),
    Item(
        "4a",
        "Which patients and centres were eligible",
        _DATA,
        "how centres were chosen, and any mergers",
    ),
    Item("4b", "How the data were obtained"),
    Item("5", "Whether there were enough patients", f"{_SIZE} sample-size"),
    Item("6a", "What the outcome is", _OUTCOME, "its timing"),
    Item(
        "6b",
        "What each predictor is",
        "candidates|external-inputs",
        "how and when each was measured",
    ),
    Item("7a", "Linkage, cleaning and checks", f"{_DATA} linkage outcome"),
    Item("7b", "How each centre’s risk of bias was judged"),
    Item("7c", "How definitions differ from those in training"),
    Item("7d", "What was done about missing values", _MISSING),
    Item("8a", "How predictors were coded", _PREDICTORS),
    Item("8b", "How the model was built and tested", f"{_MODEL} {_VALIDATION}"),
    Item("8c", "Whether the model differs by centre", _USE),
    Item("8d", "How the tested risks were worked out", f"{_MODEL} {_VALIDATION}"),
    Item("8e", "The measures of performance", _MEASURES),
    Item("8f", "How variation between centres was measured", _POOLING),
    Item("8g", "How any updating was done", _UPDATING),
    Item("9", "Analyses of groups, and checks of sensitivity", _FAIRNESS, "which were planned"),
    Item(
        "10a", "The flow of patients, and the number of centres", "flow characteristics-by-cluster"
    ),
    Item(
        "10b",
        "Who the patients were, overall and by centre",
        "characteristics characteristics-by-cluster missing",
    ),
    Item("10c", "Test patients beside training patients", "characteristics-by-cluster training"),
    Item("11", "Each centre’s risk of bias"),
    Item(
        "12a", "Differences between centres that changed the model", "stability", "any action taken"
    ),
    Item("12b", "The whole model, and how to use it", _WHOLE_MODEL, "who may have it"),
    Item("13a", "Performance with intervals, overall and by centre", "pooled by-cluster"),
    Item("13b", "How performance varied between centres", "pooled forest-c"),
    Item("14", "What updating gave", _UPDATED),
    Item("15", "Results in groups, and of the checks of sensitivity", "by-group|without-small"),
    Item("16–17", "Meaning, strengths, limits and future use"),
    Item("18–19", "Further material, and funding"),
]
PROBAST_AI = {
    "Who was left out, and how they differ": "flow linked-against-unlinked",
    "Predictors known in time, and apart from the outcome": f"{_PREDICTORS} model-variables",
    "An outcome coded alike everywhere": f"{_OUTCOME} outcome-by-hospital",
    "Enough patients and events": "sample-size by-cluster",
    "Missing values": "missing unscored",
    "Testing that repeats every step, with no leakage": f"{_VALIDATION} {_MODEL} optimism",
    "Calibration, discrimination and net benefit": "pooled calibration decision-curve",
    "Performance in each group of patients": "by-group",
}


def checklists_section(sources: Sources, places: Mapping[str, Link]) -> Section:
    """`places` holds a link to everything that the report has, by its name."""
    cluster = _table(
        "tripod-cluster", "TRIPOD-Cluster (BMJ 2023;380:e071018)", TRIPOD_CLUSTER, places
    )
    return Section(
        "checklists",
        "Reporting checklists",
        [
            "A tick means that this report holds what an item asks for. An item that needs "
            "judgement, or facts from outside the data, is left for the authors. The wording is "
            "ours: send a journal the official form.",
            _table("tripod-ai", "TRIPOD+AI (BMJ 2024;385:e078378)", TRIPOD_AI, places),
            cluster
            if sources.by_cluster
            else "No main model was validated centre by centre, so TRIPOD-Cluster does not apply.",
            _evidence(places) if sources.account.model else None,
        ],
    )


def _evidence(places: Mapping[str, Link]) -> Table:
    links = [
        [places[name] for name in names.split() if name in places] for names in PROBAST_AI.values()
    ]
    columns: Columns = {
        "Question": list(PROBAST_AI),
        "Evidence": [Cell("" if found else "Not in this report", links=found) for found in links],
    }
    caption = "Evidence for a reviewer’s own rating by PROBAST+AI (BMJ 2025;388:e082505)"
    return Table("probast-ai", caption, columns, words=["Evidence"], folded=True)


def _table(name: str, caption: str, items: list[Item], places: Mapping[str, Link]) -> Table:
    statuses, links = [], []
    for item in items:
        found = [
            [places[n] for n in either.split("|") if n in places]
            for either in item.shown_in.split()
        ]
        once = dict.fromkeys(link for either in found for link in either)
        links.append(Cell("", links=list(once)))
        if item.author or not found:
            statuses.append(Cell("☐ Author to complete", item.author if any(found) else ""))
        else:
            statuses.append(
                Cell(
                    "☑ Reported"
                    if all(found)
                    else "☐ In part"
                    if any(found)
                    else "☐ Not in this report"
                )
            )
    columns: Columns = {
        "Item": [item.number for item in items],
        "Asks for": [item.asks for item in items],
        "Status": statuses,
        "Where": links,
    }
    return Table(name, caption, columns, words=list(columns)[1:], folded=True)
