"""What a run will cost, from the time that a small part of each job takes on the real cohort."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

Answer = TypeVar("Answer")

Timer = Callable[[], float]
"""Does a part of a job, and returns the seconds that all of it would take on one core."""


@dataclass(frozen=True)
class Estimate:
    """Of a first run, with nothing in the cache."""

    cores: int
    seconds: Mapping[str, float]
    """For the `main model`, each analysis, and `the rest`."""
    fits: int | None = None
    memory_mb: float | None = None
    """These two are known only for XGBoost as the main model."""


def timed(work: Callable[..., Answer], *arguments: Any) -> tuple[Answer, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started
