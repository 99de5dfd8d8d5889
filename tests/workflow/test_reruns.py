"""What a change reruns, and what it leaves alone."""

import re
import shutil

import pytest
from commands import (
    ROOT,
    copy_of_checkout,
    reproduce,
    small_study,
    snakemake,
    stored_runs,
    write_study,
)


@pytest.fixture
def checkout(tmp_path):
    """Runs Snakemake in a copy of the project, whose default study is small."""
    env = copy_of_checkout(tmp_path)
    write_study(tmp_path, small_study({"threshold": [1, 2]}, name="paper", publish=True))
    (tmp_path / "study.yaml").replace(tmp_path / "config/paper.yaml")
    return lambda *arguments: snakemake("--cores", 2, *arguments, cwd=tmp_path, env=env)


def planned(done):
    stats = dict(re.findall(r"^(\w+) +(\d+)$", done.stdout + done.stderr, re.M))
    return {rule: int(count) for rule, count in stats.items()}


def append(path, text="# an edit\n"):
    path.write_text(path.read_text() + text)


def test_each_change_reruns_only_what_depends_on_it(checkout, tmp_path):
    checkout()
    assert planned(checkout("-n")) == {}
    append(tmp_path / "src/fedbandits/figures/canvas.py")
    assert planned(checkout("-n")).keys() == {"figure", "report", "publish", "main", "total"}

    study = tmp_path / "config/paper.yaml"
    study.write_text(study.read_text().replace("- 2\n", "- 2\n    - 3\n"))
    assert planned(checkout("-n"))["simulate"] == 1

    before = stored_runs(tmp_path / "results/paper")
    checkout("--config", "seeds=5")
    after = stored_runs(tmp_path / "results/paper")
    assert before.items() <= after.items()
    added = sorted(path.name for path in after.keys() - before.keys())
    assert added == ["seeds-0-4.parquet", "seeds-3-4.parquet", "seeds-3-4.parquet"]

    assert "simulate" not in planned(checkout("-n"))
    assert "gather" in planned(checkout("-n"))
    append(tmp_path / "src/fedbandits/components/rules/s_lucb.py")
    assert planned(checkout("-n"))["simulate"] == 3


def test_published_files_neither_stand_for_runs_nor_need_them(checkout, tmp_path):
    assert "Against the published results: different" in checkout().stdout
    figure = tmp_path / "figures/e.png"
    drawn = figure.read_bytes()
    figure.write_text("altered")
    assert planned(checkout()).keys() == {"publish", "main", "total"}
    assert figure.read_bytes() == drawn

    for folder in ("results", ".snakemake", "figures"):
        shutil.rmtree(tmp_path / folder)
    assert "simulate" not in planned(checkout("figures"))
    assert figure.read_bytes() == drawn
    assert planned(checkout("-n"))["simulate"] == 2


def test_editing_a_users_algorithm_reruns_only_its_cells(tmp_path):
    shutil.copy(ROOT / "examples/thompson.py", tmp_path)
    (tmp_path / "helper.py").touch()
    append(tmp_path / "thompson.py", "import helper\n")
    write_study(tmp_path, small_study({"algorithm": ["thompson.py", "fedlinucb"]}))
    reproduce(tmp_path)
    assert "Thompson" in (tmp_path / "results/s/tables/summary.csv").read_text()
    for edited in ("thompson.py", "helper.py"):
        before = stored_runs(tmp_path / "results/s")
        append(tmp_path / edited)
        reproduce(tmp_path)
        ((new, _),) = stored_runs(tmp_path / "results/s").items() - before.items()
        assert new.parts[-3].startswith("Thompson-")
