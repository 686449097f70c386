"""From NHS extracts, or a ready table, to a cohort."""
