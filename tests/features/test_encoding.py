import numpy as np
import pandas as pd
import pytest
from tables import table

from sinepost import InputError
from sinepost.features.encoding import Variable, encode
from sinepost.features.missingness import screen_predictors
from sinepost.study.missingness import Missingness


def predictors(text, numbers=()):
    frame = table(text, numbers)
    return frame.astype({name: "category" for name in frame if name not in numbers})


def as_xgboost_sees(matrix):
    dense = np.full(matrix.shape, np.nan)
    entries = matrix.tocoo()
    dense[entries.row, entries.col] = entries.data
    return dense


def test_predictor_exactly_at_the_limit_is_kept():
    frame = pd.DataFrame({"at": [np.nan] * 3 + [2.0] * 7, "over": [np.nan] * 4 + [2.0] * 6})

    variables, decisions = screen_predictors(frame, Missingness())

    assert [variable.name for variable in variables] == ["at"]
    assert decisions["missing_share"].tolist() == [0.3, 0.4]


def test_event_only_fields_become_none_before_the_filter():
    frame = predictors(
        """
        drug    | drug_dose | rhythm
        aspirin |       300 | sinus
                |           |
                |           |
        none    |           |
        """,
        numbers=["drug_dose"],
    )

    variables, decisions = screen_predictors(frame, Missingness(blank_means_none=["DRUG*"]))

    assert decisions["kept"].tolist() == [True, True, False]
    assert variables[0].levels == ("aspirin", "none")
    np.testing.assert_array_equal(
        as_xgboost_sees(encode(frame, variables)),
        [[1, np.nan, 300], [np.nan, 1, 0], [np.nan, 1, 0], [np.nan, 1, 0]],
    )


def test_a_measured_zero_differs_from_a_missing_value():
    frame = predictors("pain | given\n0 | 0\n | 1\n1 | 0", numbers=["pain", "given"])

    variables, _ = screen_predictors(frame, Missingness(max_missing_share=1))

    np.testing.assert_array_equal(
        as_xgboost_sees(encode(frame, variables)), [[np.nan, 0], [1, np.nan], [np.nan, 1]]
    )


def test_levels_keep_their_columns_whatever_the_batch_holds():
    variables = [Variable(name="oxygen", kind="category", levels=("<92%", ">92%"))]

    matrix = encode(predictors("oxygen\n>92%\n[not recorded]"), variables)

    assert matrix.toarray().tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize("rows", [1, 500, 40_000])
def test_encoding_equals_plain_dummies(rows):
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(
        {
            "a": pd.Categorical(random.choice(["x", "y", "z", None], rows)),
            "b": random.choice([0, 1.5, -2, np.nan], rows),
            "c": pd.Categorical(random.choice(["u", "v"], rows)),
        }
    )
    variables = [
        Variable(name="a", kind="category", levels=tuple(frame["a"].cat.categories)),
        Variable(name="b", kind="number"),
        Variable(name="c", kind="category", levels=tuple(frame["c"].cat.categories)),
    ]

    a, c = (pd.get_dummies(frame[name], dtype=float).replace(0, np.nan) for name in "ac")

    expected = np.column_stack([a, frame["b"], c])
    np.testing.assert_array_equal(as_xgboost_sees(encode(frame, variables)), expected)


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([np.nan, 1], {}, "the best, pulse, is 50% blank"),
        ([1, 2], {"blank_means_none": ["puls"]}, "names puls, which is not among"),
        ([1, 1e300], {}, "pulse has values beyond"),
    ],
)
def test_unusable_predictors_are_refused_with_the_cause(values, settings, message):
    with pytest.raises(InputError, match=message):
        screen_predictors(pd.DataFrame({"pulse": values}, dtype=float), Missingness(**settings))
