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

import pyarrow as pa
from charset_normalizer import from_bytes

from sinepost.errors import InputError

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
            with self._decompressed() as stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"{self._name} is not all in one of the encodings UTF-8, UTF-16 and Windows-1252. "
                "Save it again as CSV in UTF-8."
            ) from None
        except _DAMAGED:
            raise InputError(
                f"{self._name} is cut off, damaged or locked with a password. Get a fresh copy."
            ) from None

    def _decompressed(self) -> Any:
        with self._path.open("rb") as file:
            signature = file.read(6)
        if signature.startswith(b"\x1f\x8b"):
            return gzip.open(self._path)
        if signature.startswith(b"BZh") and signature[4:] == b"1A":
            return bz2.open(self._path)
        if signature.startswith(b"\xfd7zXZ"):
            return lzma.open(self._path)
        if signature.startswith(b"\x28\xb5\x2f\xfd"):
            return pa.input_stream(str(self._path), compression="zstd")
        if signature.startswith(b"PK\x03\x04"):
            return self._only_member()
        return self._path.open("rb")

    def _only_member(self) -> Any:
        with zipfile.ZipFile(self._path) as archive:
            names = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store"))]
            names = [name for name in names if not name.startswith("__MACOSX/")]
            if len(names) != 1:
                raise InputError(
                    f"{self._name} holds {len(names)} files, not one. Unzip it, and name the "
                    "table's own file or files. A workbook's name must end in .xlsx."
                )
            return archive.open(names[0])


def _sample(stream: Any) -> bytes:
    """Return the first stretch that is not ASCII. Any other fits several encodings alike."""
    while (sample := stream.read(_SAMPLE_BYTES)) and sample.isascii():
        pass
    ending = stream.read(_SAMPLE_BYTES)
    # Stop between characters: after an ASCII byte, and on a whole UTF-16 pair.
    whole = next((end for end in range(2, len(ending), 2) if ending[end - 1] < 0x80), len(ending))
    return sample + ending[:whole]
