"""An option of a table gives the same run from Python, the command line and a study."""

import json

import numpy as np
import pandas as pd
import pytest
from commands import small_study
from studies import tables_of
from typer.testing import CliRunner

import fedbandits as fb
from fedbandits.cli import app

CASES = {
    "--no-header --label -1 --ignore 1": {"header": False, "label": -1, "ignore": [1]},
    "--label arm --missing drop": {"label": "arm", "missing": "drop"},
    "--label arm --category propensity": {"label": "arm", "categories": ["propensity"]},
    "--reward reward --reward propensity": {"rewards": ["reward", "propensity"]},
    "--logged --min-propensity 0.4": {"logged": True, "min_propensity": 0.4},
}


@pytest.mark.parametrize("flags", CASES)
def test_python_the_command_line_and_a_study_agree(here, flags):
    options = dict(CASES[flags])
    rng = np.random.default_rng(0)
    arm = rng.choice(2, 200, p=[0.8, 0.2])
    table = pd.DataFrame(rng.random((200, 3)), columns=["x", "y", "reward"])
    table = table.assign(propensity=np.take([0.8, 0.2], arm), arm=arm)
    table.loc[5:20, "y"] = np.nan
    table.to_csv("t.csv", index=False, header=options.get("header", True))

    experiment = {"data": "t", "algorithm": "linucb"}
    datasets = {"t": {"table": "t.csv", **options}}
    study = small_study(experiment, seeds=1, datasets=datasets, defaults={"noise_scale": 0.5})
    tables = tables_of(study)
    (in_study,) = tables.runs.to_dict("records")
    assert isinstance(in_study["fold_pulls"], str)

    command = f"run --algorithm linucb --data t.csv --noise-scale 0.5 --json {flags}"
    printed = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)

    read = fb.Problem.from_log if options.pop("logged", False) else fb.Problem.from_labels
    totals = fb.simulate(read("t.csv", **options), "linucb", noise_scale=0.5).totals
    assert [printed["reward"], in_study["reward"]] == pytest.approx([totals["reward"]] * 2)
