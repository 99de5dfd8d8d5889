"""Columns: which role each plays, and its cells as numbers, ids, times or features."""
