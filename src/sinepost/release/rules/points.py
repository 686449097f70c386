"""What may leave of the `points` tables."""

from sinepost.release.rule import Rule

RULES: dict[str, Rule] = {}
