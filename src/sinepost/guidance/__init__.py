"""Help before a run: a first study for an analyst's files, and a check of a study's data."""
