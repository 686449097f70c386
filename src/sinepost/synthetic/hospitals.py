"""Invented hospitals, so that no made-up result is attached to a real one."""

from string import ascii_uppercase

import numpy as np
import pandas as pd

from sinepost.synthetic.draws import Draws

TOWNS = (
    "Arkenby", "Brindlewick", "Corvendale", "Dunmarrow", "Elverthwaite", "Fennowby",
    "Garrowmere", "Hexlethorpe", "Ingramoor", "Jorvale", "Kestlewick", "Lindermoor",
    "Marrowgate", "Nethercombe", "Orrinby", "Pellingdale", "Quarnwick", "Ravelthorpe",
    "Skellowmere", "Tarnowby", "Ullerdale", "Vexley", "Wrenthwaite", "Yarrowmoor",
)  # fmt: skip
KINDS = ("General Hospital", "Royal Infirmary", "District Hospital")


def invent_hospitals(count: int, seed: int) -> pd.DataFrame:
    """Return each hospital's `site`, `name`, `size`, case mix and own `effect` on the log odds."""
    draws = Draws(count, seed, 0, "hospitals")
    effect = draws.normal(sd=0.12)
    size = draws.rng.permutation(np.geomspace(1, 4, count))
    return pd.DataFrame(
        {
            "site": [_site(number) for number in range(count)],
            "name": [_name(number) for number in range(count)],
            "size": size,
            "age_shift": draws.normal(sd=3.5),
            "illness_shift": draws.normal(sd=0.15),
            # Centred, so that the share of events hardly depends on the seed.
            "effect": effect - np.average(effect, weights=size),
        }
    )


def _site(number: int) -> str:
    """As in real codes, the first three characters are the trust."""
    site, trust = divmod(number, len(ascii_uppercase))
    return f"ZZ{ascii_uppercase[trust]}{site + 1:02d}"


def _name(number: int) -> str:
    namesakes, town = divmod(number, len(TOWNS))
    name = f"{TOWNS[town]} {KINDS[number % len(KINDS)]}"
    return f"{name} {namesakes + 1}" if namesakes else name
