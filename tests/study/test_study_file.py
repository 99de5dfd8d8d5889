import json
import re
import sys

import jsonschema
import pytest
import yaml
from commands import ROOT, call, fedbandits

from fedbandits.errors import InputError
from fedbandits.pipeline.freezing import freeze
from fedbandits.study.load import parse_yaml
from fedbandits.study.plan import Plan
from fedbandits.study.schema import Dataset, Experiment, Study

CLEAN = """\
name: s
title: Café
experiments:
  e:
    clients: 10
    threshold: [0.001, 0.5]
"""
PACKAGED = sorted([*ROOT.glob("config/*.yaml"), *ROOT.glob("examples/*.yaml")])
PACKAGED = [path for path in PACKAGED if path.name != "config.yaml"]  # which is no whole study


def plan_of(folder, text, encoding="utf-8"):
    (folder / "study.yaml").write_bytes(text.encode(encoding))
    return Plan.from_files([folder / "study.yaml"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN, "cp1252"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("0.001, 0.5", "1e-3, .5"), "utf-8"),
        (CLEAN.replace(" ", "\xa0"), "utf-8"),
        (CLEAN.replace("10", "010"), "utf-8"),
        (CLEAN.replace("10", "1e1"), "utf-8"),
        (CLEAN.replace("0.5", "0.5, '0.50'"), "utf-8"),
    ],
)
def test_a_file_saved_another_way_is_the_same_study(here, text, encoding):
    assert plan_of(here, text, encoding).outline() == plan_of(here, CLEAN).outline()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[yes, No, on, OFF, true, 'yes', y, n]", [True, False, True, False, True, "yes", *"yn"]),
        ("[010, -3, 1_000, 0.5, .5, 1.0e-3, ~]", [10, -3, 1000, 0.5, 0.5, 0.001, None]),
        ("[1e-3, 1:30, 2024-01-31, 0x10, 08]", ["1e-3", "1:30", "2024-01-31", "0x10", "08"]),
        ("%YAML 1.1\n---\n[010, y]", [10, "y"]),
        ("{010: a, 1.50: b, no: c, null: d}", {"010": "a", "1.50": "b", "no": "c", "null": "d"}),
        ("{c: 3, <<: [{a: 1, c: 1}, {b: 2, a: 2}]}", {"b": 2, "a": 1, "c": 3}),
        ("{<<: {a: 1, b: 1}, <<: {b: 2}}", {"a": 1, "b": 2}),
        ("[&a {x: 1}, &b {<<: *a, x: 2}, {<<: *b}]", [{"x": 1}, {"x": 2}, {"x": 2}]),
        ("{a:[1], b:, c: 'x:[', d: p.py:C}", {"a": [1], "b": None, "c": "x:[", "d": "p.py:C"}),
        ("", None),
    ],
)
def test_words_mean_what_they_did_in_the_first_release(text, expected):
    assert repr(parse_yaml(text, "--config key")) == repr(expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("treshold: 1", "experiments.e: unknown key 'treshold'. Did you mean 'threshold'?"),
        ("sweeps: [{dims: 1}]", "e.sweeps[0]: unknown key 'dims'. Did you mean 'dim'?"),
        ("threshold: [1, -1]", "experiments.e.threshold: should be greater than or equal to 0"),
        ("threshold: .inf", "experiments.e.threshold: should be a finite number"),
        ("threshold: []", "experiments.e.threshold"),
        ("delta: 1.5", "experiments.e.delta: should be less than 1"),
        ("clients: yes", "experiments.e.clients: should be a number"),
        ("horizon: '1:30'", "experiments.e.horizon: should be a valid integer"),
        ("seeds: 0", "experiments.e.seeds: should be greater than or equal to 1"),
        ("algorithm: linucv", "unknown algorithm 'linucv'. Did you mean 'linucb'?"),
        ("environment: SPHERE", "Did you mean 'sphere'?"),
        ("algorithm: absent.py", "cannot read absent.py"),
        ("arrival: clickleave", "Did you mean 'click_leave'?"),
        ("figure: tradeoff", "'trade-off'"),
        ("algorithm: dislinucb, horizon: 1001", "multiple of the 20 clients, such as 1000 or 1020"),
        ("algorithm: dislinucb, arrival: random", "a synchronous algorithm plays only round_robin"),
        ("beta: 1", "experiments.e.beta: 1.0 applies to none of the cells"),
        ("parameters: {spread: 1}", "unknown parameter 'spread'"),
        ("horizon: 10, rounds: 10", "give horizon or rounds, not both"),
        ("dim: 2, dim: 3", "line 2: not valid YAML: the key 'dim' is given twice"),
        ("<<: {arms: 2}, dim: 2, dim: 3", "the key 'dim' is given twice"),
        ("data: sites", "unknown data set 'sites'"),
        ("clients: 100000, dim: 500", "GiB, and the limit is 64 GiB"),
        (f"dim: {[*range(1, 401)]}, arms: {[*range(1, 401)]}", "160,000 cells, and the limit is"),
    ],
    ids=lambda text: text[:30],
)
def test_mistakes_are_named(here, keys, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        plan_of(here, f"name: s\nexperiments: {{e: {{{keys}}}}}")
    assert "study.yaml" in str(refusal.value)


@pytest.mark.parametrize("text", ["", "- a", "<html>", "a:\n\tb: 1", "a: &a [*a, *a]", "a: \0"])
def test_other_files_are_refused_by_name(here, text):
    with pytest.raises(InputError, match=r"study\.yaml"):
        plan_of(here, text)


@pytest.mark.parametrize("name", ["../x", "a b; rm c", "$x_1$", "<b>", "=1+1", "{x}", "a\n"])
def test_names_that_are_not_plain_are_refused(name):
    for study in (
        {"name": name, "experiments": {"e": {}}},
        {"name": "s", "experiments": {name: {}}},
    ):
        with pytest.raises(InputError, match="letters, digits"):
            Plan(study)


@pytest.mark.slow
@pytest.mark.parametrize("path", PACKAGED, ids=lambda path: path.name)
def test_packaged_studies_load_and_fit_the_schema(path, here):
    assert freeze(Plan.from_files([path])).jobs
    schema = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(path.read_text()), schema)


def test_the_schema_is_the_models():
    stored = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert json.loads(fedbandits("schema").stdout) == stored


def test_every_key_is_documented():
    manual = (ROOT / "config/README.md").read_text()
    keys = [key for model in (Study, Experiment, Dataset) for key in model.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_planning_needs_no_numpy(here):
    code = "import sys, fedbandits.cli\nfrom fedbandits.pipeline import runner, freezing\n"
    code += "freezing.freeze(freezing.Plan.from_files([]))\nprint(*sys.modules)"
    assert "numpy" not in call([sys.executable, "-c", code]).stdout.split()
