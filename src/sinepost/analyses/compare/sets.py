"""Cumulative sets of predictors."""

import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from sinepost.errors import InputError
from sinepost.study.predictors import matching

_FIRST_KNOWN = {"age": "age([ _]?(years|band|group))?", "sex": "sex|gender"}


def assign_sets(
    named: Mapping[str, Sequence[str]], predictors: Collection[str], kept: Collection[str]
) -> pd.DataFrame:
    """Return each `variable`, the set (`predictors`) that adds it, and whether it is `used`.

    `kept` are the predictors that are complete enough. One that no set names has a blank set.
    """
    names = sorted(predictors, key=str.casefold)
    set_of: dict[str, str] = {}
    problems = []
    for name, patterns in (named or _usual_sets(kept)).items():
        matches = {pattern: matching(pattern, names) for pattern in patterns}
        added = [match for found in matches.values() for match in found if match not in set_of]
        set_of |= dict.fromkeys(added, name)
        if unknown := [pattern for pattern, found in matches.items() if not found]:
            problems.append(
                f"compare.sets: {name!r} names {', '.join(unknown)}, which is not among the "
                "predictors. Correct it, or list it under predictors."
            )
        elif not added:
            problems.append(f"compare.sets: {name!r} adds nothing to the sets above it.")
        elif set(added).isdisjoint(kept):
            problems.append(
                f"compare.sets: all that {name!r} adds is too often missing. Raise "
                "missingness.max_missing_share, or list it in missingness.blank_means_none."
            )
    if problems:
        raise InputError(*problems)
    ordered = [*set_of, *(name for name in names if name not in set_of)]
    return pd.DataFrame(
        {
            "predictors": pd.array([set_of.get(name) for name in ordered], dtype="str"),
            "variable": ordered,
            "used": [name in set_of and name in kept for name in ordered],
        }
    )


def accumulate(sets: pd.DataFrame) -> dict[str, set[str]]:
    """Return each set's variables, with those of the sets before it."""
    members: dict[str, set[str]] = {}
    so_far: set[str] = set()
    for name, added in sets[sets["used"]].groupby("predictors", sort=False)["variable"]:
        members[str(name)] = so_far = so_far | set(added)
    return members


def _usual_sets(kept: Collection[str]) -> dict[str, list[str]]:
    word_for = {
        name: word
        for word, pattern in _FIRST_KNOWN.items()
        for name in sorted(kept)
        if re.fullmatch(f"(patient|pcr)?[ _]?({pattern})", name, re.IGNORECASE)
    }
    first = {" and ".join(dict.fromkeys(word_for.values())): list(word_for)}
    return (first if 0 < len(word_for) < len(kept) else {}) | {"all": ["*"]}
