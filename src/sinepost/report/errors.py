"""How the rates of error at a threshold are named."""

from sinepost.report.measures import Measure
from sinepost.report.sources import Sources

RATES = {
    "flagged_share": "Flagged",
    "false_positive_rate": "False positive rate",
    "false_discovery_rate": "1 − PPV",
    "false_negative_rate": "False negative rate",
    "false_omission_rate": "1 − NPV",
}
ACCURACIES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}
COMPANION = {
    "false_positive_rate": "false_discovery_rate",
    "false_negative_rate": "false_omission_rate",
}
"""The same errors, as a share of the patients who were given that answer."""


def capped_rate(sources: Sources) -> str:
    return f"{sources.account.decision.danger}_rate"


def meaning(rate: str, sources: Sources) -> str:
    """Return words to follow "the share"."""
    events, others = sources.account.events, sources.account.non_events
    return {
        "flagged_share": "flagged among all patients",
        "false_positive_rate": f"flagged among patients {others}",
        "false_discovery_rate": f"{others} among those flagged",
        "false_negative_rate": f"missed among patients {events}",
        "false_omission_rate": f"{events} among those not flagged",
    }[rate]


def rate_measure(rate: str, sources: Sources) -> Measure:
    """The cap is marked on the rate that it limits."""
    cap = sources.account.decision.cap if rate == capped_rate(sources) else None
    words = f"the share {meaning(rate, sources)}{'; the dashed line is the cap' if cap else ''}"
    return Measure(RATES[rate], words, 1, (0, 1), cap, share=True)
