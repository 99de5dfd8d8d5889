"""`fedbandits list` and `fedbandits check`."""

from typing import Annotated

from typer import Argument, Exit

from fedbandits import plugins
from fedbandits.errors import InputError
from fedbandits.interfaces import Algorithm, ChoiceRule, Environment
from fedbandits.study import catalog
from fedbandits.study.keys import TYPES

_DEFAULTS = {
    "noise_scale": "the problem's noise",
    "delta": "0.1",
    "threshold": "1/M^2; if synchronous, T_c ln(T_c)/(d^2 M), or for UCB T_c ln(T)/(d M)",
    "beta": "1 + noise_scale sqrt(d ln(1 + T/d) + 2 ln(1/delta))",
    "explore": "widest (or guided)",
    "sync_layers": "all (or triggering)",
    "gap": "min(sqrt(d/T), 2/sqrt(d))",
    "rung": "none",
    "rank": "3",
    "leak": "0.05",
}


def list_components() -> None:
    """Show every algorithm, environment and arrival, with its parameters."""
    for kind, built_in, find in (
        ("algorithm", catalog.ALGORITHMS, catalog.algorithm),
        ("environment", catalog.ENVIRONMENTS, catalog.environment),
    ):
        print(f"{kind.capitalize()}s")
        for name in dict.fromkeys([*built_in, *plugins.installed(kind)]):
            try:
                _print_entry(name, find(name))
            except InputError as error:
                print(f"  {name:<20}{error}")
        print()
    print("Arrivals")
    for name, entry in catalog.ARRIVALS.items():
        _print_entry(name, entry)
    print("\nParameters (every environment also takes horizon, clients, dim, arms and noise)")
    for key, default in _DEFAULTS.items():
        print(f"  {key:<20}{TYPES[key][1].replace('`', '')}\n{'':<22}default: {default}")


def _print_entry(name: str, entry: catalog.Entry) -> None:
    print(f"  {name:<20}{entry.summary}")
    keys = [key for key in entry.keys if key not in entry.parameters]
    if parameters := [*keys, *(f"{key}={value!r}" for key, value in entry.parameters.items())]:
        print(f"{'':<22}takes: {', '.join(parameters)}")


def check(
    name: Annotated[str, Argument(help="A .py file, an entry point, or a built-in name.")],
) -> None:
    """Run the conformance suite on an algorithm or an environment."""
    from fedbandits.conformance import check_algorithm, check_environment

    suite = check_environment if _is_environment(name) else check_algorithm
    outcomes = list(suite(name))
    for title, fault in outcomes:
        print(f"ok      {title}" if fault is None else f"FAILED  {title}: {fault}")
    raise Exit(int(any(fault for _, fault in outcomes)))


def _is_environment(name: str) -> bool:
    if name in catalog.ENVIRONMENTS or name in plugins.installed("environment"):
        return True
    found = plugins.find("algorithm", name, (Algorithm, ChoiceRule, Environment))
    return found is not None and issubclass(found, Environment)
