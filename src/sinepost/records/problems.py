"""Reporting every problem at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from sinepost.errors import InputError


class Problems:
    """Collects the problems of steps that do not depend on one another."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, problem: str) -> None:
        self._found.append(problem)

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Note the problems of a step that fails, and carry on after it."""
        try:
            yield
        except InputError as error:
            self._found += error.problems

    def raise_any(self) -> None:
        if self._found:
            raise InputError(*dict.fromkeys(self._found))
