"""An algorithm is a choice rule under a protocol; both work on shared ridge statistics."""
