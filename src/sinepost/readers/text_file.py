"""A text file's characters, however it is compressed and encoded."""

import bz2
import gzip
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from charset_normalizer import from_bytes

from sinepost.errors import InputError

NOT_TEXT_ADVICE = (
    "Save it as CSV in UTF-8. Any other kind of file must have its usual ending, such as "
    ".xlsx or .gz."
)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 20
# zipfile raises RuntimeError for a password or a method that it lacks.
_DAMAGED = (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


class TextFile:
    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name
        with self._bytes() as stream:
            matches = from_bytes(_sample(stream), cp_isolation=_ENCODINGS, threshold=math.inf)
        # The library ranks by likeness to prose, which a table has none of.
        self._encoding = min((m.encoding for m in matches), key=_ENCODINGS.index, default="utf_8")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Open the text, with every kind of line end as a line feed."""
        with self._bytes() as stream:
            yield io.TextIOWrapper(stream, self._encoding.replace("utf_8", "utf_8_sig"))

    @contextmanager
    def _bytes(self) -> Iterator[Any]:
        try:
            with _OPENERS.get(self._path.suffix.lower(), open)(self._path, "rb") as stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"{self._name} is not text in one of the encodings UTF-8, UTF-16 and Windows-1252. "
                f"{NOT_TEXT_ADVICE}"
            ) from None
        except _DAMAGED:
            raise InputError(
                f"{self._name} is cut off, damaged or locked with a password. Get a fresh copy."
            ) from None


def _only_member(path: Path, _: str) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store"))]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise InputError(
                f"{path.name} holds {len(names)} files, not one. Unzip it, and name the table's "
                "own file or files."
            )
        return archive.open(names[0])


_OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def _sample(stream: Any) -> bytes:
    """Return the first stretch that is not ASCII. Any other fits several encodings alike."""
    while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    ending = stream.read(_SAMPLE_BYTES)
    # Stop between characters: after an ASCII byte, and on a whole UTF-16 pair.
    whole = next((end for end in range(2, len(ending), 2) if ending[end - 1] < 0x80), len(ending))
    return sample + ending[:whole]
