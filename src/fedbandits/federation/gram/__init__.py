"""The parties of the built-in protocols, which exchange the statistics `A` and `b`."""
