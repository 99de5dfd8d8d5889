"""Conclusions from the tables: rankings, comparisons and the verdicts on claims. Nothing plots."""
