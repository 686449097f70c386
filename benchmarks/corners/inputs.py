"""The seven inputs: one invented population, in sizes and shapes that nothing was tuned on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import yaml
from scipy.optimize import brentq
from scipy.special import expit, logit

from sinepost.synthetic.cohort import synthetic_cohort

SEED = 8128
FIRST_DAY, DAYS = pd.Timestamp("2021-01-01"), 3 * 365
NUMERIC = [
    "age_years", "obspulsemanual", "obsresprate", "obsbpsystolic", "obssp02air", "obsbpdiastolic",
    "obstempdeg", "obsbloodsugar", "obsgcsscore", "obspainscore", "newsscore",
]  # fmt: skip
CATEGORICAL = [
    "pcrgender", "pcrethnicitytext", "initialpresentation", "pocendcode", "mobitemused",
    "inclocationtype", "obsavpu", "icntype", "previous_contact_24h",
]  # fmt: skip
ROLES = {"outcome": "outcome", "cluster": "hospital", "patient": "patient", "key": "id"}
ROLES |= {"time": "arrived"}
# A published equation to update. Its inputs are never blank.
EQUATION = {
    "intercept": -1.6,
    "numeric": {"age_years": -0.008},
    "categorical": {"icntype": {"none": 0, "IV": -0.6, "IO": -2.0}},
}
ANALYSES = {
    # The other two learners are timed as `model: lasso`, and in Python.
    "compare": {"learners": ["logistic", "forest", "xgboost"], "trees": 20, "sets": {"all": "*"}},
    "points": {},
    "update": {
        "equation": EQUATION,
        "extend": {"numeric": ["newsscore"], "categorical": ["mobitemused"]},
    },
    "triage": {"repeats": 4},
}
_COHORT = {"file": "cohort.csv", **ROLES}
_EXTERNAL = {"external": "results/study/model/model.json"}
_FOLLOW_UP = {
    "complete_through": "2024-03-01",
    "records": {
        "file": "admissions.csv",
        "system": "ICD-10",
        "patient": "patient",
        "date": "admitted",
        "codes": "diagnosis",
    },
}
# How each study differs from the plain one.
_STUDIES = {
    "study": {},
    "analyses": {"model": "none", **ANALYSES},
    "decision": {"decision": {"cap": 0.05, "danger": "false_positive", "recalibrate": "logistic"}},
    "groups": _EXTERNAL | {"groups": {"columns": ["initialpresentation", "obspulsemanual"]}},
    "follow_up": {"cohort": _COHORT | {"outcome": None, "follow_up": _FOLLOW_UP}},
    "external": _EXTERNAL,
}


@dataclass(frozen=True)
class Shape:
    heading: str
    rows: int = 20_000
    hospitals: int = 16
    prevalence: float = 0.12
    levels: int | None = None
    """Of the crew's impression, in place of its usual 99."""
    records: int | None = None
    """Of the ambulance extract. The generator has no setting for levels or prevalence."""


SHAPES = {
    "tiny": Shape("Tiny", rows=600, hospitals=4, records=2_000),
    "usual": Shape("Usual", records=33_000),
    "tenfold": Shape("Ten times", rows=200_000, records=330_000),
    "hospitals": Shape("1,000 hospitals", hospitals=1_000, records=33_000),
    "levels": Shape("5,000 levels", levels=5_000),
    "rare": Shape("1% outcome", prevalence=0.01),
    "even": Shape("50% outcome", prevalence=0.5),
}


def write_inputs(shape, folder):
    """Write a cohort, the admissions that followed it, and its studies, unless they are there."""
    if folder.exists():
        return
    random = np.random.default_rng(SEED)
    frame = synthetic_cohort(shape.rows, hospitals=shape.hospitals, seed=SEED).frame
    log_odds = logit(frame["true_risk"].to_numpy())
    if shape.levels:
        level = _long_tailed(shape.levels, shape.rows, random)
        frame["pocendcode"] = np.char.add("code ", level.astype(str))
        log_odds = log_odds + random.normal(0, 0.4, shape.levels)[level]
    shift = brentq(lambda shift: expit(log_odds + shift).mean() - shape.prevalence, -9, 9)
    frame["true_risk"] = expit(log_odds + shift)
    frame["outcome"] = random.binomial(1, frame["true_risk"])
    frame["arrived"] = FIRST_DAY + pd.to_timedelta(random.integers(0, DAYS, shape.rows), "D")
    frame = frame[[*ROLES.values(), "true_risk", *NUMERIC, *CATEGORICAL]]
    folder.mkdir()
    frame.to_csv(folder / "cohort.csv", index=False)
    _admissions(frame, random).to_csv(folder / "admissions.csv", index=False)
    plain = {"cohort": _COHORT, "predictors": {"numeric": NUMERIC, "categorical": CATEGORICAL}}
    for name, sections in _STUDIES.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump({"name": name} | plain | sections))


def _long_tailed(levels, rows, random):
    """Every level occurs, and a few are common."""
    weights = 1 / np.arange(3, levels + 3)
    rest = random.choice(levels, rows - levels, p=weights / weights.sum())
    return random.permutation(np.concatenate([np.arange(levels), rest]))


def _admissions(frame, random):
    """An infarction after each event, and something else after a third of the other rows."""
    admissions = pd.DataFrame(
        {
            "patient": frame["patient"],
            "admitted": frame["arrived"] + pd.to_timedelta(random.integers(0, 20, len(frame)), "D"),
            "diagnosis": np.where(frame["outcome"], "I214", "R074"),
        }
    )
    return admissions[(frame["outcome"] == 1) | (random.random(len(frame)) < 1 / 3)]
