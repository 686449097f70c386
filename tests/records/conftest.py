from itertools import count
from types import SimpleNamespace

import pytest
from tables import table

from sinepost.records.preparation import prepare
from sinepost.records.problems import Problems
from sinepost.study.study import Study


@pytest.fixture
def saved(tmp_path):
    """Save a table, given as a frame or as text, and return its path."""
    numbers = count(1)

    def save(rows):
        path = tmp_path / f"table{next(numbers)}.csv"
        (table(rows) if isinstance(rows, str) else rows).to_csv(path, index=False)
        return path

    return save


@pytest.fixture
def stages():
    """Take a study as far as its cohort, and return each stage's results."""

    def run(study):
        made = prepare(study, problems := Problems())
        problems.raise_any()
        removed = made.flow[made.flow["removed"] > 0].set_index("step")["removed"].to_dict()
        return SimpleNamespace(
            read=made.ingested,
            links=made.links,
            coded=made.linked,
            cohort=made.cohort,
            removed=removed,
        )

    return run


@pytest.fixture
def study_of(saved):
    """Make a study of two tables. Columns that are left out describe a conveyed, admitted adult."""

    def make(ambulance, emergency, *, hospitals=None, **sections):
        ours, theirs = (table(t) if isinstance(t, str) else t for t in (ambulance, emergency))
        usual = {"AEDEPTTYPE": "01", "AEATTENDCAT": "1", "AEARRIVALMODE": "1", "SITETRET": "A1"}
        usual |= {"AEATTENDDISP": "01", "INVEST2_01": "24", "TREAT2_01": "99"}
        theirs = theirs.assign(**{name: code for name, code in usual.items() if name not in theirs})
        ours = ours if "pcrage" in ours else ours.assign(pcrage="50")
        extracts = {
            "ambulance": {"file": saved(ours), "hospitals": hospitals or {}},
            "emergency": {"file": saved(theirs)},
        }
        predictors = {"numeric": ["age_years", "previous_contact_24h"]}
        return Study(name="test", extracts=extracts, **{"predictors": predictors} | sections)

    return make
