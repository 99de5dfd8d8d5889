import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from commands import ROOT, SMALL, small_study
from scipy import stats
from studies import gather, simulate_all, tables_of

import fedbandits as fb
from fedbandits.registry.keys import MEASURES
from fedbandits.results.csv_files import as_csv
from fedbandits.results.grouping import series
from fedbandits.results.labels import series_columns
from fedbandits.results.rows import cell_columns, run_rows
from fedbandits.simulation.store import FORMAT, load_runs
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")
FIXTURES = ROOT / "tests/fixtures/format-1"


def test_the_tables_hold_what_simulate_gives():
    tables = tables_of(small_study({"algorithm": "async_linucb", "threshold": 0.5}))
    runs = [
        fb.simulate(fb.Problem.generate(**SMALL, seed=seed), "async_linucb", threshold=0.5)
        for seed in range(3)
    ]
    curves = tables.table("curves")
    assert len(curves) == 100
    for name in MEASURES:
        totals = [run.totals[name] for run in runs]
        np.testing.assert_allclose(tables.runs[name], totals, rtol=1e-6)
        half = 4.302653 * stats.sem(totals)  # Student's quantile for 2 degrees of freedom
        expected = np.mean(totals) + np.array([0, -half, half])
        for row in (tables.summary.iloc[0], curves.iloc[-1]):
            found = [row[f"{name}_{end}"] for end in ("mean", "low", "high")]
            np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_shared_cell_is_listed_twice_and_counted_once():
    tables = tables_of(small_study(experiments={"a": {"seeds": 2}, "b": {"seeds": 4}}))
    assert tables.summary["seeds"].tolist() == [2, 4]
    assert (len(tables.runs), tables.runs["cell"].nunique()) == (6, 1)
    claims = tables.table("claims").set_index("claim")
    assert "in 4 of 4 runs" in claims.loc["async-comm-bound", "measured"]
    assert "trade-off" not in claims.index
    for name in "ab":
        curve = tables.curves(name)["regret_mean"]
        assert (len(curve), curve.iloc[-1]) == pytest.approx(
            (100, *tables.cells(name)["regret_mean"])
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sweep", "along", "count"),
    [
        ({"clients": [1, 2, 3], "threshold": 1}, "clients", 1),
        ({"clients": [1, 2, 3], "threshold": ["default", 7]}, "clients", 2),
        ({"noise": [0.1, 1], "noise_scale": 0.1}, "noise", 1),
        ({"environment": "drifting", "dim": [2, 4, 8]}, "dim", 1),
        ({"environment": "drifting", "dim": [2, 4, 8], "rank": 2}, "dim", 1),
        ({"environment": "hard", "horizon": [100, 400]}, "horizon", 1),
        ({"environment": "hard", "horizon": [100, 400], "rung": [0, 1]}, "horizon", 2),
    ],
)
def test_a_moving_default_does_not_split_a_series(sweep, along, count):
    assert len(list(series(tables_of(small_study(sweep, seeds=1)).summary, along))) == count


def test_a_failed_confidence_event_is_only_recorded():
    tables = tables_of(small_study({"noise": 2, "noise_scale": 0.001}))
    assert not tables.runs["confidence_held"].any()
    assert tables.table("claims")["claim"].tolist() == ["async-comm-bound", "layer-pulls-bound"]


def truncate(path, _):
    path.write_bytes(path.read_bytes()[:-200])


def flip_a_bit(path, _):
    content = bytearray(path.read_bytes())
    metadata = pq.read_metadata(path)
    regret = metadata.row_group(0).column(metadata.num_columns - 4)
    content[regret.data_page_offset + regret.total_compressed_size // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "spoil",
    [
        truncate,
        flip_a_bit,
        lambda path, _: path.write_text("<html>"),
        lambda path, _: pd.DataFrame({"seed": [0]}).to_parquet(path),
        lambda path, others: shutil.copy(others[0], path),  # another seed
        lambda path, others: shutil.copy(others[2], path),  # another cell
    ],
)
def test_an_unsound_run_is_named_and_never_averaged_in(spoil):
    study = simulate_all(Plan(small_study(batch_size=1)))
    first, *others = map(Path, study.jobs)
    spoil(first, others)
    with pytest.raises(fb.InputError, match=str(first)):
        gather(study)
    assert not first.exists()
    assert list(Path("results/s/tables").iterdir()) == []


def test_a_missing_seed_is_named():
    study = simulate_all(Plan(small_study(batch_size=1)))
    with pytest.raises(fb.InputError, match="has no stored run for seed 1"):
        gather(study, [path for path in study.jobs if "seeds-1-1" not in path])


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_run_of_each_format_opens_whole(number):
    folder = FIXTURES.with_name(f"format-{number}")
    stored = load_runs(folder / "seeds-0-1.parquet")
    expected = pd.read_csv(folder / "runs.csv", dtype={"layer_pulls": str})
    assert stored.header.format == number
    bits = expected.get("bits", 64 * expected["scalars"])
    assert stored.curves["bits"][:, -1].tolist() == bits.tolist()
    assert stored.curves["regret"].shape == (2, 200)
    found = pd.DataFrame([cell_columns(stored.header) | row for row in run_rows(stored)])
    found = found.assign(**series_columns([stored.header])[0])
    names = expected.columns.drop("experiment")
    pd.testing.assert_frame_equal(found[names].fillna(np.nan), expected[names], check_dtype=False)


def test_a_study_file_of_the_first_release_names_the_same_cell():
    cells = Plan.from_files([FIXTURES / "study.yaml"]).cells
    assert list(cells) == [load_runs(FIXTURES / "seeds-0-1.parquet").header.cell]


def test_a_later_format_asks_for_an_upgrade():
    table = pq.read_table(FIXTURES / "seeds-0-1.parquet")
    header = json.loads(table.schema.metadata[b"fedbandits"]) | {"format": 99}
    pq.write_table(table.replace_schema_metadata({"fedbandits": json.dumps(header)}), "new.parquet")
    with pytest.raises(fb.InputError, match=r"format 99.*upgrade"):
        load_runs("new.parquet")


def test_text_is_not_a_formula_in_a_spreadsheet():
    table = pd.DataFrame({"text": ["=1+1", "@x", "plain"], "number": [-1.5, 2, 3]})
    assert as_csv(table).splitlines() == ["text,number", "'=1+1,-1.5", "'@x,2", "plain,3"]
