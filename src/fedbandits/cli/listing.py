"""`fedbandits list` and `fedbandits check`."""

from typing import Annotated

from typer import Argument, Exit

from fedbandits import plugins
from fedbandits.study import catalog, manual


def list_components() -> None:
    """Show every component, with the keys that it takes."""
    for kind in catalog.BUILT_IN | {k: {} for k in catalog.INTERFACES if plugins.installed(k)}:
        print(f"{kind.capitalize()}s")
        for name, summary, taken in manual.components(kind):
            _print(name, summary, taken and f"takes: {taken}")
        print()
    print("Keys")
    for name, default, meaning in manual.every_key():
        _print(name, meaning, f"default: {default}")


def _print(name: str, first: str, second: str) -> None:
    lines = [f"  {name:<19} {first}", *([f"{'':<22}{second}"] if second else [])]
    print("\n".join(lines).replace("`", ""))


def check(
    name: Annotated[str, Argument(help="A .py file, an entry point, or a built-in name.")],
) -> None:
    """Run the conformance suite on an algorithm, rule, trigger, channel or environment."""
    from fedbandits.conformance import check_algorithm, check_environment, check_part

    kind = _kind_of(name)
    suites = {"algorithm": check_algorithm, "environment": check_environment}
    outcomes = list(suites[kind](name) if kind in suites else check_part(kind, name))
    for title, fault in outcomes:
        print(f"ok      {title}" if fault is None else f"FAILED  {title}: {fault}")
    raise Exit(int(any(fault for _, fault in outcomes)))


def _kind_of(name: str) -> str:
    """A rule is checked as an algorithm, under its own protocol."""
    kinds = {kind: bases for kind, bases in catalog.INTERFACES.items() if kind != "rule"}
    for kind in kinds:
        if name in catalog.BUILT_IN.get(kind, ()) or name in plugins.installed(kind):
            return kind
    found = plugins.find("algorithm", name, tuple(base for each in kinds.values() for base in each))
    return next((kind for kind in kinds if found and issubclass(found, kinds[kind])), "algorithm")
