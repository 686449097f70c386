"""What happened in the emergency department, before any layout is chosen.

The codes are chosen to fit the true outcome, under NHS Digital's lists. They are written out here,
and not taken from the lists that the pipeline reads, so that each checks the other.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sinepost.synthetic.draws import Draws
from sinepost.synthetic.journeys import DAY, HOUR, minutes, wall_clock
from sinepost.synthetic.population import Block, identifiers

MOST_CODES = 5


def _codes(*rows: tuple[str, str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["kind", "snomed", "cds"])


CODES = {
    "investigation": _codes(
        ("none", "1088291000000101", "24"),
        ("minor", "27171005", "06"),  # Urinalysis
        ("minor", "167252002", "21"),  # Pregnancy test
        ("minor", "53115007", "22"),  # Dental
        ("major", "26604007", "03"),  # Full blood count
        ("major", "252167001", "05"),  # Biochemistry
        ("major", "29303009", "02"),  # Electrocardiogram
        ("major", "168537006", "01"),  # X-ray
        ("major", "77477000", "12"),  # CT
        ("major", "105000003", "16"),  # Troponin
        ("mistyped", "86944007", "CX"),
    ),
    "treatment": _codes(
        ("none", "183964008", "99"),
        ("minor", "413334001", "221"),  # Written advice
        ("minor", "266712008", "57"),  # Medicines to take away
        ("minor", "81733005", "56"),  # Dental
        ("major", "392231009", "12"),  # Cannula
        ("major", "103744005", "43"),  # Intravenous fluids
        ("major", "18629005", "511"),  # Medication
        ("major", "57485005", "40"),  # Oxygen
        ("major", "18557009", "031"),  # Sutures
        ("major", "79321009", "06"),  # Splint
        ("mistyped", "39223109", "NI"),
    ),
}
SLOTS = {field: [f"{field}_{slot + 1}" for slot in range(MOST_CODES)] for field in CODES}
"""The columns that hold positions in `CODES`, filled from the left. A blank is -1."""

_COMPLETED, _HOME, _NO_FOLLOW_UP, _GP = "182992009", "306689006", "3780001", "989501000000106"
ENDINGS = pd.DataFrame(
    [
        ("home", 55, 17, _COMPLETED, _HOME, _NO_FOLLOW_UP, "03"),
        ("gp", 30, 17, _COMPLETED, _HOME, _GP, "02"),
        ("streamed", 5, 0, "1077021000000100", _HOME, _GP, "02"),
        ("left", 10, 0, "1066321000000107", _HOME, _NO_FOLLOW_UP, "12"),
        ("clinic", 0, 5, _COMPLETED, _HOME, "301791000000104", "05"),
        ("admitted", 0, 58, _COMPLETED, "306706006", None, "01"),
        ("transferred", 0, 2, _COMPLETED, "19712007", None, "07"),
        ("died", 0, 1, "75004002", "305398007", None, "10"),
        ("unrecorded", 0, 0, None, None, None, "99"),
    ],
    columns=["ending", "if_non_urgent", "if_urgent", "status", "destination", "follow_up", "cds"],
).set_index("ending")

# Each ambulance record has ids set aside for the attendances that may go with it.
_CONVEYED, _EARLIER, _RETURN, _STRANGER, _RESUBMITTED = _KINDS = range(5)


def conveyed_attendance_ids(journeys: pd.DataFrame) -> pd.Series:
    return _ids(journeys["record"], _CONVEYED).where(journeys["attended"])


def draw_attendances(block: Block) -> pd.DataFrame:
    """Return one row an attendance: those conveyed by ambulance, and decoys who walked in."""
    rows = _arrivals(block)
    draws = block.draws("attendances", len(rows))
    urgent = (rows["outcome"] == 0).to_numpy()
    recorded = rows["outcome_recorded"].to_numpy()
    likely = np.where(
        urgent, draws.index(ENDINGS["if_urgent"]), draws.index(ENDINGS["if_non_urgent"])
    )
    ending = pd.Series(ENDINGS.index[likely]).where(recorded, "unrecorded")
    follow_up_visit = urgent & recorded & draws.chance(0.015)
    # Some are urgent only because they stayed in or had been before: the codes do not show it.
    plainly_urgent = follow_up_visit | ending.isin(["admitted", "transferred", "died"])
    major = urgent & ~(plainly_urgent & draws.chance(0.05))
    investigated = major & draws.chance(0.9)
    treated = major & (~investigated | draws.chance(0.6))
    return rows.assign(
        arrival=wall_clock(rows["arrival"]).where(rows["arrival_timed"]),
        ending=ending,
        follow_up_visit=follow_up_visit,
        major_department=rows["by_ambulance"] | draws.chance(0.8),
        incident_noted=rows["by_ambulance"] & draws.chance(0.9),
        copy=False,
        **_coded(draws, "investigation", investigated, recorded),
        **_coded(draws, "treatment", treated, recorded),
    ).sort_values("arrival", kind="stable", ignore_index=True)


def with_faults(block: Block, rows: pd.DataFrame) -> pd.DataFrame:
    """Add mistyped codes and duplicates, in such a way that no true outcome is hidden."""
    draws = block.draws("attendance faults", len(rows))
    rows = rows.copy()
    for field, slots in SLOTS.items():
        mistyped = (rows["ending"] == "admitted") & draws.chance(0.02)
        rows.loc[mistyped, slots[0]] = _positions(field, "mistyped")[0]
    exact = rows[draws.chance(0.01)]
    sparser = rows[rows["by_ambulance"] & rows["outcome_recorded"] & draws.chance(0.01)]
    sparser = sparser.assign(
        id=_ids(sparser["record"], _RESUBMITTED),
        ending="unrecorded",
        **{slot: -1 for slots in SLOTS.values() for slot in slots},
    )
    # Copies come first, so that keeping the first of each is not right by luck.
    copies = pd.concat([sparser, exact]).assign(copy=True)
    return pd.concat([copies, rows]).sort_values("arrival", kind="stable", ignore_index=True)


def _arrivals(block: Block) -> pd.DataFrame:
    journeys = block.journeys
    draws = block.draws("arrivals", len(journeys))
    conveyed = journeys.assign(
        person=journeys["person"].where(journeys["identified"]), by_ambulance=True
    )
    walked_in = conveyed.assign(by_ambulance=False, outcome=draws.chance(0.2).astype(np.int8))
    before = np.where(draws.chance(0.3), draws.between(2 * HOUR, 5 * HOUR), 2 * DAY)
    kinds = {
        _CONVEYED: conveyed[journeys["attended"]],
        _EARLIER: walked_in.assign(arrival=journeys["incident"] - minutes(before))[
            journeys["first_call"] & draws.chance(0.04)
        ],
        _RETURN: walked_in.assign(
            arrival=journeys["arrival"] + minutes(draws.between(2 * HOUR, 3 * HOUR))
        )[journeys["linkable"] & draws.chance(0.01)],
        _STRANGER: walked_in.assign(
            person=identifiers("W", journeys["record"]).where(draws.chance(0.95))
        )[draws.chance(0.08)],
    }
    return pd.concat(
        [rows.assign(id=_ids(rows["record"], kind)) for kind, rows in kinds.items()],
        ignore_index=True,
    )


def _ids(records: pd.Series, kind: int) -> pd.Series:
    return identifiers("50", records * len(_KINDS) + kind)


def _positions(field: str, kind: str) -> NDArray[np.intp]:
    return np.flatnonzero(CODES[field]["kind"] == kind)


def _coded(
    draws: Draws, field: str, major: NDArray[np.bool_], recorded: NDArray[np.bool_]
) -> dict[str, NDArray[np.int64]]:
    """List any minor codes first, so that a reader of the first code alone is caught out."""
    minors, majors = _positions(field, "minor"), _positions(field, "major")
    minor_count = draws.index([60, 32, 8]) * recorded
    major_count = draws.between(1, MOST_CODES - 2) * (major & recorded)
    first_minor, first_major = draws.index([70, 27, 3]), draws.between(0, len(majors) - 1)
    slots = [
        np.select(
            [slot < minor_count, slot < minor_count + major_count],
            [
                minors[(first_minor + slot) % len(minors)],
                majors[(first_major + slot) % len(majors)],
            ],
            -1,
        )
        for slot in range(MOST_CODES)
    ]
    # Where nothing was done, most departments say so and a few leave the field blank.
    says_none = (slots[0] < 0) & recorded & draws.chance(0.95)
    slots[0] = np.where(says_none, _positions(field, "none")[0], slots[0])
    return dict(zip(SLOTS[field], slots, strict=True))
