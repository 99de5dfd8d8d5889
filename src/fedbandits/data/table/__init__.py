"""Read a user's table: of events with a row for each arm, of labelled rows, or a logged policy."""

from fedbandits.data.table.reader import read_events, read_labels, read_log, read_shape

__all__ = ["read_events", "read_labels", "read_log", "read_shape"]
