"""Read a table as a study describes it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fedbandits.data.records import Decisions, Events


def read_dataset(path: Path | str, options: dict[str, Any]) -> "Events | Decisions":
    """Read a study's table as events, labelled rows or a log, as its `Dataset` options say.

    The option `sklearn` names a table bundled with scikit-learn, and `logged` marks a log.
    """
    # These imports are late because pandas and scikit-learn are slow to load.
    from fedbandits.data.table import read_shape
    from fedbandits.data.table.options import EVERY_OPTION

    reading = {name: value for name, value in options.items() if name in EVERY_OPTION}
    if options["sklearn"]:
        from fedbandits.data.bundled import read_bundled

        return read_bundled(options["sklearn"], reading)
    if options["logged"]:
        return read_shape("log", path, reading)
    if reading.get("label") is None and reading.get("rewards") is None:
        return read_shape("events", path, reading)
    return read_shape("labels", path, reading)
