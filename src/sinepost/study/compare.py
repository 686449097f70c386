"""Learners, compared on the same folds."""

from sinepost.study.section import Section


class Compare(Section):
    """Learners, compared on the same folds."""
