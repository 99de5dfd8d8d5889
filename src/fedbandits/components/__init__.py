"""All that a study can name: one file each, found by its folder.

A file whose name starts with `_` is a helper of its neighbours.
"""
