import json

import pandas as pd
import pytest
from commands import ROOT, fedbandits

import fedbandits as fb
from fedbandits.registry import catalog
from fedbandits.registry.keys import KEYS

pytestmark = pytest.mark.usefixtures("here")
EVENTS = ROOT / "examples/events.csv"


def test_json_is_one_object_with_the_librarys_result():
    flags = "--algorithm", "dislinucb", "--horizon", 400, "--dim", 3, "--threshold", 0, "--seed", 5
    printed = json.loads(fedbandits("run", *flags, "--json", "--record-pulls", "pulls.csv").stdout)
    problem = fb.Problem.generate(arrival="round_robin", horizon=400, dim=3, seed=5)
    assert printed == fb.simulate(problem, "dislinucb", threshold=0).totals
    assert list(printed) == [
        "pulls",
        "regret",
        "reward",
        "exchanges",
        "messages",
        "scalars",
        "bits",
    ]
    assert len(pd.read_csv("pulls.csv")) == 400


@pytest.mark.slow
def test_on_data_it_says_what_it_understood_on_standard_error():
    flags = "--algorithm", "sync_fedsuplinucb", "--data", EVENTS, "--noise-scale", 0.1, "--regroup"
    done = fedbandits("run", *flags, "--json")
    assert "1,600 events, 5 clients, 4 features" in done.stderr
    assert f"leaves out {1600 - json.loads(done.stdout)['pulls']:,} of" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--algorithm", "linucv"], "Did you mean 'linucb'?"),
        (["run", "--horizon", "many"], "--horizon"),
        (["run", "--threshold", "nan"], "threshold: should be a finite number"),
        (["run", "--data", "absent.csv"], "absent.csv"),
        (["run", "--data", EVENTS], "noise_scale"),
        (["run", "--data", EVENTS, "--dim", 3], "--dim describes a generated problem"),
        (["run", "--data", EVENTS, "--horizon", 2000], "which has 1600 events"),
        (["run", "--regroup"], "--regroup needs --data"),
        (["run", "--parameter", "x=1"], "unknown parameter 'x'"),
        (["reproduce", "--configfile", "absent.yaml"], "absent.yaml"),
        (["reproduce", "--config", "seeds=0"], "seeds: should be greater than or equal to 1"),
        (["reproduce", "--", "--config", "seeds=2"], "before the --"),
        (["run", "--curve", "."], "is a folder"),
        (["compare", "a", "b"], "a has no summary.csv"),
        (["check", "linucv"], "Did you mean 'linucb'?"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(arguments, message, here):
    done = fedbandits(*arguments, status=2)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
    assert list(here.iterdir()) == []


def test_list_shows_every_name_and_key():
    listed = fedbandits("list").stdout.replace(",", " ").split()
    names = {name for components in catalog.BUILT_IN.values() for name in components}
    assert names | set(KEYS) <= set(listed)


def test_init_writes_a_study_that_plans_and_never_overwrites(here):
    fedbandits("init")
    plan = json.loads(fedbandits("plan", "study.yaml", "--json").stdout)
    assert plan["runs"] == 10 * plan["cells"]
    assert plan["jobs"] == plan["jobs_left"] > 0
    (here / "study.yaml").write_text("mine")
    fedbandits("init", status=2)
    assert (here / "study.yaml").read_text() == "mine"


def test_the_last_of_two_values_for_a_key_counts_with_a_warning():
    done = fedbandits("plan", "smoke", "--json", "--config", "seeds=2", "seeds=7")
    assert 7 in {each["seeds"] for each in json.loads(done.stdout)["experiments"]}
    assert "'7' replaces '2'" in done.stderr
