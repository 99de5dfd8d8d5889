"""A study's tables: gathering them, reading them, and naming their methods and problems."""
