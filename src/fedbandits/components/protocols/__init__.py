"""Protocols: whose statistics a client decides from, and when they are exchanged."""
