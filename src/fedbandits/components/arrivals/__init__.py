"""Arrivals: the order in which clients pull."""
