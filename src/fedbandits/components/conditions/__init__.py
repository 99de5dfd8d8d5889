"""Conditions: changes that any generated problem takes."""
