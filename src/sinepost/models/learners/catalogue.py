"""Every learner. To add one, write its class in `regressions.py` or `trees.py`."""

import inspect

from sinepost.errors import InputError
from sinepost.models.learners import regressions, trees
from sinepost.models.learners.interface import Learner
from sinepost.study.compare import Learning
from sinepost.study.learner import Learner as Boosting


def learners() -> dict[str, type[Learner]]:
    """A study calls each by its class's name, in lower case."""
    return {
        name.lower(): found
        for module in (regressions, trees)
        for name, found in inspect.getmembers(module, inspect.isclass)
        if issubclass(found, Learner) and not inspect.isabstract(found)
    }


def make_learner(
    name: str, seed: int, options: Learning | None = None, boosting: Boosting | None = None
) -> Learner:
    known = learners()
    if name not in known:
        raise InputError(f"There is no learner {name!r}. Choose from {', '.join(sorted(known))}.")
    return known[name](options or Learning(), boosting or Boosting(), seed)
