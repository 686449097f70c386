"""Processes, for many small fits. Those are mostly Python, so threads would only take turns.

Unlike the standard library's, loky's processes do not run the user's script again as they start.
"""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from sinepost.children import ENVIRONMENT, end_with
from sinepost.validation.workers import Workers

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 2.0
"""A process takes about a second to start, so work that ends sooner than this starts none."""

_adopted: Callable[..., Any]


def in_processes(function: Callable[..., Answer], workers: Workers) -> Callable[..., Answer]:
    """Return a pure `function`'s twin, which the workers can call side by side.

    Each process is sent `function` once, so bind any large data to it. The processes end with the
    `for_each` that started them: while they live, this process cannot exit.
    """
    if workers.cores == 1:
        return function
    lock, first_call = threading.Lock(), cache(time.monotonic)

    @cache
    def pool() -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        # As bytes, or each process would have to finish its imports before the next could start.
        sent = pickle.dumps(function), os.getpid()
        new = ProcessPoolExecutor(workers.cores, initializer=_adopt, initargs=sent, env=ENVIRONMENT)
        workers.afterwards.callback(new.shutdown, wait=False)
        workers.afterwards.callback(pool.cache_clear)
        return new

    def twin(*arguments: Any) -> Answer:
        if first_call() + PATIENCE_SECONDS > time.monotonic():
            return function(*arguments)
        with lock:
            answer = pool().submit(_call, *arguments)
        return answer.result()

    return twin


def _adopt(function: bytes, parent: int) -> None:
    global _adopted
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    end_with(parent)
    _adopted = pickle.loads(function)


def _call(*arguments: Any) -> Any:
    return _adopted(*arguments)
