"""What may leave of the `update` tables."""

from sinepost.release.rule import Rule

RULES: dict[str, Rule] = {}
