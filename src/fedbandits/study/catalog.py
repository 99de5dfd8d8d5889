"""Every algorithm, environment and arrival pattern by name, with the keys that each takes."""

import re
from dataclasses import dataclass, field
from typing import Any

from fedbandits import plugins
from fedbandits.errors import InputError, unknown
from fedbandits.interfaces import Algorithm, ChoiceRule, Environment
from fedbandits.study.keys import Values

PROTOCOLS = ("asynchronous", "synchronous", "push", "centralised", "none")
TRIGGERED = PROTOCOLS[:3]


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    keys: tuple[str, ...] = ()
    rule: str | None = None
    protocol: str | None = None
    plugin: type | None = None
    parameters: dict[str, Any] = field(default_factory=dict)  # a plugin's own, with defaults


def _by_name(*entries: Entry) -> dict[str, Entry]:
    return {entry.name: entry for entry in entries}


_CONFIDENCE = ("noise_scale", "delta")
ALGORITHMS = _by_name(
    Entry(
        "async_fedsuplinucb",
        "Asynchronous FedSupLinUCB (Fan et al. 2023)",
        (*_CONFIDENCE, "threshold", "explore", "sync_layers"),
        "s_lucb",
        "asynchronous",
    ),
    Entry(
        "sync_fedsuplinucb",
        "Synchronous FedSupLinUCB (Fan et al. 2023)",
        (*_CONFIDENCE, "threshold", "explore"),
        "s_lucb",
        "synchronous",
    ),
    Entry(
        "fedlinucb",
        "FedLinUCB (He et al. 2022)",
        (*_CONFIDENCE, "threshold", "beta"),
        "ucb",
        "asynchronous",
    ),
    Entry(
        "dislinucb",
        "DisLinUCB (Wang et al. 2019)",
        (*_CONFIDENCE, "threshold", "beta"),
        "ucb",
        "synchronous",
    ),
    Entry(
        "async_linucb",
        "Async-LinUCB (Li and Wang 2022)",
        (*_CONFIDENCE, "threshold", "beta"),
        "ucb",
        "push",
    ),
    Entry(
        "linucb",
        "One LinUCB that sees every pull (Abbasi-Yadkori et al. 2011)",
        (*_CONFIDENCE, "beta"),
        "ucb",
        "centralised",
    ),
    Entry(
        "suplinucb",
        "One SupLinUCB that sees every pull (Chu et al. 2011)",
        ("delta",),
        "suplinucb",
        "centralised",
    ),
    Entry(
        "independent", "Each client runs S-LUCB alone", (*_CONFIDENCE, "explore"), "s_lucb", "none"
    ),
    Entry("random", "A uniformly random arm", (), "uniform", "none"),
)

ENVIRONMENTS = _by_name(
    Entry("sphere", "theta and contexts uniform on the unit sphere"),
    Entry("cube", "Contexts uniform on a cube, and a flat theta (He et al. 2022)"),
    Entry("hard", "Two opposite arms on one axis at a time, a small gap apart", ("gap", "rung")),
    Entry("drifting", "Contexts in a small subspace that moves to unseen axes", ("rank",)),
    Entry("siloed", "Each client mostly sees its own few axes", ("rank", "leak")),
)

ARRIVALS = _by_name(
    Entry("random", "A uniform shuffle of round_robin"),
    Entry("round_robin", "The clients take turns"),
    Entry("click_leave", "All of one client's pulls, then the next client's"),
    Entry("uniform", "Each pull's client drawn uniformly (generated problems only)"),
    Entry("zipf", "Each pull's client drawn with weight 1 / rank (generated problems only)"),
    Entry("recorded", "The data's own order (data only)"),
)
GENERATED_ARRIVALS = ("random", "round_robin", "click_leave", "uniform", "zipf")
DATA_ARRIVALS = ("recorded", "random", "round_robin", "click_leave")


def algorithm(name: str | type) -> Entry:
    """A built-in name, a file, an entry point or a class."""
    if isinstance(name, str) and name in ALGORITHMS:
        return ALGORITHMS[name]
    found = _plugin("algorithm", name, ALGORITHMS, (Algorithm, ChoiceRule))
    parameters = plugins.parameters_of(found)
    protocol = getattr(found, "protocol", None)
    if issubclass(found, ChoiceRule) and protocol not in PROTOCOLS:
        raise InputError(f"{found.__name__}: {unknown('protocol', protocol, PROTOCOLS)}")
    has_threshold = "threshold" in parameters or (
        issubclass(found, ChoiceRule) and protocol in TRIGGERED
    )
    keys = (*_CONFIDENCE, "threshold") if has_threshold else _CONFIDENCE
    _refuse_taken_names(found, set(parameters) - {"threshold"})
    rule = "custom" if issubclass(found, ChoiceRule) else None
    return Entry(found.__name__, plugins.summary_of(found), keys, rule, protocol, found, parameters)


def environment(name: str | type) -> Entry:
    if isinstance(name, str) and name in ENVIRONMENTS:
        return ENVIRONMENTS[name]
    found = _plugin("environment", name, ENVIRONMENTS, (Environment,))
    parameters = plugins.parameters_of(found)
    _refuse_taken_names(found, set(parameters))
    return Entry(found.__name__, plugins.summary_of(found), plugin=found, parameters=parameters)


def _plugin(
    kind: str, name: str | type, built_in: dict[str, Entry], bases: tuple[type, ...]
) -> type:
    found = plugins.find(kind, name, bases)
    if found is None:
        choices = [*built_in, *plugins.installed(kind)]
        raise InputError(f"{unknown(kind, name, choices)} Or give the path of a .py file.")
    if found.__name__ in built_in:
        raise InputError(f"{name}: the class {found.__name__} has a built-in's name; rename it")
    return found


_TAKEN = re.compile(
    r"cell|experiment|seeds|pull|method|task|protocol|layer_pulls|certificate|worst_pull"
    r"|confidence_held|best_eliminated|pulls_over_limit|exchange_bound|regret_bound"
    r"|(default|tuned)_(threshold|gap)"
    r"|(random_)?(regret|reward|exchanges|messages|scalars)(_mean|_low|_high)?"
)


def _refuse_taken_names(plugin: type, names: set[str]) -> None:
    if taken := sorted(n for n in names if n in Values.model_fields or _TAKEN.fullmatch(n)):
        raise InputError(
            f"{plugin.__name__}: the parameter name {taken[0]!r} is already a column of the "
            "tables; rename it (built-in values are in `setting`)"
        )
