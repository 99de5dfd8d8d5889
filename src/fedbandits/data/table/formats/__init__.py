"""File formats: from the bytes of a table to its cells."""
