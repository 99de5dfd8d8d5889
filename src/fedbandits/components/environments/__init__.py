"""Environments: `theta` and the contexts of a generated problem."""
