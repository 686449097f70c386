import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from sinepost.stats.bootstrap import Ranking, percentile_interval, resamples


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_areas_equal_scikit_learns_on_the_resampled_rows(decimals):
    random = np.random.default_rng(decimals)
    outcome, patient = random.random(300) < 0.3, random.integers(120, size=300)
    risk = (outcome + random.normal(size=300)).round(decimals)
    [counts] = resamples(120, 5, seed=1)

    auroc, auprc = Ranking(outcome, risk, patient, 120).areas(counts)

    for at, drawn in enumerate(counts.T.astype(int)):
        rows = np.repeat(np.arange(300), drawn[patient])
        assert auroc[at] == pytest.approx(roc_auc_score(outcome[rows], risk[rows]), abs=1e-12)
        assert auprc[at] == pytest.approx(average_precision_score(outcome[rows], risk[rows]))


def test_resamples_draw_as_many_patients_as_there_are_with_replacement():
    counts = np.hstack(list(resamples(50_000, 45, seed=0)))

    assert counts.shape == (50_000, 45)
    assert (counts.sum(axis=0) == 50_000).all()
    assert (counts == 0).mean() == pytest.approx(np.exp(-1), abs=0.002)
    assert len({column.tobytes() for column in counts.T}) == 45


def test_a_resample_without_events_has_no_area_and_no_say_in_the_interval():
    ranking = Ranking(np.array([True, False]), np.array([0.9, 0.1]), np.arange(2), 2)

    auroc, auprc = ranking.areas(np.array([[0], [2]], np.float32))

    assert np.isnan([auroc, auprc]).all()
    assert percentile_interval(np.append(np.arange(201.0), auroc)) == pytest.approx((5, 195))
