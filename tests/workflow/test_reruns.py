"""What a change reruns, and what it leaves alone."""

import re
import shutil

import pandas as pd
import pytest
from commands import (
    copy_of_checkout,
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


def append(path, text="EDITED = True\n"):
    path.write_text(path.read_text() + text)


def test_each_change_reruns_only_what_depends_on_it(checkout, tmp_path):
    checkout()
    assert planned(checkout("-n")) == {}
    for path in tmp_path.glob("src/**/*.py"):
        path.write_text("# A comment.\n" + path.read_text().replace('."""', ', and more."""'))
    assert planned(checkout("-n")) == {}
    append(tmp_path / "src/fedbandits/figures/canvas.py")
    assert planned(checkout("-n")).keys() == {"figure", "report", "publish", "main", "total"}

    study = tmp_path / "config/paper.yaml"
    study.write_text(study.read_text().replace("- 2\n", "- 2\n    - 3\n"))
    assert planned(checkout("-n"))["simulate"] == 1

    before = stored_runs(tmp_path / "results/paper")
    checkout("results/paper/tables/runs.csv", "--config", "seeds=5")
    after = stored_runs(tmp_path / "results/paper")
    assert before.items() <= after.items()
    added = sorted(path.name for path in after.keys() - before.keys())
    assert added == ["seeds-0-4.parquet", "seeds-3-4.parquet", "seeds-3-4.parquet"]

    assert planned(checkout("-n")).keys() & {"simulate", "gather"} == {"gather"}
    append(tmp_path / "src/fedbandits/components/rules/s_lucb.py")
    assert planned(checkout("-n"))["simulate"] == 3


def test_published_files_need_no_runs_and_are_replaced_only_on_request(checkout, tmp_path):
    assert "Against the published results: different" in checkout().stdout
    figure = tmp_path / "figures/e.png"
    drawn = figure.read_bytes()
    figure.write_text("altered")
    assert planned(checkout()).keys() == {"publish", "main", "total"}
    (kept,) = tmp_path.glob("results/paper/kept/*/figures/e.png")
    assert kept.read_text() == "altered"
    assert figure.read_bytes() == drawn

    for folder in ("results", ".snakemake", "figures"):
        shutil.rmtree(tmp_path / folder)
    assert "simulate" not in planned(checkout("figures"))
    assert figure.read_bytes() == drawn

    published = {path: path.read_bytes() for path in tmp_path.glob("paper_results/*")}
    checkout()
    assert {path: path.read_bytes() for path in published} == published
    assert "publish=replace" in checkout("--config", "seeds=2").stderr
    assert {path: path.read_bytes() for path in published} == published
    checkout("--config", "seeds=2", "publish=replace")
    assert set(pd.read_csv(tmp_path / "paper_results/summary.csv")["seeds"]) == {2}
    assert not (tmp_path / "results/paper/kept").exists()

    figure.write_text("retouched")
    study = tmp_path / "config/paper.yaml"
    study.write_text(study.read_text().replace("  e:", "  f:"))
    checkout("--config", "seeds=2", "publish=replace")
    assert figure.read_text() == "retouched"
    assert not figure.with_suffix(".pdf").exists()
