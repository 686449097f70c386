"""Finished fits, kept on disk so that a stopped run loses only those in flight.

Each process appends to a log of its own, so no lock is needed and a network drive is safe, as it
is not for SQLite. A line that is torn or damaged fails its checksum and is computed again.
"""

import json
import threading
import uuid
import zlib
from pathlib import Path
from typing import Any

from sinepost.errors import InputError


class Cache:
    def __init__(self, folder: Path, code: str) -> None:
        """`code` names the code and libraries that fit. Entries made by any other are not read."""
        self._log = folder / f"{code}-{uuid.uuid4().hex[:8]}.log"
        self._lock = threading.Lock()
        self._entries: dict[str, bytes] = {}
        for log in sorted(folder.glob(f"{code}-*.log")):
            with log.open("rb") as lines:
                for line in lines:
                    check, _, entry = line.rstrip(b"\n").partition(b" ")
                    if entry and check == _check(entry):
                        key, _, value = entry.partition(b" ")
                        self._entries[key.decode()] = value

    def get(self, key: str) -> Any:
        return json.loads(self._entries.get(key, b"null"))

    def put(self, key: str, value: Any) -> None:
        entry = f"{key} {json.dumps(value, separators=(',', ':'))}".encode()
        try:
            with self._lock:
                self._log.parent.mkdir(parents=True, exist_ok=True)
                with self._log.open("ab") as log:
                    log.write(b"%s %s\n" % (_check(entry), entry))
        except OSError as error:
            raise InputError(f"Cannot write to {self._log.parent}: {error.strerror}.") from None


def shrink(folder: Path, limit_bytes: float | None) -> int:
    """Delete the oldest logs beyond a limit, and return the size of those that are left."""
    logs = sorted(folder.glob("*.log"), key=lambda log: log.stat().st_mtime)
    size = sum(log.stat().st_size for log in logs)
    while limit_bytes is not None and size > limit_bytes:
        size -= logs[0].stat().st_size
        logs.pop(0).unlink()
    return size


def _check(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)
