"""What every analysis returns."""

import pandas as pd


class Findings:
    """Its tables are attributes, named as a study's files are."""

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All but `predictions`, which has a row for each patient."""
        return {
            name: table
            for name, table in vars(self).items()
            if isinstance(table, pd.DataFrame) and name != "predictions"
        }

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with {', '.join(vars(self))}>"
