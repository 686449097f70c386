"""How a predictor is named and measured."""

from sinepost.study.section import Section


class VariableDetails(Section):
    """How a predictor is named and measured."""
