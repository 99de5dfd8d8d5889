"""Named algorithms: a rule, a protocol, and how figures show them."""
