"""Confidence intervals over seeds, and over the rows of a data set."""
