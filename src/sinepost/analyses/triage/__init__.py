"""Simulated triage: how much data, which learner, and what under- and overtriage."""
