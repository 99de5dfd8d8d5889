"""Read a table as a study describes it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fedbandits.data.records import Decisions, Events

_READING = {"columns", "features", "ignore", "decimal", "time_format", "label", "components"}
_READING |= {"reward_unit", "scale_columns"}


def read_dataset(path: Path | str, options: dict[str, Any]) -> "Events | Decisions":
    """A table of any shape. `options` are those of a `Dataset`."""
    from fedbandits.data.table import read_shape  # pandas is slow to import

    reading = {key: options[key] for key in _READING}
    if options["sklearn"]:
        from fedbandits.data.bundled import read_bundled

        return read_bundled(options["sklearn"], reading)
    shape = "log" if options["logged"] else "events" if options["label"] is None else "labels"
    return read_shape(shape, path, reading)
