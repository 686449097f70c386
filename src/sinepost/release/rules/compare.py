"""What may leave of the `compare` tables."""

from sinepost.release.rule import Rule

RULES: dict[str, Rule] = {}
