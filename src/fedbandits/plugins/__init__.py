"""Users' own code: finding it, calling it, and knowing what it read."""

from fedbandits.plugins.finding import (
    defined_in,
    find,
    installed,
    load_module,
    only_class,
    parameters_of,
    split_file,
    summary_of,
)
from fedbandits.plugins.guard import Guard, file_of
from fedbandits.plugins.tracking import depends_on

__all__ = [
    "Guard",
    "defined_in",
    "depends_on",
    "file_of",
    "find",
    "installed",
    "load_module",
    "only_class",
    "parameters_of",
    "split_file",
    "summary_of",
]
