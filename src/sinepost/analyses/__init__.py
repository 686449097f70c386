"""The companion papers' analyses."""
