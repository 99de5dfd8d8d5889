"""Parties, their messages, and a simulated network. Importing this loads no NumPy."""
