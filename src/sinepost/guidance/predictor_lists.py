"""The parts of a proposed study that are the same for extracts and for a ready cohort."""

from collections.abc import Sequence
from dataclasses import dataclass

from sinepost.guidance.columns import Column
from sinepost.guidance.draft import Draft
from sinepost.guidance.words import listed, quoted
from sinepost.study.missingness import Missingness
from sinepost.study.predictors import PredictorKind

MAX_MISSING_SHARE = Missingness().max_missing_share
_WAYS_TO_SAY_NONE = {"0", "none", "nil"}


@dataclass(frozen=True)
class Proposed:
    name: str
    kind: PredictorKind
    doubt: str = ""
    note: str = ""
    blank_share: float = 0
    may_be_event_only: bool = False


def proposed(name: str, column: Column, blank_share: float) -> Proposed:
    """Propose a column that has a kind. One that can say "no" has no need to do so by a blank."""
    kind = column.reading.kind
    assert kind
    event_only = (
        kind == "category"
        and "*" not in name  # blank_means_none would take it for a pattern
        and blank_share > MAX_MISSING_SHARE
        and not _WAYS_TO_SAY_NONE.intersection(column.levels.cat.categories)
    )
    return Proposed(name, kind, column.reading.remark, "", blank_share, event_only)


def write_predictors(draft: Draft, predictors: Sequence[Proposed]) -> None:
    draft.line(0)
    draft.comment(0, "Keep only what is known at the moment when the prediction would be made.")
    draft.line(0, "predictors:")
    if not predictors:
        draft.gap(1, "predictors.numeric", "the predictors; no column could be proposed")
    for heading, kind in [("numeric", "number"), ("categorical", "category")]:
        if group := [predictor for predictor in predictors if predictor.kind == kind]:
            draft.line(1, f"{heading}:")
            for predictor in group:
                draft.line(2, f"- {quoted(predictor.name)}", _remark(predictor))
            draft.recognised.append(f"{heading.capitalize()} predictors: {_some(group)}")
            if doubtful := [predictor for predictor in group if predictor.doubt]:
                draft.to_confirm.append(f"GUESS {heading}: {_some(doubtful)} (the study says why)")
    if predictors:
        draft.to_confirm.append("Is every predictor known before the decision? No file can say.")
    _write_left_out(draft)
    _write_blanks(draft, [predictor for predictor in predictors if predictor.may_be_event_only])


def _remark(predictor: Proposed) -> str:
    remarks = [f"GUESS: {predictor.doubt}" if predictor.doubt else "", predictor.note]
    if predictor.blank_share > MAX_MISSING_SHARE:
        remarks.append(f"{min(predictor.blank_share, 0.99):.0%} blank in the file")
    return "; ".join(filter(None, remarks))


def _some(predictors: Sequence[Proposed]) -> str:
    return listed(predictor.name for predictor in predictors)


def _write_left_out(draft: Draft) -> None:
    if draft.left_out:
        draft.line(0)
        draft.comment(0, "Left out of the predictors")
    for reason, names in draft.left_out.items():
        draft.comment(0, f"- {reason}: {listed(names, len(names))}", hanging="  ")


def _write_blanks(draft: Draft, event_only: Sequence[Proposed]) -> None:
    draft.line(0)
    draft.comment(0, f"A predictor that is over {MAX_MISSING_SHARE:.0%} blank is dropped.")
    if not event_only:
        return
    draft.comment(
        0,
        "These may instead be filled in only when something happened. Only someone who knows the "
        "form can say. Take the # from each for which a blank means that there was none.",
    )
    draft.line(0, "# missingness:")
    draft.line(0, "#   blank_means_none:")
    for predictor in event_only:
        draft.line(0, f"#     - {quoted(predictor.name)}")
    draft.to_confirm.append(
        f"Does a blank mean none in {_some(event_only)}? Suggested, but not applied."
    )
