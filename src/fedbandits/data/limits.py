"""How large a user's data may be."""

from fedbandits.errors import InputError

MAX_ROWS = 200_000_000
MAX_COLUMNS = 20_000
MAX_VALUES = 2_000_000_000
MAX_BYTES = 20_000_000_000


def check_size(label: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise _too_large(label, f"{rows:,} rows", MAX_ROWS)
    if columns > MAX_COLUMNS:
        raise _too_large(label, f"{columns:,} columns", MAX_COLUMNS)
    if rows * columns > MAX_VALUES:
        estimate = f"{rows * columns:,} values ({rows:,} rows of {columns:,})"
        raise _too_large(label, estimate, MAX_VALUES)


def check_bytes(label: str, size: int) -> None:
    if size > MAX_BYTES:
        raise _too_large(label, f"{size:,} bytes, uncompressed", MAX_BYTES)


def _too_large(label: str, estimate: str, limit: int) -> InputError:
    return InputError(
        f"{label}: holds about {estimate}, and the limit is {limit:,}. Use a part of the data."
    )
