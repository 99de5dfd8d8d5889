"""Readers of real data: users' event tables, and MovieLens."""
