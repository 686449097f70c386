"""Random changes to JSON-like values, and to the bytes of a file."""

import math

NUMBERS = [0, 1, -1, 2, 0.5, -0.0, 1e-320, 1e-40, 10**6, 2**31, 2**63, 1e30, -1e30, 1e39, 1e308]
NUMBERS += [-1e308, 10**400, math.nan, math.inf, -math.inf]
TEXTS = ["", " ", "x", "AGE", "none", "nan", "1e999", "é☃", "a\nb", "a\0b", "\ud800", "x" * 5000]
TEXTS += ["*", "*a" * 25 + "*b", "{risk}", "</script>", "=1+1", "a; b", "0001-01-01", "9999-12-31"]
TEXTS += [".", "..", "../x", "/", "~", "~nobody/x", "C:\\x", "x.", "{x}", "x/" * 3000]
OTHERS = [None, True, False, [], {}, [[]], [None], {"x": {}}, [1, "a"], [2, 1], ["x"] * 300]


def mutated(rng, value):
    """Return a copy with one change, at any depth."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.04:
        return _replacement(rng, value)
    copy = value.copy()
    places = list(copy) if isinstance(copy, dict) else range(len(copy))
    # Larger parts are a little likelier, so that changes reach the deep ones.
    weights = [len(str(copy[place])) ** 0.3 for place in places]
    [at], other, chance = rng.choices(places, weights), rng.choice(places), rng.random()
    if chance < 0.04:
        del copy[at]
    elif chance < 0.08:
        copy[at], copy[other] = copy[other], copy[at]
    elif chance < 0.12 and isinstance(copy, list):
        copy.insert(other, copy[at])
    elif chance < 0.12:
        copy[rng.choice([*TEXTS, at.upper()])] = copy.pop(at)
    else:
        copy[at] = mutated(rng, copy[at])
    return copy


def _replacement(rng, value):
    chance = rng.random()
    if chance < 0.03:
        for _ in range(rng.choice([1, 3, 100])):
            value = [value]
        return value
    if chance < 0.3 or not isinstance(value, int | float | str):
        return rng.choice(rng.choice([NUMBERS, TEXTS, OTHERS]))
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return rng.choice([*TEXTS, value.upper(), f" {value}"])
    return rng.choice([*NUMBERS, value + 1, value - 1, -value])


def damaged(rng, content, pieces):
    """Cut, repeat, overwrite or insert, once or twice. `pieces` are the format's own syntax."""
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(content) + 1)
        stop = start + rng.choice([0, 0, 1, 1, 5, 50, len(content)])
        piece = rng.choice(pieces).encode()
        middle = rng.choice([b"", content[start:stop] * 2, rng.randbytes(1), piece, piece])
        content = content[:start] + middle + content[stop:]
    return content
