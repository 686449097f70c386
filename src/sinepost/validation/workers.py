"""A pool of workers that does each piece of work once, however many ask for it.

They are threads: XGBoost releases the interpreter while it fits, and threads share the data.
"""

import hashlib
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from sinepost.errors import InputError
from sinepost.progress import Progress
from sinepost.validation.cache import Cache

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_CALLERS = 32
SWITCH_SECONDS = 1e-4
"""A fit needs the interpreter after each tree, and by default may wait 5 ms for it."""


class ShardFinished(Exception):
    """Ends a job that had only its share of the work to put in the cache."""


class Workers:
    def __init__(
        self, cores: int = 1, cache: Cache | None = None, shard: slice | None = None
    ) -> None:
        if cores < 1:
            raise InputError("cores should be at least 1.")
        self.fits = 0
        """Pieces of work done, as against shared or found in the cache."""
        self.cores = cores
        self.afterwards = ExitStack()
        """Closed as each `for_each` ends, however it ends."""
        self._cache = cache
        self._shard = shard
        self._lock = threading.Lock()
        self._asked: dict[str, Future[Any]] = {}

    def for_each(
        self, caller: Callable[[Item], Answer], items: Sequence[Item], progress: Progress
    ) -> list[Answer]:
        """Run `caller` on all items side by side. Each spends its time waiting in `gather`."""
        own = items[self._shard or slice(None)]
        progress.total *= len(own) / len(items) if self._shard else 1
        self._progress = progress
        self._pool = ThreadPoolExecutor(self.cores)
        callers = ThreadPoolExecutor(max(MOST_CALLERS, 2 * self.cores))
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            answers = list(callers.map(caller, own))
        finally:
            # After an error or Ctrl-C, this fails the waiting callers and so ends them.
            self._pool.shutdown(cancel_futures=True)
            callers.shutdown(cancel_futures=True)
            self.afterwards.close()
            self._asked.clear()
            sys.setswitchinterval(usual)
        if self._shard:
            raise ShardFinished
        return answers

    def gather(self, work: Sequence[tuple[str, Callable[[], Any]]]) -> list[Any]:
        """Return each function's answer, which must suit JSON.

        Each comes with a recipe: text that differs whenever the answer could.
        """
        keys = [hashlib.sha256(recipe.encode()).hexdigest()[:32] for recipe, _ in work]
        with self._lock:
            for key, (_, function) in zip(keys, work, strict=True):
                if key not in self._asked:
                    self._asked[key] = self._pool.submit(self._answer, key, function)
            futures = [self._asked[key] for key in keys]
        answers = []
        for future in futures:
            answers.append(future.result())
            self._progress.advance()
        return answers

    def run(self, function: Callable[[], Answer]) -> Answer:
        """Give a thread to work that is neither shared nor kept."""
        return self._pool.submit(function).result()

    def _answer(self, key: str, function: Callable[[], Any]) -> Any:
        if self._cache and (kept := self._cache.get(key)) is not None:
            return kept
        answer = function()
        if self._cache:
            self._cache.put(key, answer)
        with self._lock:
            self.fits += 1
        return answer
