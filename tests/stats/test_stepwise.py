import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sinepost.stats import stepwise as selection
from sinepost.stats.factors import Factor, Table
from sinepost.stats.hosmer_lemeshow import hosmer_lemeshow
from sinepost.stats.stepwise import Model, stepwise


def factor_of(column):
    level, values = pd.factorize(column, sort=True)
    if pd.api.types.is_numeric_dtype(column):
        return Factor(level, values.to_numpy(dtype=float)[:, None])
    return Factor.of_levels(level, len(values))


def awkward_table(seed, rows=500, logit=-1.5):
    """Has related factors, rare levels that separate, and in odd seeds a copy of a factor."""
    random = np.random.default_rng(seed)
    common, factors = random.normal(size=rows), []
    for levels in random.integers(2, 6, size=7):
        value = common * random.random() + random.normal(size=rows)
        edges = np.quantile(value, np.sort(random.uniform(0.01, 0.99, levels - 1)))
        _, level = np.unique(np.digitize(value, edges), return_inverse=True)
        factors.append(Factor.of_levels(level, level.max() + 1))
        logit += random.normal(0, random.choice([0, 0.3, 1]), levels)[level]
    outcome = random.random(rows) < expit(logit)
    return Table(factors + factors[: seed % 2], np.ones(rows), outcome.astype(float))


@pytest.mark.parametrize(
    ("case", "direction", "from_full"),
    [
        ("forward", "forward", False),
        ("backward", "backward", True),
        ("both_from_full", "both", True),
        ("both_from_empty", "both", False),
        ("backward_bic", "backward", True),
    ],
)
def test_every_step_matches_step_aic(shared, case, direction, from_full):
    frame = pd.read_csv(shared / "reference/stepwise_inputs.csv")
    expected = json.loads((shared / "reference/stepwise.json").read_text())[case]
    outcome, names = frame.pop("y").to_numpy(dtype=float), list(frame)
    table = Table([factor_of(frame[name]) for name in names], np.ones(len(frame)), outcome)

    steps = stepwise(
        table,
        range(len(names)) if from_full else (),
        direction=direction,
        penalty=np.log(len(frame)) if "bic" in case else 2,
    )

    moves = [f"{'+' if s.factor in s.chosen else '-'} {names[s.factor]}" for s in steps[1:]]
    assert moves == expected["steps"]
    assert [s.criterion for s in steps] == pytest.approx(expected["criterion_path"], abs=1e-7)
    assert [names[at] for at in steps[-1].chosen] == expected["terms"]


@pytest.mark.parametrize("logit", [-4.5, -1.5, 4.5])
@pytest.mark.parametrize("seed", range(12))
def test_no_move_does_better_than_its_bound(seed, logit, monkeypatch):
    if seed % 2:
        monkeypatch.setattr("sinepost.stats.design._FEWEST_SPARSE_PRODUCTS", 0)
    table = awkward_table(seed, logit=logit)
    chosen = np.random.default_rng(seed).permutation(len(table.factors))[:4]
    model = Model(table, tuple(chosen.tolist()), 2)

    for factor in range(len(table.factors)):
        assert model.least_criterion_after(factor) <= model.after(factor).criterion + 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_ruling_moves_out_changes_no_choice(seed, monkeypatch):
    table, fitted = awkward_table(seed), []
    start = range(len(table.factors)) if seed > 2 else ()
    after = Model.after
    monkeypatch.setattr(Model, "after", lambda *given: fitted.append(1) or after(*given))
    quick, few = stepwise(table, start), len(fitted)
    monkeypatch.setattr(selection, "_SLACK", np.inf)

    assert quick == stepwise(table, start)
    assert few < len(fitted) - few


@pytest.mark.parametrize("rate", [0.01, 0.99])
def test_a_factor_whose_level_has_one_outcome_still_has_a_close_bound(rate):
    random = np.random.default_rng(0)
    levels = random.integers(5, size=(3, 6000))
    outcome = random.random(6000) < rate
    outcome[(levels[0] == 4) | (levels[2] == 0)] = round(rate)
    table = Table([Factor.of_levels(level, 5) for level in levels], np.ones(6000), 1.0 * outcome)

    for model in (Model(table, (1,), 2), Model(table, (0, 1), 2)):
        assert model.least_criterion_after(2) == pytest.approx(model.after(2).criterion, abs=0.01)


def test_a_limit_and_kept_factors_bind_in_either_direction():
    table = awkward_table(2, rows=5000)
    free = stepwise(table)[-1].chosen
    useless = min(set(range(7)) - set(free))

    forward = stepwise(table, [useless], keep=[useless], most=2)[-1].chosen
    backward = stepwise(table, range(7), direction="backward", keep=[useless], most=2)[-1].chosen

    assert len(free) > 2
    assert set(forward) == set(backward) == {useless, free[0]}


def test_hosmer_lemeshow_matches_r(shared):
    rows = pd.read_csv(shared / "reference/predictions.csv")
    cases = json.loads((shared / "reference/hosmer_lemeshow.json").read_text())
    for name, expected in cases.items():
        cluster, *column, groups = name.split("_")
        own = rows if cluster == "all" else rows[rows["cluster"] == cluster]
        given = own["y"], own["_".join(column)], int(groups[1:])

        found = hosmer_lemeshow(*given)._asdict()

        found["p_df_groups"] = hosmer_lemeshow(*given, held_out=True).p
        for part, value in expected.items():
            assert found[part] == pytest.approx(value, rel=1e-9), (name, part)


def test_hosmer_lemeshow_of_one_risk_is_a_binomial_test():
    outcome, risk = np.arange(100) < 30, np.full(100, 0.2)

    assert hosmer_lemeshow(outcome, risk, held_out=True)[:2] == pytest.approx((100 / 16, 1))
    assert np.isnan(hosmer_lemeshow(outcome, risk).p)
