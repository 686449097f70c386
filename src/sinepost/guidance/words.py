"""Names and lists, as a study file and a message spell them."""

import re
import textwrap
from collections.abc import Iterable, Sequence

import yaml

WIDTH = 100
NAMES_ON_SCREEN = 8
_PLAIN = re.compile(r"(?!(null|yes|no|true|false|on|off)$)[a-z_./][\w./-]*", re.I | re.ASCII)


def quoted(text: str) -> str:
    """Spell any text as one line of YAML, in ASCII, which every editor saves unchanged."""
    if _PLAIN.fullmatch(text):
        return text
    return yaml.dump(text, default_style='"', width=float("inf")).strip()


def first_few(items: Sequence[str], most: int) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def listed(names: Iterable[str], most: int = NAMES_ON_SCREEN) -> str:
    return first_few([quoted(name) for name in names], most)


def wrapped(text: str, first: str, rest: str) -> list[str]:
    """Break only at spaces, so that a name stays whole. `first` and `rest` begin the lines."""
    return textwrap.wrap(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
