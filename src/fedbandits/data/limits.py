"""How large a user's data may be."""

from fedbandits.errors import InputError

MAX_ROWS = 200_000_000
MAX_COLUMNS = 20_000
MAX_VALUES = 2_000_000_000
MAX_BYTES = 20_000_000_000
# The learner's dimension d may be at most this on labelled rows and logs.
MAX_DIMENSION = 10_000


class TooLargeError(InputError):
    """The data is beyond a limit. A file's first rows are enough to raise this error."""


def check_size(label: str, rows: int, columns: int) -> None:
    """Refuse data with too many rows, columns or values. `label` names it in the message."""
    if rows > MAX_ROWS:
        raise _too_large(label, f"{rows:,} rows", MAX_ROWS)
    if columns > MAX_COLUMNS:
        raise _too_large(label, f"{columns:,} columns", MAX_COLUMNS)
    if rows * columns > MAX_VALUES:
        estimate = f"{rows * columns:,} values ({rows:,} rows of {columns:,})"
        raise _too_large(label, estimate, MAX_VALUES)


def check_bytes(label: str, size: int) -> None:
    """Refuse a file whose uncompressed size, in bytes, is above the limit."""
    if size > MAX_BYTES:
        raise _too_large(label, f"{size:,} bytes, uncompressed", MAX_BYTES)


def check_dimension(label: str, features: int, arms: int, advice: str | None = None) -> None:
    """Refuse a table that would make the learner's dimension `d` too large.

    Each arm has its own copy of the features and of a constant 1. `label` names the table in the
    message, and `advice` replaces the usual remedy.
    """
    if (dimension := (features + 1) * arms) <= MAX_DIMENSION:
        return
    most = MAX_DIMENSION // arms - 1
    advice = advice or (
        f"Reduce the features with the `components` option (--components), to at most {most:,}, "
        "or leave columns out with `ignore`."
        if most > 0
        else "The `components` option cannot make room for so many arms: use fewer."
    )
    raise TooLargeError(
        f"{label}: is too wide. At least {features:,} features and a leading 1, for each of "
        f"{arms:,} arms, give d = {dimension:,}, and the limit is {MAX_DIMENSION:,}. {advice}"
    )


def check_reducible(label: str, rows: int, features: int, components: int) -> None:
    """Refuse a table that is too large to reduce by PCA to so many `components`."""
    if features > MAX_DIMENSION:
        raise TooLargeError(
            f"{label}: has {features:,} features, and `components` can reduce at most "
            f"{MAX_DIMENSION:,}. Leave columns out with `ignore`."
        )
    check_size(label, rows, min(features, components))


def _too_large(label: str, estimate: str, limit: int) -> TooLargeError:
    return TooLargeError(
        f"{label}: holds about {estimate}, and the limit is {limit:,}. Use a part of the data."
    )
