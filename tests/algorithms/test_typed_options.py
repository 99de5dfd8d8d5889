"""What editors and `help` show of the public names is what the components declare."""

import pydoc
import re
from typing import Annotated, Literal, get_args, get_origin

import pytest

import fedbandits as fb
from fedbandits.registry.keys import OF_ALGORITHMS, PARTS, kind_of
from fedbandits.simulation.options import FederationOptions, SimulationOptions

TYPED = SimulationOptions.__annotations__


def alternatives(kind):
    """The plain types and the literal values that a type admits, less None."""
    if get_origin(kind) is Literal:
        return set(get_args(kind))
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_args(kind):
        return set().union(*map(alternatives, get_args(kind)))
    return {kind} - {type(None)}


def test_the_typed_options_are_the_declared_keys():
    assert TYPED.keys() == OF_ALGORITHMS | {"seed", "record_pulls", "block_size"}
    simulated = {"channel", "loss", "delay", "record_pulls", "block_size"}
    assert FederationOptions.__annotations__.keys() == TYPED.keys() - simulated
    for name in OF_ALGORITHMS - {key.name for key in PARTS}:
        assert alternatives(TYPED[name]) == alternatives(kind_of(name)), name


@pytest.mark.parametrize("function", [fb.simulate, fb.federate])
def test_help_shows_each_option_with_its_type(function):
    text = pydoc.plain(pydoc.render_doc(function))
    assert "\n    explore : Literal['widest', 'guided', 'lenient']\n        Which arm" in text
    for name in FederationOptions.__annotations__.keys() - {"seed"}:
        assert f"\n    {name} : " in text


@pytest.mark.slow
def test_help_on_the_package_shows_every_name():
    text = pydoc.plain(pydoc.render_doc(fb))
    for name in fb.__all__:
        assert f"`{name}`" in fb.__doc__
        assert re.search(rf"^    (class )?{name}\(", text, re.MULTILINE), name
