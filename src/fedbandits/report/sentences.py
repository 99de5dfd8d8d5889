"""Pieces of the sentences on what an experiment found. A clause has no capital and no full stop."""

from collections.abc import Iterable, Sequence
from typing import Any

from fedbandits.registry.keys import REWARDS
from fedbandits.results.measures import Measure
from fedbandits.results.phrases import capitalised, exact, listed, noun_for, number

MOST_NAMED = 3  # methods in one sentence


class Detail(str):
    """A clause that a brief finding leaves out."""


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."


def led_by(lead: str, clauses: Sequence[str]) -> list[str]:
    """The clauses, with the first starting with these words, if there are any."""
    first, *rest = clauses
    return [f"{lead}, {first}" if lead else first, *rest]


def in_series(parts: Sequence[str]) -> str:
    """As `listed`, with a comma before the last, for parts that have an `and` of their own."""
    return listed(parts) if len(parts) == 1 else f"{', '.join(parts[:-1])}, and {parts[-1]}"


def mean_of(cell: Any, measure: Measure) -> str:
    return number(cell[measure.mean])


def span(values: Iterable[float]) -> str:
    """Such as `3 to 40`, or `3` if the least and the most read the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([number(ordered[0]), number(ordered[-1])]))


def few_or_span(values: Sequence[float]) -> str:
    """Such as `3, 9 and 5`, or `3 to 40` for more."""
    return listed(map(number, values)) if len(values) <= MOST_NAMED else span(values)


def has_the_best(measure: Measure) -> str:
    if measure.name in REWARDS:
        return f"earns the most {measure.noun}"
    if measure.name == "regret" and not measure.maximise:
        return f"has the least {measure.noun}"
    return f"has the {'highest' if measure.maximise else 'lowest'} {measure.noun}"


def as_it_goes(key: str, values: Sequence[float]) -> str:
    return f"as {noun_for(key)} goes from {exact(values[0])} to {exact(values[-1])}"
