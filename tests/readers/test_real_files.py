import pandas as pd
import pytest

from sinepost.readers.table import open_table
from sinepost.study.files import TableFile


@pytest.mark.parametrize("pattern", ["cohorts/*/*.csv*", "nhs/samples/*.csv"])
def test_real_files_read_as_pandas_reads_them(shared, pattern):
    paths = sorted(shared.glob(pattern))
    assert paths
    for path in paths:
        text = pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])
        numbers = pd.read_csv(path, low_memory=False)
        numbers = numbers.select_dtypes("number").astype(float)
        table = open_table(TableFile(file=path), text.columns)
        pd.testing.assert_frame_equal(table.read_all_text(), text)
        if not numbers.empty:
            read = table.read(dict.fromkeys(numbers, "number"))
            pd.testing.assert_frame_equal(read, numbers, check_exact=True)
