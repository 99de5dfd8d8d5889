"""What a file in `components/` declares. Nothing here loads NumPy."""
