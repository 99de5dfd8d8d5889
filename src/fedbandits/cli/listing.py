"""`fedbandits list` and `fedbandits check`."""

from typing import Annotated

from typer import Argument, Exit

from fedbandits import plugins
from fedbandits.interfaces import Algorithm, ChoiceRule, Environment
from fedbandits.study import catalog, manual


def list_components() -> None:
    """Show every component, with the keys that it takes."""
    for kind in catalog.BUILT_IN:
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
