"""From a cohort's predictors to the columns that a learner sees."""
