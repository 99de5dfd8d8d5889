"""Readers of real data: users' tables and arrays, and MovieLens."""
