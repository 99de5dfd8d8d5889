"""All that a study can name: one file each, found by its folder."""
