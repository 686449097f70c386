import pytest

from sinepost.errors import InputError
from sinepost.readers.table import open_table
from sinepost.study.files import TableFile


@pytest.fixture
def read(tmp_path):
    """Read a path, or text or bytes as the file `t.csv`, with the settings given."""

    def read(content, kinds, ending="", **settings):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / f"t.csv{ending}"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(TableFile(file=path, **settings), kinds).read(kinds)

    return read


@pytest.fixture
def refusal(read):
    """Return the message with which a file is refused."""

    def refusal(content, kinds, **settings):
        with pytest.raises(InputError) as caught:
            read(content, kinds, **settings)
        assert caught.value.__context__ is None or caught.value.__suppress_context__
        return str(caught.value)

    return refusal


def _one_column(cells):
    return "id|x\n" + "".join(f"{row}|{cell}\n" for row, cell in enumerate(cells))


@pytest.fixture
def column(read):
    """Read cells as one column of a kind, and return a list with None for missing."""

    def column(kind, cells, **settings):
        values = read(_one_column(cells), {"x": kind}, **settings)["x"]
        return values.astype(object).where(values.notna(), None).tolist()

    return column


@pytest.fixture
def column_refusal(refusal):
    return lambda kind, cells, **settings: refusal(_one_column(cells), {"x": kind}, **settings)
