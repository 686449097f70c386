"""A line now and then that says how far long work has got."""

import threading
import time

SECONDS_BETWEEN_LINES = 5


class Progress:
    """Counts work done, from any thread. Plain lines read as well in a log as on a terminal."""

    def __init__(self, label: str, total: float) -> None:
        self._label = label
        self.total = total
        self._done = 0.0
        self._started = self._last_shown = time.monotonic()
        self._lock = threading.Lock()

    def advance(self, work: float = 1) -> None:
        with self._lock:
            self._done += work
            now = time.monotonic()
            elapsed = now - self._started
            # A run of hours should not fill its log.
            if now - self._last_shown < max(SECONDS_BETWEEN_LINES, min(elapsed / 10, 300)):
                return
            self._last_shown = now
            share = min(self._done / self.total, 0.99)  # the total may be an estimate
        if share > 0:
            left = duration(elapsed * (1 - share) / share)
            print(f"  {self._label}: {share:.0%} done, about {left} left", flush=True)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
