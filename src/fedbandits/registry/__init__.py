"""Find the components that a name refers to, and resolve their keys. Nothing here loads NumPy."""
