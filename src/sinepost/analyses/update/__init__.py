"""Keeping a model calibrated: drift, and ways to update it."""
