"""Tidy tables, intervals, bounds and claims. Nothing here plots."""
