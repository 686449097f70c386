"""A first study for whatever files an analyst has."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sinepost.errors import InputError
from sinepost.guidance.cohort_proposal import propose_cohort
from sinepost.guidance.draft import Draft
from sinepost.guidance.extracts_proposal import propose_extracts
from sinepost.guidance.sorting import open_files, sort_files
from sinepost.guidance.starter import STARTER

HEADING = """\
# Proposed by sinepost init, from the files' columns. It holds no patient's value.
# Settle each GUESS and CHOOSE, read the lists of predictors, and then run: sinepost check
# Paths are relative to this file. Every setting that is not shown has its default."""

FURTHER = """\
# To add an analysis, take the # from its line.
# compare: {} # other learners, on the same folds
# points: {} # a score to add up on a card
# update: {model: tmacs} # or a model.json: has it drifted, and how is it best updated?
# triage: {repeats: 1000} # how much data a service needs"""


def propose(
    folder: Path, files: Mapping[str, Sequence[Path]], roles: Mapping[str, str], sheet: str | None
) -> Draft:
    """`files` are by kind: `ambulance`, `emergency`, `cohort` or `any`. `roles` are a cohort's."""
    draft = Draft(folder)
    extracts = {kind: files[kind] for kind in ("ambulance", "emergency", "any")}
    is_cohort = bool(files["cohort"] or roles)
    if is_cohort and (files["ambulance"] or files["emergency"] or not any(files.values())):
        raise InputError(
            "--cohort, --outcome and --cluster are for a table that already has its outcome. "
            "Give such a table, or give the two extracts without these options."
        )
    if not any(files.values()):
        draft.lines += STARTER.splitlines()
        return draft

    draft.lines += HEADING.splitlines()
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", folder.resolve().name).strip("_-")[:100]
    draft.setting(0, "name", name or "study")
    draft.line(0)
    found = None if is_cohort else sort_files(extracts, sheet)
    if found and (found.ambulance or found.emergency or found.codes):
        propose_extracts(draft, found, sheet)
    else:
        tables = [*files["cohort"], *files["any"]]
        _require_same_columns(tables, roles, sheet)
        propose_cohort(draft, tables, roles, sheet)
    draft.lines += ["", *FURTHER.splitlines()]
    return draft


def _require_same_columns(
    paths: Sequence[Path], roles: Mapping[str, str], sheet: str | None
) -> None:
    first, *others = (open_files([path], sheet, roles.values()) for path in paths)
    for table in others:
        if 2 * sum(bool(first.find(name)) for name in table.columns) <= len(table.columns):
            raise InputError(
                f"{first.name} and {table.name} have different columns, so they are not parts of "
                "one cohort. If they are extracts, give them as --ambulance and --emergency."
            )
