"""Numbers and settings in words, for claims, figures and reports alike."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fedbandits.registry.catalog import ALGORITHMS, RULES
from fedbandits.results.grouping import PROBLEM
from fedbandits.results.options import PART_KEYS, has_look, is_variant, name_of, options_of
from fedbandits.study.selecting import TUNED

PHRASES = {
    "task": "{}",
    "horizon": "T = {}",
    "clients": "M = {}",
    "dim": "d = {}",
    "arms": "K = {}",
    "noise": "noise {}",
    "gap": "gap {}",
    "arrival": "{} arrival",
    "ridge": "ridge {}",
    "loss": "loss {}",
    "delay": "delay {}",
    "method": "{}",
    "threshold": "threshold {}",
    "fixed_gap": "gap {}",
    "fixed_threshold": "threshold {}",
}
WORDS = {
    "pull": "Pulls so far",
    "horizon": "Horizon T (pulls)",
    "clients": "Clients M",
    "dim": "Dimension d",
    "gap": "Gap between the arms",
    "noise": "Noise level",
    "flipped": "Pulls with flipped rewards",
    "regret": "Regret",
    "messages": "Messages",
    "exchanges": "Exchanges with the server",
    "scalars": "Scalars sent",
    "bits_sent": "Bits sent",
    "budget": "Budget",
    "loss": "Chance that an exchange is lost",
    "delay": "Delay (pulls)",
    "skew": "Dirichlet parameter (lower is more skewed)",
    "privacy_epsilon": "Privacy budget ε",
    "switches": "Switches of the model",
}
# A column in a sentence, where its own name would not do.
_NOUNS = {
    "task": "the problem",
    "noise": "the noise",
    "ridge": "the ridge",
    "arrival": "the order of arrival",
    "horizon": "the horizon",
    "clients": "the number of clients",
    "dim": "the dimension",
    "arms": "the number of arms",
    "threshold": "the threshold",
    "batches": "the number of batches",
    "flipped": "the number of flipped rewards",
    "switches": "the number of switches",
    "loss": "the chance of a lost exchange",
    "delay": "the delay",
    "privacy_epsilon": "the privacy budget ε",
    "reward_per_pull": "reward a pull",
}
_OPTIONS = {
    "privacy_epsilon": "ε = {}",
    "privacy_delta": "δ = {}",
    "batches": "{} batches",
    "flipped": "{} flipped rewards",
    "switches": "{} switches",
    "protocol": "{} protocol",
    "regroup": "in rounds",
    "push_to": "pushes to {} clients",
}
_VALUES = {
    ("weights", "variance"): "variance-weighted",
    ("schedule", "even"): "evenly spaced",
    ("ridge", "noise"): "noise-scaled ridge",
}
# What it means to leave these keys blank.
BLANKS = {"privacy_epsilon": "no privacy", "skew": "no skew"}
DEFAULT = "default"  # the value of an option whose default moves with the problem


def number(value: float, digits: int = 3) -> str:
    """A result for a reader: whole with separators from 100 up, or else to so many digits."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    if abs(value) >= 99.95:  # it rounds to 100 or more
        return f"{value:,.0f}"
    if abs(value) >= 99.5:  # with fewer digits it would read 1e+02
        digits = max(digits, 3)
    return f"{value:.{digits}g}"


def has_interval(value: float, low: float, high: float) -> bool:
    """Whether the interval has a width. It has none with one seed, or if no seed moves it."""
    return high - low > 1e-9 * abs(value)  # anything narrower is rounding error


def in_digits(value: float, low: float, high: float) -> list[str]:
    """The value, and the ends of any interval, with enough digits to tell those apart."""
    if not has_interval(value, low, high):
        return [number(value)]
    digits = next((n for n in (3, 4, 5) if number(low, n) != number(high, n)), 3)
    return [number(each, digits) for each in (value, low, high)]


def with_interval(value: float, low: float, high: float) -> str:
    """Such as `12 (10 to 14)`, or `12` if there is no interval."""
    shown, *ends = in_digits(value, low, high)
    return f"{shown} ({ends[0]} to {ends[1]})" if ends else shown


def span(values: Iterable[float]) -> str:
    """Such as `3 to 40`, or `3` if the least and the most read the same."""
    known = sorted(value for value in values if pd.notna(value))
    if not known:
        return "unknown"
    return " to ".join(dict.fromkeys([number(known[0]), number(known[-1])]))


def words_for(name: str) -> str:
    """A column's name as an axis or a header has it."""
    return WORDS.get(name) or capitalised(name.replace("_", " "))


def noun_for(name: str) -> str:
    """A column's name as a sentence has it."""
    return _NOUNS.get(name) or name.replace("_", " ")


def capitalised(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """Such as `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def comma_joined(*phrases: str) -> str:
    """The phrases with commas between them, leaving out any that is empty."""
    return ", ".join(phrase for phrase in phrases if phrase)


def exact(value: Any) -> str:
    """A value that the study set, with enough digits to tell it from its neighbours in a sweep."""
    if isinstance(value, str | bool):
        return str(value)
    return f"{value:,.0f}" if float(value).is_integer() else f"{value:,.6g}"


def varying(table: pd.DataFrame, keys: Iterable[str]) -> list[str]:
    """Those of the columns `keys` that have several values. A blank counts as one."""
    return [key for key in keys if table[key].nunique(dropna=False) > 1]


def describe(row: Any, keys: Iterable[str]) -> str:
    """A row's values of these keys in words, such as `sphere, T = 40,000, M = 20`."""
    return ", ".join(PHRASES[key].format(_value(row, key)) for key in keys if pd.notna(row[key]))


def _value(row: Any, key: str) -> str:
    """A row's value of one key, in words."""
    if key == "method":
        return in_prose(row)
    if key == "task":  # the environment or data set, with its options
        words = [name_of(row, "task"), *option_words(options_of(row, "task"))]
        return ", ".join(words)
    if key == "arrival":
        return str(row[key]).replace("_", "-")
    return row[key] if isinstance(row[key], str) else number(row[key])


def shared_setting(table: pd.DataFrame) -> str:
    """What all the rows' problems have in common, in words."""
    differing = varying(table, PROBLEM)
    return describe(table.iloc[0], [key for key in PROBLEM if key not in differing])


def algorithm_name(algorithm: str) -> str:
    """The name that a built-in algorithm or rule has in print. A user's keeps its own."""
    declared = ALGORITHMS.get(algorithm) or RULES.get(algorithm)
    return getattr(declared, "label", "") or algorithm


def option_word(key: str, value: Any) -> str:
    """One option in words for a reader, such as `lenient`, `tuned width` or `width 0.3`."""
    words = key.replace("_", " ")
    if value is None:
        return BLANKS.get(key, f"no {words}" if key in PART_KEYS else f"default {words}")
    if value in (TUNED, DEFAULT):
        return f"{value} {words}"
    if (key, value) in _VALUES:
        return _VALUES[key, value]
    if key in _OPTIONS:
        return _OPTIONS[key].format(exact(value))
    if isinstance(value, bool):
        return words if is_variant(key, value) else f"{words} {'on' if value else 'off'}"
    if key in PART_KEYS or has_look(key, value):  # a component or a mode, whose name says enough
        return algorithm_name(value) if key == "rule" else str(value)
    return f"{words} {exact(value)}"


def option_words(options: Mapping[str, Any]) -> list[str]:
    return [option_word(key, value) for key, value in options.items()]


def method_name(cell: Any) -> str:
    """A cell's method, for a legend or a table: `FedLinUCB, personal, width 0.3`."""
    return ", ".join([algorithm_name(cell["algorithm"]), *option_words(options_of(cell))])


def in_prose(cell: Any) -> str:
    """A cell's method, for a sentence: `personal FedLinUCB with width 0.3`."""
    adjectives, rest = [], []
    for key, value in options_of(cell).items():
        if is_variant(key, value) and key not in PART_KEYS:
            adjectives.append(option_word(key, value))
        else:
            rest.append(option_word(key, value))
    name = algorithm_name(cell["algorithm"])
    if " " in name and name == name.capitalize():  # common words, such as `Random play`
        name = name.lower()
    name = " ".join([*adjectives, name])
    return f"{name} with {listed(rest)}" if rest else name


def rate_words(cell: Any) -> str:
    """What sets how often a cell communicates, in words: `threshold 0.1` or `8 batches`.

    It is '' if the cell has neither. It is also '' if the study fixed the number of batches, and
    the method's name therefore gives it already.
    """
    if pd.notna(cell["threshold"]):
        return f"threshold {number(cell['threshold'])}"
    if pd.notna(cell.get("batches")) and options_of(cell).get("batches", TUNED) == TUNED:
        return option_word("batches", cell["batches"])
    return ""


def budget_words(cells: pd.DataFrame) -> str:
    """The budget that these cells share, such as `at most 300 messages`."""
    first = cells.dropna(subset="budget_unit").iloc[0]
    return f"at most {exact(first['budget'])} {first['budget_unit']}"


def contender(cell: Any) -> str:
    """A cell's method and threshold, for a sentence: `FedLinUCB at threshold 0.1`."""
    rate = rate_words(cell)
    return f"{in_prose(cell)} at {rate}" if rate else in_prose(cell)
