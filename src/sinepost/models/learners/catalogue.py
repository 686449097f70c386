"""Every learner, by the name that a study gives it. To add one, list its class here."""

from sinepost.errors import InputError
from sinepost.models.learners.interface import Learner
from sinepost.models.learners.regressions import Lasso, Logistic, Splines
from sinepost.models.learners.trees import Forest, XGBoost
from sinepost.study.compare import Learning
from sinepost.study.learner import Learner as Boosting

LEARNERS: dict[str, type[Learner]] = {
    "logistic": Logistic,
    "splines": Splines,
    "lasso": Lasso,
    "forest": Forest,
    "xgboost": XGBoost,
}


def make_learner(
    name: str, seed: int, options: Learning | None = None, boosting: Boosting | None = None
) -> Learner:
    if name not in LEARNERS:
        raise InputError(f"There is no learner {name!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[name](options or Learning(), boosting or Boosting(), seed)
