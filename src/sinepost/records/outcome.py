"""O'Keeffe's non-urgent attendance (PLOS ONE 2018;13:e0192855), as NHS Digital coded it.

Each test passes, fails or cannot be decided. One failure makes an attendance urgent; short of
that, one undecided test leaves it unknown. An attendance that the definition does not cover is
unknown whatever else happened: to keep only its failures would select patients on the outcome.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sinepost.records.code_lists import MALFORMED, UNLISTED
from sinepost.records.coded_fields import Field, Mask, read_fields, unknown_codes
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.records.submission import Unsubmitted, find_unsubmitted
from sinepost.study.outcome import Outcome

YES, NO, UNKNOWN = 1.0, 0.0, np.nan
ARRIVALS = {
    "ambulance": ("emergency_ambulance", "other_ambulance"),
    "emergency_ambulance": ("emergency_ambulance",),
    "not_ambulance": ("not_ambulance", "not_known"),
}

Verdict = tuple[Mask, float, str]
"""The attendances that it applies to, their outcome and the reason."""


@dataclass(frozen=True)
class Outcomes:
    rows: pd.DataFrame
    """Row for row: `outcome` (1, 0 or NaN), `reason`, and whether it `rests_on_blank` fields."""
    unknown_codes: pd.DataFrame
    """Each `field` and `code` that is in no list, with its `kind` and `count`."""
    unsubmitted: pd.DataFrame
    """Each `hospital`, `month` and `field` that was all but empty, with its counts."""

    def summary(self, outcome: pd.Series) -> str:
        """Sum up some of these outcomes in a line, with what should make a reader look closer."""
        yes, no, unknown = (outcome == YES).sum(), (outcome == NO).sum(), outcome.isna().sum()
        line = f"{yes:,} non-urgent, {no:,} urgent, {unknown:,} unknown"
        if codes := self.unknown_codes["count"].sum():
            line += f"; codes in no list: {codes:,}"
        if hospitals := self.unsubmitted["hospital"].nunique(dropna=False):
            line += f"; hospitals that did not always submit codes: {hospitals:,}"
        return line


def code_outcomes(attendances: pd.DataFrame, settings: Outcome) -> Outcomes:
    """Code every attendance in a table from `emergency_table.read_roles`."""
    fields = read_fields(attendances, settings)
    unsubmitted = find_unsubmitted(attendances, fields, settings)
    verdicts = list(_verdicts(fields, unsubmitted, settings))
    masks, values, reasons = zip(*verdicts, strict=True)
    first = np.argmax(masks, axis=0)
    outcome = np.array(values)[first]
    blank = fields["investigations"].blank | fields["treatments"].blank
    rows = pd.DataFrame(
        {
            "outcome": outcome,
            "reason": pd.array(reasons, dtype="str").take(first),
            "rests_on_blank": blank & (first == len(verdicts) - 1),
        },
        index=attendances.index,
    )
    return Outcomes(rows, unknown_codes(fields), unsubmitted.months)


def _verdicts(
    fields: dict[str, Field], unsubmitted: Unsubmitted, settings: Outcome
) -> Iterator[Verdict]:
    """Yield verdicts in order of precedence. The first that applies to an attendance stands."""
    if settings.departments == "type_1":
        yield fields["department"].undecided, UNKNOWN, "department type not known"
        yield ~fields["department"].has("type_1"), UNKNOWN, "not a type 1 department"
    if settings.arrivals != "any":
        covered = fields["arrival_mode"].has(*ARRIVALS[settings.arrivals])
        yield ~covered & fields["arrival_mode"].undecided, UNKNOWN, "arrival mode not known"
        yield ~covered, UNKNOWN, "arrival mode not covered"
    for name, silent in unsubmitted.silent.items():
        yield silent, UNKNOWN, f"hospital did not submit {name}"

    departure = [*_departure(fields, settings)]
    care = [verdict for name in CODE_LISTS for verdict in _care(name, fields, settings)]
    left = _left_early(fields["status"], settings) & settings.leaving_suffices
    tests = [*departure, *((applies & ~left, value, why) for applies, value, why in care)]
    yield from (test for test in tests if test[1] == NO)
    yield from (test for test in tests if test[1] != NO)
    for name, doubtful in unsubmitted.doubtful.items():
        matters = fields["status"].has("treated") if name == "destination" else ~left
        yield doubtful & matters, UNKNOWN, f"hospital did not submit {name}"
    yield left, YES, "left before treatment"
    yield np.ones_like(left), YES, "needed nothing that only an emergency department offers"


def _left_early(status: Field, settings: Outcome) -> Mask:
    earlier = ["left_before_assessment"] if settings.left_early == "any" else []
    return status.has("left_before_treatment", *earlier)


def _departure(fields: dict[str, Field], settings: Outcome) -> Iterator[Verdict]:
    """Test the kind of attendance and how it ended."""
    status, category = fields["status"], fields["category"]
    destination = fields.get("destination") if settings.destinations != "any" else None
    ends = [status, category, *([destination] if destination else [])]
    yield np.any([field.has("died") for field in ends], axis=0), NO, "died"
    yield np.any([field.has("admitted") for field in ends], axis=0), NO, "admitted or transferred"
    yield category.has("follow_up"), NO, "follow-up attendance"
    yield category.undecided, UNKNOWN, "attendance category not known"
    yield status.undecided, UNKNOWN, "discharge status not known"

    referral = NO if settings.referrals == "urgent" else UNKNOWN
    home = status.has("discharged", "treated") | _left_early(status, settings)
    yield ~home & ~status.undecided, referral, "not discharged home or to a GP"
    if destination:
        # "Treatment completed" is also the status of those who go on to a ward.
        needed = status.has("treated") & (settings.destinations == "discharged")
        unknown = destination.undecided & (needed | ~destination.blank)
        yield unknown, UNKNOWN, "discharge destination not known"
    if settings.follow_up != "any" and (follow_up := fields.get("follow_up")):
        yield follow_up.has("other", UNLISTED), referral, "followed up by other than a GP"
        yield follow_up.has(MALFORMED), UNKNOWN, "follow-up not known"


def _care(name: str, fields: dict[str, Field], settings: Outcome) -> Iterator[Verdict]:
    """Test the investigations or the treatments. Every recorded code must be on the list."""
    field, one = fields[name], name.removesuffix("s")
    yield field.has("urgent", UNLISTED), NO, f"urgent {one}"
    if settings.several_codes == "urgent":
        yield field.codes.count(field.rows) > 1, NO, f"several {name}"
    yield field.has(MALFORMED), UNKNOWN, f"malformed {one} code"
    if settings.blanks == "none_unless_both":
        both = fields["investigations"].blank & fields["treatments"].blank
        yield both, UNKNOWN, "no investigation or treatment recorded"
    elif settings.blanks != "none":
        yield field.blank, NO if settings.blanks == "urgent" else UNKNOWN, f"no {one} recorded"
