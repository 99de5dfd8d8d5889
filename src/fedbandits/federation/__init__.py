"""The protocols as messages, one pull at a time. Importing this loads no NumPy."""
