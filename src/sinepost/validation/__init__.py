"""Holding out each hospital: folds, trials, elimination, tuning and evaluation."""
