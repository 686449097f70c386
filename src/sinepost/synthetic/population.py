"""An endless invented population, in blocks that share no patient and so need little memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from sinepost.synthetic.assessments import draw_assessments
from sinepost.synthetic.draws import Draws
from sinepost.synthetic.hospitals import invent_hospitals
from sinepost.synthetic.journeys import draw_journeys
from sinepost.synthetic.risk import true_risk
from sinepost.synthetic.spelling import text

BLOCK_RECORDS = 20_000


@dataclass(frozen=True)
class Block:
    seed: int
    number: int
    journeys: pd.DataFrame
    """What truly happened, one row an ambulance record."""
    recorded: pd.DataFrame
    """Row for row with `journeys`: what the crew wrote down."""

    def draws(self, purpose: str, size: int) -> Draws:
        return Draws(size, self.seed, self.number, purpose)

    def head(self, records: int) -> "Block":
        """Keep the first records. No truth changes, since none depends on a later record."""
        return Block(
            self.seed, self.number, self.journeys.head(records), self.recorded.head(records)
        )


def population(hospitals: int, seed: int) -> Iterator[Block]:
    sites = invent_hospitals(hospitals, seed)
    for number in count():
        draws = Draws(BLOCK_RECORDS, seed, number, "population")
        journeys = draw_journeys(draws, sites, number * BLOCK_RECORDS)
        recorded = draw_assessments(draws, journeys)
        hospital = sites.iloc[journeys["hospital"]].reset_index(drop=True)
        risk = true_risk(recorded, hospital["effect"].to_numpy())
        journeys = journeys.assign(
            key=identifiers("E", journeys["record"]),
            person=identifiers("P", journeys["patient"]),
            incident_number=identifiers("", journeys["record"] + 10**8),
            site=hospital["site"],
            hospital_name=hospital["name"],
            risk=risk,
            outcome=draws.chance(risk).astype(np.int8),
        )
        yield Block(seed, number, journeys, recorded)


def identifiers(prefix: str, numbers: pd.Series) -> pd.Series:
    """Give each number below a billion its own id, in an order that looks random."""
    # The multiplier shares no factor with the modulus, so no two numbers collide.
    scrambled = (numbers.astype("int64") * 387_420_489 + 271_828_182) % 10**9
    return prefix + text(scrambled + 10**9)
