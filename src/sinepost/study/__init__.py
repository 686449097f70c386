"""The study file's settings. One module a stage, so editing one re-runs only its stage."""
