"""What each code means for the outcome: NHS Digital's lists, and the study's changes to them."""

import re
from pathlib import Path

from sinepost.errors import InputError
from sinepost.readers.table import open_table
from sinepost.records.codes import is_snomed_id
from sinepost.records.emergency_table import CODE_LISTS
from sinepost.study.files import TableFile
from sinepost.study.outcome import Outcome

SHIPPED = Path(__file__).parent / "lists" / "nhs_digital.csv"
COLUMNS = ("coding", "field", "code", "group")
HES_ADVICE = ("22", "221", "222")

# Fields whose ECDS codes are not SNOMED CT ids.
SHORT_FIELDS = ("department", "category")
UNLISTED = "unlisted"
"""The group of a well-formed SNOMED CT id that is in no list, as newer ones are not."""
MALFORMED = "malformed"
"""The group of anything else that is in no list."""
NONE = "none"
"""The group of the word None, as an investigation or a treatment."""
# 06 01 may be a code with a suffix, or two codes.
_SECOND_CODE = re.compile(r"\d[^0-9A-Z]+\d\d")

CodeLists = dict[tuple[str, str], dict[str, str]]
"""For each coding (`ecds` or `hes`) and field, each code's group."""


def load_code_lists(settings: Outcome) -> CodeLists:
    lists: CodeLists = {}
    for _, coding, field, code, group in _entries(SHIPPED):
        lists.setdefault((coding, field), {})[code] = group
    groups = {key: sorted(set(codes.values())) for key, codes in lists.items()}
    for code in HES_ADVICE:
        if code not in settings.advice_codes:
            lists["hes", "treatments"][code] = "urgent"

    changes = _entries(settings.code_list) if settings.code_list else []
    for field in CODE_LISTS:
        for code in getattr(settings, f"extra_{field}"):
            coding = "ecds" if len(code) > 3 else "hes"
            changes.append((f"outcome.extra_{field}", coding, field, code, "non_urgent"))
    problems = []
    for place, coding, field, code, group in changes:
        if (coding, field) not in lists:
            fields = ", ".join(" ".join(key) for key in lists)
            problems.append(f"{place}: the coding and field must be one of: {fields}.")
        elif group not in groups[coding, field]:
            problems.append(
                f"{place}: the group must be one of {', '.join(groups[coding, field])}."
            )
        elif not _well_formed(coding, field, code):
            problems.append(
                f"{place}: {code!r} is not a well-formed {coding.upper()} code. "
                "Check for a lost leading zero, or digits that a spreadsheet has rounded."
            )
        else:
            _regroup(lists[coding, field], code, group, with_subcodes=coding == "hes")
    if problems:
        raise InputError(*problems)
    return lists


def _entries(path: Path) -> list[tuple[str, str, str, str, str]]:
    table = open_table(TableFile(file=[path]), COLUMNS)
    rows = table.read(dict.fromkeys(COLUMNS, "code")).fillna("")
    return [
        (table.locate(position), row.coding.lower(), row.field.lower(), row.code, row.group.lower())
        for position, row in enumerate(rows.itertuples())
    ]


def _well_formed(coding: str, field: str, code: str) -> bool:
    if field == "category" or (coding, field) == ("hes", "arrival_mode"):
        return len(code) == 1
    if coding == "ecds" and field not in SHORT_FIELDS:
        return is_snomed_id(code)
    return bool(re.fullmatch(r"\d{2,3}", code))


def _regroup(codes: dict[str, str], code: str, group: str, *, with_subcodes: bool) -> None:
    subcodes = [listed for listed in codes if with_subcodes and listed.startswith(code)]
    codes.update(dict.fromkeys([code, *subcodes], group))


def group_of(code: str, lists: CodeLists, coding: str, field: str) -> str:
    """Look a code up, allowing for a lost leading zero and for a hospital's own suffix."""
    codes = lists[coding, field]
    if code == "NONE" and field in CODE_LISTS:
        return NONE
    if coding == "ecds" and field not in SHORT_FIELDS:
        return codes.get(code, UNLISTED if is_snomed_id(code) else MALFORMED)
    spellings = [code, code.zfill(2)]
    if field in ("category", "arrival_mode"):
        spellings.append(code.removeprefix("0"))
    elif coding == "hes" and field in CODE_LISTS and len(code) <= 6:
        spellings += [code[:3], code[:2]]
    group = next((codes[spelling] for spelling in spellings if spelling in codes), MALFORMED)
    return MALFORMED if group == "non_urgent" and _SECOND_CODE.search(code) else group
