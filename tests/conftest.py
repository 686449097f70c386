import os
from pathlib import Path

import pytest

pytest_plugins = ["browser"]


@pytest.fixture(scope="session")
def shared():
    """The folder of real cohorts and R's values, which cannot be part of this project."""
    folder = os.environ.get("SINEPOST_SHARED")
    if not folder:
        pytest.skip("SINEPOST_SHARED is not set")
    return Path(folder)
