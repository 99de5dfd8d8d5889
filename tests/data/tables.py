"""A small event table, and the comparison of what is read from it."""

from dataclasses import fields

import numpy as np

TABLE = """\
event,client,reward,price,novelty
1,paris,0.2,0.10,0.50
1,paris,0.9,0.70,0.10
2,São Paulo,-0.4,0.30,0.30
2,São Paulo,0.1,0.05,0.60
3,paris,0.5,0.25,0
"""


def assert_same_arrays(found, expected):
    assert type(found) is type(expected)
    for field in fields(expected):
        if field.name != "description":
            np.testing.assert_array_equal(
                getattr(found, field.name), getattr(expected, field.name), field.name, strict=True
            )
