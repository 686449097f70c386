import pandas as pd
import pytest

from sinepost.features.encoding import encode
from sinepost.features.missingness import screen_predictors
from sinepost.readers.table import table_of_frame
from sinepost.study.missingness import Missingness


def encoded(cells, kind, tmp_path, **settings):
    read = table_of_frame(pd.DataFrame({"past": cells}), "cohort").read({"past": kind})
    read.to_parquet(tmp_path / "predictors.parquet")
    predictors = pd.read_parquet(tmp_path / "predictors.parquet")
    [variable], _ = screen_predictors(predictors, Missingness(**settings))
    return variable, encode(predictors, [variable]).toarray().tolist()


def test_each_item_is_a_column_whatever_its_order_case_or_separator(tmp_path):
    cells = ["Fall; head  injury", "HEAD INJURY,fall,fall;", "pain", " ; "]

    variable, rows = encoded(cells, "multiple", tmp_path)

    assert variable.levels == ("fall", "head injury", "pain")
    assert rows == [[1, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    "kind, levels",
    [("icd10", ("asthma", "i21", "r55")), ("multiple", ("asthma", "i21.0", "i219", "r55x"))],
)
def test_icd10_codes_are_cut_only_when_asked(kind, levels, tmp_path):
    variable, _ = encoded(["I21.0;I219", "R55X", "asthma"], kind, tmp_path)

    assert (variable.levels, variable.icd10) == (levels, kind == "icd10")


def test_a_blank_list_can_mean_none(tmp_path):
    variable, rows = encoded(["a", None, "NA"], "multiple", tmp_path, blank_means_none="past")

    assert variable.levels == ("a", "none")
    assert rows == [[1, 0], [0, 1], [0, 1]]
