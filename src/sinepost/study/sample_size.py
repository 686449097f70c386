"""What the sample size is judged against."""

from sinepost.study.section import Section


class SampleSize(Section):
    """What the sample size is judged against."""
