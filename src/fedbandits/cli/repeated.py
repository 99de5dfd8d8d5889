"""Flags that may be given several times, each time with a key and its value."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from fedbandits.study.load import pairs


def every_value(flag: str, texts: Iterable[str] | None) -> dict[str, list[str]]:
    """From texts such as `KEY=VALUE`."""
    found = defaultdict(list)
    for text in texts or []:
        for key, value in pairs(flag, [text]).items():
            found[key].append(value)
    return dict(found)


def one_value(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """From texts such as `KEY=VALUE`. Of two for one key the last counts, with a warning."""
    given = every_value(flag, texts)
    return _last_of_each(flag, [(key, value) for key in given for value in given[key]])


def by_method(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """From texts such as `METHOD: VALUE`. Of two for one method the last counts, with a warning."""
    split = [text.partition(":") for text in texts or []]
    return _last_of_each(flag, [(method.strip(), value.strip()) for method, _, value in split])


def _last_of_each(flag: str, given: list[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in given:
        if found.get(key, value) != value:
            print(
                f"Warning: {flag} gives {key!r} twice, so {value!r} replaces {found[key]!r}.",
                file=sys.stderr,
            )
        found[key] = value
    return found
