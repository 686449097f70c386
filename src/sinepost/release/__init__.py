"""Disclosure control of the report's tables."""
