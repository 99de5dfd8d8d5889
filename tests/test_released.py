"""What release 1.0.0 offered still works. It wrote the fixtures: never regenerate them."""

import hashlib
import inspect
import json
import pkgutil

import pandas as pd
import pytest
import typer
from commands import ROOT, snakemake
from studies import tables_of

from fedbandits.cli import app
from fedbandits.pipeline.plan import Plan
from fedbandits.study import model
from fedbandits.study.load import read_yaml

FIXTURES = ROOT / "tests/fixtures/format-1"
SURFACE = json.loads((FIXTURES / "surface.json").read_text())


@pytest.mark.parametrize("name", SURFACE["calls"])
def test_a_function_or_class_takes_its_arguments(name):
    released, now = SURFACE["calls"][name], inspect.signature(pkgutil.resolve_name(name)).parameters
    assert set(released) <= now.keys()
    by_place = [key for key, each in now.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    kept = [key for key in released if key in by_place]
    assert by_place[: len(kept)] == kept
    for key in now.keys() - {*released, "feed"}:
        assert now[key].default is not now[key].empty or now[key].kind is now[key].VAR_KEYWORD


def test_commands_take_their_flags():
    commands = typer.main.get_command(app).commands
    for name, flags in SURFACE["flags"].items():
        assert set(flags) <= {flag for each in commands[name].params for flag in each.opts}


def test_study_files_take_their_keys():
    for name, keys in SURFACE["keys"].items():
        assert set(keys) <= getattr(model, name).model_fields.keys()


def test_targets_exist(here):
    rules = snakemake("--snakefile", ROOT / "Snakefile", "--list-rules").stdout.split()
    assert set(SURFACE["targets"]) <= set(rules)
    makefile = (ROOT / "Makefile").read_text()
    assert all(f"\n{target}:" in makefile for target in SURFACE["make"])


@pytest.mark.parametrize("study", SURFACE["cell ids"])
def test_cells_keep_their_ids(study):
    cells = " ".join(sorted(Plan.from_files([FIXTURES / "studies" / f"{study}.yaml"]).cells))
    assert hashlib.sha256(cells.encode()).hexdigest()[:16] == SURFACE["cell ids"][study]


def test_plugins_of_each_kind_and_every_built_in_keep_their_results(here):
    folder = FIXTURES / "plugins"
    found = tables_of(read_yaml(folder / "study.yaml") | {"folder": str(folder)}).folder
    released, now = (pd.read_csv(each / "summary.csv") for each in (folder, found))
    pd.testing.assert_frame_equal(now[released.columns], released, rtol=1e-6)
