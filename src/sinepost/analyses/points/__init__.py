"""A score of whole points: its derivation, validation and card."""
