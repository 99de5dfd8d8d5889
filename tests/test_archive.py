"""`fedbandits archive`."""

import hashlib
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from commands import ROOT, call, fedbandits, reproduce, small_study, write_study

pytestmark = pytest.mark.slow
RULE = """\
from pathlib import Path

import fedbandits as fb
from helper import upper

SCALE = float(Path(__file__).with_name("scale.txt").read_text())

class Optimist(fb.ChoiceRule):
    def __init__(self, setting, bonus=1.0):
        super().__init__(setting)
        self.bonus = bonus * SCALE

    def choose(self, contexts, statistics):
        return int(upper(contexts, statistics, self.bonus).argmax())
"""
HELPER = """\
def upper(X, statistics, bonus):
    return X @ statistics.theta + bonus * ((X @ statistics.inverse) * X).sum(axis=1) ** 0.5
"""
CLAIM = """\
from pathlib import Path

import fedbandits as fb

@fb.claim
def low(runs):
    return runs["regret"].max() < float(Path("limit.txt").read_text())
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A finished, tuned study. Its plugin lies outside its folder, beside files of the user's."""
    top = tmp_path_factory.mktemp("my project")
    files = {"rule.py": RULE, "helper.py": HELPER, "scale.txt": "0.5", "secret.py": "KEY = 1"}
    (top / "code").mkdir()
    for name, text in files.items():
        (top / "code" / name).write_text(text)
    work = top / "work"
    experiment = {"algorithm": str(top / "code/rule.py"), "tune": {"bonus": [0.1, 1]}}
    experiments = {
        "e": experiment | {"figure": "none"},
        "d": {"algorithm": "fedlinucb", "data": "d", "noise_scale": 0.1, "figure": "none"},
    }
    keys = {"experiments": experiments, "datasets": {"d": {"table": "events.csv"}}}
    write_study(work, small_study(seeds=2, tune_seeds=2, claims=["low.py"], **keys))
    (work / "low.py").write_text(CLAIM)
    (work / "limit.txt").write_text("1000")
    shutil.copy(ROOT / "examples/events.csv", work)
    reproduce(work, cores=1)
    (work / "results/s/tables/notes.txt").write_text("mine")
    return work


def archived(project, output, *flags):
    said = fedbandits("archive", project / "results/s", "--output", output, *flags).stdout
    return zipfile.ZipFile(output), said


def test_it_holds_what_the_study_read_and_made_and_lists_the_rest(project, tmp_path):
    archive, said = archived(project, tmp_path / "a.zip")
    names = set(archive.namelist())
    assert {name for name in names if name.startswith("study/")} == {
        *("study/code/rule.py", "study/code/helper.py", "study/code/scale.txt"),
        *("study/work/archived-study.yaml", "study/work/low.py", "study/work/limit.txt"),
    }
    assert {"results/tables/summary.csv", "results/tables/findings.csv"} <= names
    assert "results/tables/notes.txt" not in names
    readme = archive.read("README.md").decode()
    for left_out in ("notes.txt", "events.csv"):
        assert left_out in said
        assert left_out in readme.replace("\\", "")
    assert hashlib.sha256((project / "events.csv").read_bytes()).hexdigest() in readme
    listed = dict(
        line.split("  ")[::-1] for line in archive.read("SHA256SUMS").decode().splitlines()
    )
    assert listed == {
        n: hashlib.sha256(archive.read(n)).hexdigest() for n in names - {"SHA256SUMS"}
    }
    assert not [name for name in names if str(project.parent).encode() in archive.read(name)]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("../code/scale.txt", "scale.txt, which a plugin read, has changed"),
        ("limit.txt", "limit.txt, which a claim read, has changed"),
        ("events.csv", "no longer the data"),
        ("results/s/tables/summary.csv", "has been edited"),
    ],
)
def test_it_refuses_results_that_it_could_not_reproduce(project, tmp_path, file, message):
    path = project / file
    original = path.read_bytes()
    path.write_bytes(original + b"1")
    try:
        done = fedbandits(
            "archive", "results/s", "--output", tmp_path / "a.zip", cwd=project, status=2
        )
    finally:
        path.write_bytes(original)
    assert message in done.stderr
    assert not (tmp_path / "a.zip").exists()


@pytest.mark.install
@pytest.mark.skipif(not os.environ.get("FEDBANDITS_TEST_INSTALL"), reason="opt-in")
def test_its_readme_gives_identical_tables_in_a_new_environment(project, tmp_path):
    archive, _ = archived(project, tmp_path / "a.zip", "--with-data")
    folder = tmp_path / "empty folder"
    archive.extractall(folder)
    (commands,) = re.findall(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.S)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys.executable).resolve())
    env = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}", "PYTHONPATH": "", "PIP_COMPILE": "false"}
    done = call(["bash", "-e", "-c", commands], cwd=folder, env=env)
    assert done.stdout.splitlines()[-1].startswith("identical")
    for table in (project / "results/s/tables").glob("*.[cj]s*"):
        assert (
            folder / "study/work/results/s/tables" / table.name
        ).read_text() == table.read_text()


def test_a_plugin_that_was_edited_since_is_packed_as_it_ran(project, tmp_path):
    helper = project / "../code/helper.py"
    helper.write_text("EDITED = True\n")
    try:
        archive, said = archived(project, tmp_path / "a.zip")
    finally:
        helper.write_text(HELPER)
    assert archive.read("study/code/helper.py").decode() == HELPER
    assert "the edits to study/code/helper.py" in said


def test_after_a_failed_run_the_older_tables_are_not_passed_off_as_its_own(project, tmp_path):
    work = shutil.copytree(project, tmp_path / "work")
    assert not fedbandits("compare", "results/s", "results/s", cwd=work).stderr
    (work / "broken.py").write_text(RULE.replace("from helper import upper", ""))
    (work / "scale.txt").write_text("1")
    write_study(work, small_study({"algorithm": "broken.py"}))
    reproduce(work, cores=1, status=1)
    assert "has not finished" in fedbandits("compare", "results/s", "results/s", cwd=work).stderr
    assert "did not finish" in fedbandits("archive", "results/s", cwd=work, status=2).stderr
