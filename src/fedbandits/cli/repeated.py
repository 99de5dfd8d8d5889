"""Flags that are given more than once. None of their values is dropped without a warning."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand

from fedbandits.study.load import pairs


class CommandWarningOfRepeats(TyperCommand):
    """A command that warns when a flag which takes one value is given several times."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, after a warning for each flag of one value that is repeated."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one_value = not (option.multiple or getattr(option, "is_flag", False))
            if count > 1 and takes_one_value:
                warning = f"Warning: {option.opts[0]} is given {count} times; only the last counts."
                print(warning, file=sys.stderr)
        return super().parse_args(ctx, args)


def every_value(flag: str, texts: Iterable[str] | None) -> dict[str, list[str]]:
    """Parse texts such as `KEY=VALUE` into all the values of each key."""
    found = defaultdict(list)
    for text in texts or []:
        for key, value in pairs(flag, [text]).items():
            found[key].append(value)
    return dict(found)


def one_value(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """Parse texts such as `KEY=VALUE` into one value for each key: the last one given."""
    given = every_value(flag, texts)
    return _last_of_each(flag, [(key, value) for key in given for value in given[key]])


def by_method(flag: str, texts: Iterable[str] | None) -> dict[str, str]:
    """Parse texts such as `METHOD: VALUE` into one value for each method: the last one given."""
    split = [text.partition(":") for text in texts or []]
    return _last_of_each(flag, [(method.strip(), value.strip()) for method, _, value in split])


def _last_of_each(flag: str, given: list[tuple[str, str]]) -> dict[str, str]:
    """Turn (key, value) pairs into a dict, with a warning for each value that is replaced."""
    found: dict[str, str] = {}
    for key, value in given:
        if found.get(key, value) != value:
            print(
                f"Warning: {flag} gives {key!r} twice, so {value!r} replaces {found[key]!r}.",
                file=sys.stderr,
            )
        found[key] = value
    return found
