"""What is held out, and how the rows that are left are split again to make choices."""

from typing import Literal

from pydantic import Field

from sinepost.study.section import Section

FEWEST_FOR_HOSPITAL_FOLDS = 4


class Folds(Section):
    """What is held out, and the inner folds on which variables and hyperparameters are chosen."""

    hold_out: Literal["hospital", "random", "time"] = "hospital"
    """Each hospital in turn; or one test set, of random patients or of the latest rows. A study
    with one hospital gets a random test set unless it asks for `time`."""
    test_share: float = Field(default=0.3, ge=0.05, le=0.9)
    """The size of that test set."""
    max_hold_outs: int | None = Field(default=64, ge=21, le=10_000)
    """With more hospitals than this, those that share their inner folds are held out a few at a
    time, in at most this many groups. `null`, or random inner folds, holds each out alone."""
    by: Literal["hospital", "random"] = "hospital"
    """Whole hospitals, shared between hold-outs; or random folds stratified by outcome. With
    fewer than four hospitals they are always random."""
    count: int = Field(default=5, ge=3, le=20)
    """The number of inner folds. The protocol's fallback is 3."""
    separate_patients: bool = True
    """Keep each patient to one side of every split, but for a split by time."""
    thin_to: float | None = Field(default=4, ge=1, le=1000)
    """Inner fits keep every row with the rarer outcome, and a weighted sample of this many times
    as many others. `null` keeps all. Models that are validated or shipped are never thinned."""
    min_column_rows: int = Field(default=8, ge=0, le=10_000)
    """Inner fits pass over a column that fewer of their rows have: it could hardly fill a leaf."""

    def groups_hold_outs(self, clusters: int) -> bool:
        """Whether some of so many hospitals share a model that leaves them all out."""
        most = self.max_hold_outs or clusters
        return self.hold_out == "hospital" and self.by == "hospital" and clusters > most
