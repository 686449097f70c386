import pytest
from cohorts import prepare, small_cohort

from sinepost.validation.cost import estimate_cost
from sinepost.validation.eliminate import eliminate
from sinepost.validation.folds import plan_searches
from sinepost.validation.narrow import narrow
from sinepost.validation.trial import Fitter
from sinepost.validation.tune import tune
from sinepost.validation.workers import Workers


@pytest.mark.parametrize(
    ("hospitals", "settings"),
    [(16, {}), (7, {}), (3, {}), (3, {"method": "protocol", "narrow": {"keep": 2}})],
)
def test_the_number_of_fits_is_estimated_within_a_factor_of_two(hospitals, settings):
    cohort, method = prepare(small_cohort(rows=4000, hospitals=hospitals), **settings)
    fitter, searches = (
        Fitter(cohort, method.learner, Workers()),
        plan_searches(cohort, method.folds),
    )

    selections, _ = eliminate(fitter, searches, method.eliminate, method.folds)
    shortlists, _ = narrow(fitter, searches, selections, method.narrow)
    tune(fitter, searches, selections, shortlists, method.tune)

    fits = fitter.workers.fits + hospitals + 1
    assert fits / 2 < estimate_cost(cohort, method, cores=1).fits < fits * 2
