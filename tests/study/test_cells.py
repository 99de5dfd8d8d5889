import math
import shutil

import pytest
from commands import ROOT
from hypothesis import given
from hypothesis import strategies as st

from fedbandits.errors import InputError
from fedbandits.pipeline.estimate import estimate
from fedbandits.simulation.batches import cover
from fedbandits.study.plan import Plan


def plan_of(**experiments):
    return Plan({"name": "s", "experiments": experiments})


def test_lists_are_crossed_and_keys_skipped_where_they_do_not_apply():
    sweep = {"algorithm": ["fedlinucb", "linucb"], "threshold": [1, 2, 3], "dim": [4, 5]}
    assert len(plan_of(e=sweep).cells) == 2 * 3 + 2


def test_defaults_are_written_out():
    cells = plan_of(e={"algorithm": ["async_fedsuplinucb", "sync_fedsuplinucb", "dislinucb"]}).cells
    thresholds = [cell.options["threshold"] for cell in cells.values()]
    by_hand = [1 / 400, 2000 * math.log(2000) / (625 * 20), 2000 * math.log(40_000) / (25 * 20)]
    assert thresholds == pytest.approx(by_hand)
    assert {cell.options["noise_scale"] for cell in cells.values()} == {0.01}


def test_a_cell_is_its_values_however_they_were_given():
    plan = plan_of(a={}, b={"threshold": 0.0025, "rounds": 2000, "seeds": 30}, c={"delta": 0.2})
    a, b, c = ([cell.id for cell in listing.cells] for listing in plan.experiments)
    assert a == b != c
    assert plan.seeds == {a[0]: 30, c[0]: 10}


def test_a_cell_on_data_follows_the_content_and_not_the_path(here):
    def cell_for(name):
        study = {"name": "s", "datasets": {"d": {"table": name}}}
        return set(Plan(study | {"experiments": {"e": {"data": "d", "noise_scale": 1}}}).cells)

    for name in ("a.csv", "b.csv"):
        shutil.copy(ROOT / "examples/events.csv", name)
    assert cell_for("a.csv") == cell_for("b.csv")
    with open("b.csv", "a") as file:
        file.write("x,lima,0,0,0,0,0\n")
    assert cell_for("a.csv") != cell_for("b.csv")


def test_data_without_a_noise_scale_is_refused_before_it_is_read():
    study = {"name": "s", "datasets": {"d": {"movielens": "ml-1m"}}}
    with pytest.raises(InputError, match="noise_scale"):
        Plan(study | {"experiments": {"e": {"data": "d"}}})


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 9), st.integers(1, 9), st.randoms())
def test_batches_cover_each_seed_once_and_reuse_what_is_stored(before, now, old, new, random):
    stored = [batch for batch in cover(range(before), old, []) if random.random() < 0.6]
    batches = cover(range(now), new, stored)
    assert [seed for batch in batches for seed in batch if seed < now] == list(range(now))
    assert all(batch in batches for batch in stored if batch.start < now)
    assert all(len(batch) <= new for batch in batches if batch not in stored)
    assert cover(range(now), old, [*stored, *batches]) == batches


def test_costly_cells_get_more_jobs_and_more_memory():
    small, large = (estimate(plan_of(e=e)) for e in ({}, {"horizon": 5 * 10**8, "clients": 20_000}))
    assert (small["jobs"], large["jobs"]) == (1, 10)
    assert large["cpu_hours"] > 1000 * small["cpu_hours"]
    assert large["peak_memory_bytes"] > 20_000 * 6 * 4 * 25**2 * 8
