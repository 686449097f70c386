"""Figures and the page, drawn from aggregate tables alone."""
