"""The learner and the model file."""
