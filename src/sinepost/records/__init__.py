"""From NHS extracts, or a ready-made table, to a cohort."""
