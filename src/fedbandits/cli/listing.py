"""`fedbandits list` and `fedbandits check`."""

from typing import Annotated, Any

from typer import Argument, Exit, Option

from fedbandits import plugins
from fedbandits.cli.flags import with_keys
from fedbandits.cli.repeated import one_value
from fedbandits.errors import InputError, unknown
from fedbandits.registry import catalog, manual
from fedbandits.registry.keys import KEYS, OF_ALGORITHMS
from fedbandits.registry.parameters import owners_by_name, typed_parameters


def list_components() -> None:
    """Show every component, with the keys that it takes."""
    with_plugins = [kind for kind in catalog.INTERFACES if plugins.installed(kind)]
    for kind in dict.fromkeys([*catalog.BUILT_IN, *with_plugins]):
        print(f"{kind.capitalize()}s")
        for name, summary, options in manual.components(kind):
            _print_entry(name, summary, options and f"takes: {options}")
        print()
    print("Keys")
    for name, default, meaning in manual.every_key():
        _print_entry(name, meaning, f"default: {default}")


def _print_entry(name: str, first: str, second: str) -> None:
    """Print a name with one line of text beside it, and a second below unless that is empty."""
    lines = [f"  {name:<19} {first}", *([f"{'':<22}{second}"] if second else [])]
    print("\n".join(lines).replace("`", ""))


def check(
    name: Annotated[str, Argument(help="A .py file, an entry point, or a built-in name.")],
    parameter: Annotated[
        list[str] | None, Option(help="NAME=VALUE, for a class of your own.")
    ] = None,
    **keys: Any,
) -> None:
    """Run the conformance suite on an algorithm, rule, trigger, channel or environment.

    It is checked with the options given. For a trigger or a channel, --algorithm says where.
    """
    from fedbandits.conformance import (
        check_algorithm,
        check_environment,
        check_part,
        matrices_sent_whole,
    )

    kind = _kind_of(name)
    options = {key: value for key, value in keys.items() if value is not None}
    options |= _typed(one_value("--parameter", parameter), {**options, kind: name})
    if kind == "environment":
        outcomes = list(check_environment(name, **options))
    elif kind == "algorithm":
        outcomes = list(check_algorithm(name, **options))
    else:
        outcomes = list(check_part(kind, name, **options))
    for title, fault in outcomes:
        print(f"ok      {title}" if fault is None else f"FAILED  {title}: {fault}")
    if any(fault for _, fault in outcomes):
        raise Exit(1)
    for note in matrices_sent_whole(name, **options) if kind == "algorithm" else []:
        print(f"note    {note}")


with_keys(check, (key for key in KEYS if key == "algorithm" or key in OF_ALGORITHMS), {})


def _typed(texts: dict[str, str], given: dict[str, Any]) -> dict[str, Any]:
    """Convert the texts of `--parameter NAME=VALUE` to the types that the user's classes declare.

    `given` names those classes by kind, such as `trigger`. A name that none declares is refused.
    """
    components = [catalog.find(kind, given[kind]) for kind in catalog.INTERFACES if kind in given]
    names = owners_by_name(components)
    for name in sorted(texts.keys() - names.keys()):
        raise InputError(f"--parameter: {unknown('parameter', name, names)}")
    return typed_parameters(components, texts)


def _kind_of(name: str) -> str:
    """Which kind of component `name` is, such as `trigger`. A rule counts as an algorithm."""
    kinds = {kind: bases for kind, bases in catalog.INTERFACES.items() if kind != "rule"}
    for kind in kinds:
        if name in catalog.BUILT_IN.get(kind, ()) or name in plugins.installed(kind):
            return kind
    every_base = tuple(base for bases in kinds.values() for base in bases)
    found = plugins.find("algorithm", name, every_base)
    return next((kind for kind in kinds if found and issubclass(found, kinds[kind])), "algorithm")
