"""Invented extracts with a known truth."""
