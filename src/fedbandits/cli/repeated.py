"""Flags that may be given several times, each time with a key and its value."""

from collections import defaultdict
from collections.abc import Iterable

from fedbandits.errors import InputError
from fedbandits.study.load import pairs


def every_value(flag: str, texts: Iterable[str] | None) -> dict[str, list[str]]:
    """From texts such as `KEY=VALUE`."""
    found = defaultdict(list)
    for text in texts or []:
        for key, value in pairs(flag, [text]).items():
            found[key].append(value)
    return dict(found)


def one_value(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """From texts such as `KEY=VALUE`. Two values for one key are refused."""
    given = every_value(flag, texts)
    return _without_conflict(flag, [(key, value) for key in given for value in given[key]])


def by_method(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """From texts such as `METHOD: VALUE`. Two values for one method are refused."""
    split = [text.partition(":") for text in texts or []]
    return _without_conflict(flag, [(method.strip(), value.strip()) for method, _, value in split])


def _without_conflict(flag: str, given: list[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in given:
        if found.setdefault(key, value) != value:
            raise InputError(f"{flag}: {key!r} is given twice, as {found[key]!r} and {value!r}")
    return found
