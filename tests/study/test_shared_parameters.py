"""A parameter that several of a user's classes declare."""

import json
from pathlib import Path

import pytest
from commands import fedbandits, small_study
from studies import tables_of

import fedbandits as fb
from fedbandits.study.plan import Plan

PARTS = """
import numpy as np
import fedbandits as fb

def note(who, level):
    with open("seen.txt", "a") as file:
        print(who, repr(level), file=file)

class World(fb.Environment):
    def __init__(self, setting, level=1, mode="a"):
        super().__init__(setting)
        note("World", level)
    def theta(self, rng): return np.eye(self.setting.dim)[0]
    def contexts(self, pulls, clients):
        return np.tile(np.eye(self.setting.arms, self.setting.dim), (len(pulls), 1, 1))

class Mine(fb.ChoiceRule):
    def __init__(self, setting, level=2, mode=0): note("Mine", level)
    def choose(self, contexts, statistics): return 0

class Wire(fb.Channel):
    def __init__(self, setting, level=2.0): note("Wire", level)
    def carry(self, message): return message
"""
NAMED = {"environment": "p.py:World", "algorithm": "p.py:Mine", "channel": "p.py:Wire"}


@pytest.fixture(autouse=True)
def parts(here):
    Path("p.py").write_text(PARTS)


def seen():
    lines = set(Path("seen.txt").read_text().splitlines())
    return {who: float(level) for who, level in map(str.split, lines)} | {"count": len(lines)}


@pytest.mark.parametrize(
    ("given", "world", "mine", "wire"),
    [
        ({}, 1, 2, 2),
        ({"level": 5}, 5, 5, 5),
        ({"Mine.level": 7}, 1, 7, 2),
        ({"level": 5, "World.level": 3}, 3, 5, 5),
    ],
)
def test_each_class_gets_its_value_and_the_table_says_which(given, world, mine, wire):
    row = tables_of(small_study(NAMED | {"parameters": given}, seeds=1)).summary.iloc[0]
    expected = {"World": world, "Mine": mine, "Wire": wire}
    assert seen() == expected | {"count": 3}
    assert {who: row.get(f"{who}.level", row.get("level")) for who in expected} == expected


def test_the_command_line_shares_it_too():
    flags = [f"--{key}={value}" for key, value in NAMED.items()]
    given = ["--parameter=level=5", "--parameter=Wire.level=0.5"]
    done = fedbandits("run", *flags, *given, "--horizon=20", "--json")
    assert json.loads(done.stdout)["pulls"] == 20
    assert seen() == {"World": 5, "Mine": 5, "Wire": 0.5, "count": 3}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mode": 1}, "Mine.mode and World.mode have defaults of different types"),
        ({"Mien.level": 1}, "Did you mean 'Mine.level'"),
        ({"level": 1, "World.level": 1, "Mine.level": 1, "Wire.level": 1}, "applies to none"),
    ],
)
def test_what_cannot_be_meant_is_refused(given, message):
    with pytest.raises(fb.InputError, match=message):
        Plan(small_study(NAMED | {"parameters": given}))
