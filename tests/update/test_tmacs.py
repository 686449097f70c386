import pandas as pd
import pytest
from streams import TMACS, stream, update

import sinepost


def predict(troponin, **findings):
    patient = dict.fromkeys(TMACS, 0) | findings | {"troponin_t_ng_l": troponin}
    return sinepost.predict("tmacs", pd.DataFrame([patient])).iloc[0]


@pytest.mark.parametrize(
    ("troponin", "findings", "risk", "band"),
    [
        (0, {}, 0.008442, "very low"),
        (5, {}, 0.013112, "very low"),
        (9, {}, 0.018615, "very low"),
        (10, {}, 0.020312, "low"),
        (14, {}, 0.028748, "low"),
        (50, {}, 0.421651, "moderate"),
        (3, {"right_arm_pain": 1}, 0.019996, "very low"),  # shown as 2.0%
        (20, {"ecg_ischaemia": 1, "sweating": "yes"}, 0.686757, "moderate"),
        (100, {}, 0.984234, "high"),
    ],
)
def test_risks_and_groups_are_the_published_equations(troponin, findings, risk, band):
    found = predict(troponin, **findings)

    assert found["risk"] == pytest.approx(risk, abs=1e-6)
    assert found["risk_band"] == band


def test_two_percent_is_crossed_at_a_troponin_of_9_822():
    assert [predict(x)["risk_band"] for x in (9.8215, 9.8225)] == ["very low", "low"]


def test_a_troponin_below_the_limit_is_half_of_it():
    assert predict("<5")["risk"] == predict(2.5)["risk"]


def test_there_is_no_risk_without_a_troponin():
    assert pd.isna(predict(None)["risk"])


def test_troponin_in_micrograms_is_refused():
    frame = stream()
    frame["troponin_t_ng_l"] = frame["troponin_t_ng_l"].replace("<5", "3").astype(float) / 1000

    with pytest.raises(sinepost.InputError, match="cannot be in ng/L"):
        update(frame)


def test_troponin_i_cannot_stand_in():
    frame = stream().rename(columns={"troponin_t_ng_l": "hs_troponin_i"})

    with pytest.raises(sinepost.InputError, match="troponin_t_ng_l"):
        update(frame)
    with pytest.raises(sinepost.InputError, match="troponin I"):
        update(frame, columns={"troponin_t_ng_l": "hs_troponin_i"})
