"""Nothing of the user's is removed or replaced, and `clean` takes nothing that is of use."""

import json
import random
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from commands import ROOT, fedbandits, reproduce, small_study, stored_runs, write_study
from studies import tables_of

from fedbandits.files import atomic_path, remove_partial_files
from fedbandits.pipeline.cache import cleaning
from fedbandits.pipeline.cache.manifest import Manifest
from fedbandits.pipeline.freezing import freeze
from fedbandits.simulation.store import load_header
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.usefixtures("here")
RESULTS = Path("results/s")
RULE = """\
import fedbandits as fb

class Rule(fb.ChoiceRule):
    def choose(self, contexts, statistics):
        import helper
        return helper.ARM
"""
METRIC = "def offset(run):\n    return float(open('offset.txt').read())\n"
SOURCES = ("d.csv", "rule.py", "helper.py", "metric.py", "offset.txt")
LOOKALIKES = (
    *("mine.ipynb", "mine.png", "mine.pdf", "seeds-notes.txt", "seeds-0-2 copy.parquet"),
    *("seeds-0-2.parquet.rejected", ".notes.0123abcd.partial", "raw/2024/table.npz"),
)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)


def jobs_left():
    return json.loads(fedbandits("plan", "study.yaml", "--json").stdout)["jobs_left"]


def contents(paths):
    return {path.name: path.read_bytes() for path in paths}


class User:
    """Edits a study at random, and leaves files of their own among its results."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        made = {"algorithm": ["fedlinucb", "rule.py"], "threshold": [1, 2], "figure": "sweep"}
        played = {"data": "d", "algorithm": "fedlinucb", "noise_scale": 0.1, "figure": "none"}
        experiments = {"e": made, "d": played | {"tune": {"width": [0.1, 1]}}}
        datasets = {"d": {"table": "d.csv"}}
        self.study = study = small_study(
            experiments=experiments, datasets=datasets, metrics=["metric.py:offset"]
        )
        study["publish"] = "replace"
        events = pd.read_csv(ROOT / "examples/events.csv")
        events.to_csv("d.csv", index=False)
        for name, text in zip(SOURCES[1:], (RULE, "ARM = 0\n", METRIC, "0"), strict=True):
            write(name, text)
        self.edits = [
            lambda: made["threshold"].append(rng.randint(3, 9)),
            lambda: study.update(seeds=rng.choice([2, 4]), first_seed=rng.randint(1, 2)),
            lambda: events.assign(reward=1 - events["reward"]).to_csv("d.csv", index=False),
            lambda: write("helper.py", f"ARM = {rng.randint(1, 3)}\n"),
            lambda: write("offset.txt", str(rng.random())),
            lambda: experiments.update(mine=experiments.pop("e")),
            lambda: rng.choice(sorted(stored_runs(RESULTS).keys() - self.files.keys())).unlink(),
            lambda: [path.unlink() for path in RESULTS.glob(".receipts/*.json")],
            lambda: shutil.rmtree(".snakemake"),
        ]
        rng.shuffle(self.edits)
        self.files = {}
        self.overwritten = set()

    def leave_files(self):
        roots = [Path(name) for name in ("results", "figures", "paper_results")]
        paths = sorted(path for root in roots for path in (root, *root.rglob("*")))
        paths = [path for path in paths if not {"raw", "kept"} & {*path.parts}]
        for folder in filter(Path.is_dir, paths):
            path = folder / self.rng.choice(LOOKALIKES)
            ours = sorted(folder.glob(f"*{path.suffix}"))
            if not path.exists():  # a copy of one of ours, where there is one
                self.files[path] = ours[0].read_bytes() if ours else self.rng.randbytes(9)
                write(path, self.files[path])

    def overwrite_outputs(self):
        recorded = [*Manifest(RESULTS).digests, *Manifest("paper_results/s").digests]
        hashed = {"runs", "data", "tuning", "simulate", "tune"}
        for path in sorted(recorded):
            if path.exists() and not hashed & {*path.parts} and self.rng.random() < 0.5:
                self.files.pop(path, None)
                self.overwritten.add(content := self.rng.randbytes(9))
                write(path, content)

    def lost(self):
        """A file at a path that the study has come to need may have been copied to `kept/`."""
        kept = {path.read_bytes() for path in RESULTS.glob("kept/**/*") if path.is_file()}
        moved = {path for path in self.files if path.stem == "mine" and self.files[path] in kept}
        everything = {path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        gone = [
            path
            for path in self.files.keys() - moved
            if not path.exists() or path.read_bytes() != self.files[path]
        ]
        return gone + sorted(self.overwritten - everything)


def test_after_random_edits_runs_and_cleans_all_is_intact_and_fresh(tmp_path_factory):
    user = User(seed=0)
    write_study(Path(), user.study)
    assert "Copies are kept" not in reproduce(Path()).stderr
    while user.edits:
        user.leave_files()
        user.overwrite_outputs()
        for _ in range(3):
            user.edits.pop()()
        write_study(Path(), user.study)
        if user.rng.random() < 0.5:
            fedbandits("clean", "--remove")
        reproduce(Path())
        fedbandits("clean", "--remove")
        assert jobs_left() == 0
        assert user.lost() == []
    empty = tmp_path_factory.mktemp("empty")
    for name in SOURCES:
        shutil.copy(name, empty)
    with chdir(empty):
        expected = contents(tables_of(user.study).folder.iterdir())
    assert contents(RESULTS / "tables" / name for name in expected) == expected


def test_runs_stay_while_their_plugin_is_absent():
    write("rule.py", RULE)
    write("helper.py", "ARM = 0\n")
    write_study(Path(), small_study({"algorithm": "rule.py"}))
    reproduce(Path(), "--", RESULTS / "tables/runs.csv")
    shutil.copytree("results", "elsewhere/results")
    assert "Nothing to clean" in fedbandits("clean", "--remove", cwd="elsewhere").stdout
    write("elsewhere/helper.py", "ARM = 1\n")
    assert "helper.py has changed" in fedbandits("clean", cwd="elsewhere").stdout


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_a_released_folder_is_cleaned_as_far_as_its_files_prove_themselves(release):
    run = ROOT / "tests/fixtures" / release / "seeds-0-1.parquet"
    header = load_header(run)
    ours = RESULTS / "runs" / header.cell / header.code / run.name
    study = freeze(
        Plan(
            small_study(
                {"data": "d", "beta": 1, "algorithm": "linucb"},
                datasets={"d": {"sklearn": "iris"}},
                defaults={},
            )
        )
    )
    tables_of(study.content)
    (table,) = RESULTS.glob("data/d/*/table.npz")
    old_table = RESULTS / "data/d/0123abcd/table.npz"
    write(RESULTS / "logs/data/d-table-0123abcd.log", "")
    copies = [ours.with_name("seeds-0-9.parquet"), RESULTS / "runs/a/b" / run.name]
    for path in (ours, *copies):
        write(path, run.read_bytes())
    for path in (old_table, RESULTS / "data/raw/2024/table.npz"):
        write(path, table.read_bytes())
    shutil.copytree(RESULTS, "results/backup")
    before = set(Path("results").rglob("*.*"))
    assert "results/backup is a copy" in fedbandits("clean", "--remove").stdout
    assert before - set(Path("results").rglob("*.*")) == {ours, old_table}


def test_an_edited_run_is_neither_cleaned_nor_used_and_edits_during_a_run_are_kept():
    editing = "open('results/s/compute.json', 'w').write('my notes')\n"
    write("rule.py", RULE)
    write("helper.py", "ARM = 0\n")
    write_study(Path(), small_study({"algorithm": "rule.py"}))
    reproduce(Path(), "--", RESULTS / "tables/runs.csv")
    (run,) = stored_runs(RESULTS)
    pq.write_table(pq.read_table(run).append_column("mine", [[1, 2, 3]]), run)
    edited = run.read_bytes()

    write("helper.py", "ARM = 1\n")
    assert list(cleaning.leftovers(RESULTS)) == []
    write("helper.py", "ARM = 0\n")
    assert "damaged or edited" in reproduce(Path(), "--", RESULTS / "tables/runs.csv").stderr
    assert run.with_name(f"{run.name}.rejected").read_bytes() == edited != run.read_bytes()

    write("helper.py", f"ARM = 1\n{editing}")
    reproduce(Path(), "--", RESULTS / "tables/runs.csv")
    assert [path.read_text() for path in RESULTS.glob("kept/*/compute.json")] == ["my notes"]


# While the tables are made, this edits the report, and saves a file where a table is to come.
EDITING = """\
from pathlib import Path
import fedbandits as fb

@fb.claim(experiment="e", criterion="None.")
def editing(runs):
    'It edits.'
    if Path("results/s/REPORT.md").exists():
        Path("results/s/REPORT.md").write_text("my report")
        Path("results/s/tables/claims.csv").write_text("my claims")
    return fb.judged("Regret is", [(runs, fb.mean_interval(runs["regret"]))], most=0)
"""


def test_a_file_that_is_edited_at_the_last_moment_is_kept():
    write("editing.py", EDITING)
    write_study(Path(), small_study(claims=["editing.py"]))
    reproduce(Path())
    reproduce(Path(), "--config", "seeds=4")
    kept = [path for path in RESULTS.glob("kept/**/*") if path.is_file()]
    assert contents(kept) == {"REPORT.md": b"my report", "claims.csv": b"my claims"}

    write(RESULTS / "report.html", "my page")
    reproduce(Path(), "--config", "seeds=4", "--", "keep_edits")
    assert [path.read_text() for path in RESULTS.glob("kept/*/report.html")] == ["my page"]


def test_what_a_killed_write_left_is_removed():
    with atomic_path("a.csv") as partial:
        partial.write_text("half")
        remove_partial_files(Path())
        assert not partial.exists()
        partial.write_text("whole")


def test_a_figure_with_no_name_given_keeps_the_file_that_it_replaces():
    tables_of(small_study())
    write("e.pdf", "the user's")
    for _ in range(2):
        fedbandits("figure", RESULTS)
    assert [path.read_text() for path in Path("results/kept").glob("*/e.pdf")] == ["the user's"]
