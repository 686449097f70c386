"""Learners and sets of predictors, compared on the same folds."""
