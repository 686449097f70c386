"""Finding names in prose, however they are capitalised, spaced or punctuated."""

import re
from collections.abc import Mapping

from sinepost.readers.labels import folded

_STOCK_WORDS = {"all", "unknown", "missing", "other", "others", "none", "hospital"}


class Phrases:
    """Looks up runs of words, so its time does not grow with the number of names."""

    def __init__(self, stand_ins: Mapping[str, str], word: str = r"[^\W_]") -> None:
        """`word` matches a letter of a word."""
        self._words = re.compile(f"{word}+")
        joined = {"".join(self._words.findall(folded(name))): name for name in sorted(stand_ins)}
        self._stand_ins = {key: stand_ins[name] for key, name in joined.items() if _tells(key)}
        self._beginnings = {key[:end] for key in self._stand_ins for end in range(len(key) + 1)}

    def replaced(self, text: str) -> str:
        """Put its stand-in for each name, taking the longest where several begin together."""
        words, pieces, done = list(self._words.finditer(text)), [], 0
        for at, first in enumerate(words):
            key, found = "", None
            for last in words[at:] if first.start() >= done else ():
                if (key := key + folded(last[0])) not in self._beginnings:
                    break
                found = (self._stand_ins[key], last.end()) if key in self._stand_ins else found
            if found:
                pieces += [text[done : first.start()], found[0]]
                done = found[1]
        return "".join(pieces) + text[done:]


def _tells(name: str) -> bool:
    """A name such as "7", "A" or "Unknown" cannot be told from the prose itself."""
    is_short = re.fullmatch(r"\D\D?", name)
    return bool(re.search(r"[^\W\d]", name)) and not is_short and name not in _STOCK_WORDS
