import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def visits():
    """A clean cohort: 8 hospitals of about 500 visits, over 30 weeks."""
    rng, rows = np.random.default_rng(1), 4_000
    age = rng.integers(18, 100, rows)
    return pd.DataFrame(
        {
            "hospital": rng.choice([f"H{number}" for number in range(8)], rows),
            "arrival": pd.Timestamp("2019-07-01")
            + pd.to_timedelta(rng.integers(0, 210, rows), "D"),
            "age": age,
            "temperature": rng.normal(37, 0.6, rows).round(1),
            "complaint": rng.choice(["fall", "pain", "cough"], rows),
            "non_urgent": (rng.random(rows) < 0.4 - age / 300).astype(int),
        }
    )
