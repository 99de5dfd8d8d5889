"""Compile a user's rule once, and call it by its address from any compiled loop."""
