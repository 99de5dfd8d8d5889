"""Read a user's event table: one row for each arm on offer at each event."""

from fedbandits.data.table.reader import read_events

__all__ = ["read_events"]
