"""How the inner loops are compiled: numba's settings, its cache, and vector instructions."""
