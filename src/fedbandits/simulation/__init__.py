"""Run an algorithm on a problem, and keep its regret, its ledger and its audit."""
