"""The study file's model, and its expansion into cells and jobs. Nothing here imports NumPy."""
