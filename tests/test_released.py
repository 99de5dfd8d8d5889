"""What the releases offered and stored still works. They wrote the fixtures: never regenerate."""

import hashlib
import inspect
import io
import json
import pickle
import pkgutil
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import released_parties
import typer
from commands import ROOT, call, snakemake
from studies import tables_of

import fedbandits as fb
from fedbandits.cli import app
from fedbandits.study import schema
from fedbandits.study.load import read_yaml
from fedbandits.study.plan import Plan

FIXTURES = ROOT / "tests/fixtures/format-1"
FIRST = json.loads((FIXTURES / "surface.json").read_text())
LATEST = json.loads((ROOT / "tests/fixtures/format-3/surface.json").read_text())
PARTIES = ROOT / "tests/fixtures/format-3/parties"
STORED = zipfile.ZipFile(PARTIES / "stored.zip")


def parameters_of(name):
    return inspect.signature(pkgutil.resolve_name(name)).parameters


@pytest.mark.parametrize("name", FIRST["calls"])
def test_a_call_of_the_first_release_takes_its_arguments(name):
    now = parameters_of(name)
    assert set(FIRST["calls"][name]) <= now.keys()
    by_place = [key for key, each in now.items() if each.kind is each.POSITIONAL_OR_KEYWORD]
    kept = [key for key in FIRST["calls"][name] if key in by_place]
    assert by_place[: len(kept)] == kept


@pytest.mark.parametrize("name", LATEST["calls"])
def test_a_call_keeps_its_signature_and_defaults(name):
    """An entry is `name`, `name=default`, `*names`, `**names`, or `*` before the keywords."""
    released = LATEST["calls"][name]
    if name.endswith("Error"):
        assert issubclass(pkgutil.resolve_name(name), fb.FedbanditsError)
        return
    now = parameters_of(name)
    for place, entry in enumerate(released):
        key, _, default = entry.partition("=")
        if key == "*":
            continue
        if key.startswith("*"):
            kind = "VAR_KEYWORD" if key.startswith("**") else "VAR_POSITIONAL"
            assert kind in [each.kind.name for each in now.values()]
            continue
        assert not default or repr(now[key].default) == default
        if "*" not in released[:place]:
            assert list(now)[place] == key
            assert now[key].kind.name != "KEYWORD_ONLY"
    for key in now.keys() - {entry.partition("=")[0] for entry in released}:
        assert now[key].default is not now[key].empty or now[key].kind.name.startswith("VAR")


def test_every_released_export_is_pinned_and_keeps_its_attributes():
    pinned = {name.partition(":")[2] for name in LATEST["calls"] if name.startswith("fedbandits:")}
    exports = {name for name in pinned if "." not in name}
    assert len(exports) == 32
    assert exports <= set(fb.__all__)
    for name, attributes in LATEST["attributes"].items():
        assert set(attributes) <= set(dir(pkgutil.resolve_name(name)))


@pytest.mark.slow
def test_released_imports_work_in_a_new_process():
    places = [name.split(":") for name in LATEST["calls"]]
    lines = {f"from {module} import {name.split('.')[0]}" for module, name in places}
    call([sys.executable, "-c", "\n".join(sorted(lines))])


@pytest.mark.parametrize("surface", [FIRST, LATEST], ids=["first", "latest"])
def test_commands_and_study_files_take_their_flags_and_keys(surface):
    commands = typer.main.get_command(app).commands
    for name, flags in surface["flags"].items():
        now = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert set(flags) <= now
    for name, keys in surface["keys"].items():
        assert set(keys) <= getattr(schema, name).model_fields.keys()


@pytest.mark.slow
def test_targets_exist(here):
    rules = snakemake("--snakefile", ROOT / "Snakefile", "--list-rules").stdout.split()
    assert {*FIRST["targets"], *LATEST["targets"]} <= set(rules)
    lines = (ROOT / "Makefile").read_text().splitlines()
    targets = {word for line in lines if line[:1].isalpha() for word in line.split(":")[0].split()}
    assert {*FIRST["make"], *LATEST["make"]} <= targets


def unpickled(case):
    return pickle.loads(STORED.read(f"{case}.pickle"))


def loaded(case):
    parties = released_parties.new_parties(case)
    for place, party in enumerate(parties):
        party.load_state_dict(np.load(io.BytesIO(STORED.read(f"{case}-{place}.npz"))))
    return parties


@pytest.mark.parametrize("restore", [unpickled, loaded])
@pytest.mark.parametrize("case", released_parties.CASES)
def test_stored_parties_go_on_as_they_did_in_the_release(case, restore, monkeypatch):
    monkeypatch.chdir(PARTIES)
    parties = restore(case)
    if case != "private":  # a restored private client has no open decision
        released_parties.carry(parties, parties[0].learn(0.5, decision="late"))
    arms = released_parties.play(case, parties, range(60, 120))
    assert arms == json.loads(STORED.read("arms.json"))[case]


@pytest.mark.parametrize("kind", ["generated", "arrays", "labels", "log"])
def test_a_pickled_problem_still_gives_its_pickled_run(kind):
    problem, run = unpickled(f"problem-{kind}")
    pd.testing.assert_frame_equal(fb.simulate(problem, noise_scale=0.1).curve, run.curve)


def test_a_pickled_finding_opens():
    assert unpickled("estimate") == fb.Finding("holds", "x", fb.mean_interval([1, 2, 3]))


@pytest.mark.parametrize("study", FIRST["cell ids"])
def test_cells_keep_their_ids(study):
    cells = " ".join(sorted(Plan.from_files([FIXTURES / "studies" / f"{study}.yaml"]).cells))
    assert hashlib.sha256(cells.encode()).hexdigest()[:16] == FIRST["cell ids"][study]


def test_plugins_of_each_kind_and_every_built_in_keep_their_results(here):
    folder = FIXTURES / "plugins"
    found = tables_of(read_yaml(folder / "study.yaml") | {"folder": str(folder)}).folder
    released, now = (pd.read_csv(each / "summary.csv") for each in (folder, found))
    # On data, these intervals also cover the chance of the rows, which that release left out.
    ends = [f"{measure}_{end}" for measure in ("regret", "reward") for end in ("low", "high")]
    for summary in (released, now):
        summary.loc[summary["experiment"] == "data", ends] = np.nan
    pd.testing.assert_frame_equal(now[released.columns], released, rtol=1e-6)
