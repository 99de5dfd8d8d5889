"""The study file: its schema, and its expansion into cells. Nothing here loads NumPy."""
