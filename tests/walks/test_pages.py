import pytest
from walks.pages import shows

SHOWN = "Read 3,805 rows in 1 s.\n...\nC 0.80"


def test_a_page_may_skip_lines_and_give_its_own_time():
    assert shows(SHOWN, "Read  3,805 rows in 2 min.\nmore\nlines\nC 0.812\n")


@pytest.mark.parametrize(
    "printed",
    [
        "Read 3,806 rows in 1 s.\nC 0.80",
        "Read 3,805 records in 1 s.\nC 0.80",
        "Read 3,805 rows in 1 s.\nC 0.75",
        "Read 3,805 rows in 1 s.\nC 0.80\nTraceback",
    ],
)
def test_another_count_word_or_result_is_not_what_the_page_shows(printed):
    assert not shows(SHOWN, printed)
