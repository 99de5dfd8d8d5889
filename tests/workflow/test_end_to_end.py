import html
import re
import shlex
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest
from commands import (
    ROOT,
    call,
    copy_of_checkout,
    fedbandits,
    outputs,
    reproduce,
    small_study,
    snakemake,
    stored_runs,
    write_study,
)
from data.movielens_files import write_movielens

from fedbandits.kernels.machine_code import cache_folder


def test_the_smoke_study(tmp_path):
    env = copy_of_checkout(tmp_path)
    command = "--cores", 2, "--configfile", "config/smoke.yaml"
    printed = snakemake(*command, cwd=tmp_path, env=env).stdout
    results = tmp_path / "results/smoke"
    assert not (tmp_path / "figures").exists()
    assert not (tmp_path / "paper_results").exists()
    assert "results/smoke/report.html" in printed

    claims = pd.read_csv(results / "tables/claims.csv").set_index("claim")
    assert set(claims.loc[["control-random-rate", "control-narrow-coverage"], "verdict"]) == {
        "fails"
    }
    page = html.unescape((results / "report.html").read_text())
    for name, claim in claims.iterrows():
        assert re.search(rf"{claim.verdict} +{name}\s", printed)
        assert f'id="{name}"' in page
        assert claim.measured in page
    assert page.count("<img") == len(list(results.glob("figures/*.pdf"))) == 9
    assert "he-et-al" not in set(pd.read_csv(results / "tables/summary.csv")["experiment"])

    assert "Nothing to be done" in snakemake(*command, cwd=tmp_path, env=env).stderr
    snakemake(*command, "--report", "snakemake.html", cwd=tmp_path, env=env)
    assert "as the threshold moves" in (tmp_path / "snakemake.html").read_text()


@pytest.mark.parametrize("limit", [[], ["--max-jobs-per-timespan", "50/1s"]])
def test_only_a_users_rate_limit_is_kept(tmp_path, limit):
    telling_the_limit = (
        "import atexit, runpy\n"
        "from fedbandits.pipeline.runner import Runner\n"
        "atexit.register(lambda: print('limit', Runner.last.workflow.scheduler.job_rate_limiter))\n"
        "runpy.run_module('fedbandits', run_name='__main__')"
    )
    write_study(tmp_path, small_study())
    command = "reproduce", "--configfile", "study.yaml", "--cores", 1, "--", *limit
    python = [sys.executable, "-c", telling_the_limit]
    done = call(python, *command, "--until", "gather", cwd=tmp_path)
    assert (tmp_path / "results/s/tables/summary.csv").exists()
    assert ("limit <" if limit else "limit None") in done.stdout
    assert "report.html" not in done.stdout  # a run that was cut short gives no verdicts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: s\nexperiments: {e: {treshold: 1}}", "Did you mean 'threshold'?"),
        ("name: s\nexperiments: {e: {}, e: {}}", "the key 'e' is given twice"),
        ("name: s\nseeds: 2", "study.yaml: experiments: this key is required"),
    ],
)
def test_a_bad_study_starts_no_job(tmp_path, text, message):
    env = copy_of_checkout(tmp_path)
    (tmp_path / "study.yaml").write_text(text)
    done = snakemake("-c1", "--configfile", "study.yaml", cwd=tmp_path, env=env, status=2)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


def test_snakemake_finds_files_beside_the_study_and_takes_a_name_as_text(tmp_path):
    env = copy_of_checkout(tmp_path, "examples")
    flags = "-n", "--configfile", "examples/tuned.yaml", "--config", "seeds=7", "name=2026_01"
    said = snakemake(*flags, "--verbose", cwd=tmp_path, env=env).stdout
    assert "seeds 0 to 6" in said
    assert "results/2026_01/" in said


def test_a_repeated_flag_is_not_dropped_in_silence(tmp_path):
    write_study(tmp_path, small_study())
    twice = "--configfile", ROOT / "config/smoke.yaml", "--configfile", "study.yaml"
    assert "--configfile is given 2 times" in fedbandits("plan", *twice, cwd=tmp_path).stderr
    said = snakemake("-n", "--snakefile", ROOT / "Snakefile", *twice, cwd=tmp_path).stderr
    assert "list them after one --configfile" in said


def test_a_dry_run_takes_snakemakes_style_of_arguments_and_writes_nothing(tmp_path):
    write_study(tmp_path, small_study())
    words = "study.yaml", "--config", "seeds=7", "name=other", "--", "-n"
    assert "seeds 0 to 6" in fedbandits("reproduce", *words, cwd=tmp_path).stdout
    assert not (tmp_path / "results").exists()


def test_cores_batch_size_and_a_missing_home_change_no_byte(tmp_path):
    homeless = {
        "HOME": "/dev/null/home",
        "XDG_CACHE_HOME": "",
        "FEDBANDITS_CACHE": str(cache_folder().parent),
    }
    study = small_study({"algorithm": ["async_fedsuplinucb", "random"], "threshold": [0.1, 1]})
    for name, cores, size, env in (("a", 1, 3, {}), ("b c", 2, 2, homeless)):
        write_study(tmp_path / name, study | {"batch_size": size})
        said = reproduce(tmp_path / name, cores=cores, env=env).stderr
    assert "Set XDG_CACHE_HOME" in said
    assert len(stored_runs(tmp_path / "b c/results/s")) == 6
    assert outputs(tmp_path / "a/results/s") == outputs(tmp_path / "b c/results/s")


def test_snakemake_itself_starts_without_a_home(tmp_path):
    env = copy_of_checkout(tmp_path) | {"HOME": "/dev/null/home", "XDG_CACHE_HOME": ""}
    said = snakemake("-n", "--configfile", "config/smoke.yaml", cwd=tmp_path, env=env).stderr
    assert ".snakemake/cache/ is used instead" in said


def test_a_deployed_workflow_changes_the_default_study_or_runs_another(tmp_path):
    """The Snakefile and the two folders are as snakedeploy leaves them."""
    for name in ("config", "profiles"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "Snakefile").write_text(
        'configfile: "config/config.yaml"\n\n'
        f'module fedbandits:\n    snakefile: "{ROOT}/workflow/Snakefile"\n    config: config\n\n'
        "use rule * from fedbandits\n"
    )
    said = snakemake("-n", "--config", "seeds=7", cwd=tmp_path).stdout
    assert "seeds 0 to 6" in said
    assert "Drawing trade-off" in said
    assert "Refreshing figures/" not in said
    write_study(tmp_path, small_study())
    said = snakemake("-c1", "--configfile", "study.yaml", cwd=tmp_path).stdout
    assert "results/s/report.html" in said
    assert (tmp_path / "results/.lock").exists()


def test_another_workflow_imports_this_one_and_keeps_its_default_target(tmp_path):
    (tmp_path / "Snakefile").write_text(
        'rule mine:\n    input: "results/s/tables/summary.csv"\n'
        '    output: "copy.csv"\n    shell: "cp {input} {output}"\n\n'
        f'module bandits:\n    snakefile: "{ROOT}/workflow/Snakefile"\n'
        f"    config: {small_study()!r}\n\n"
        "use rule * from bandits as bandits_*\n"
    )
    snakemake("--cores", 2, cwd=tmp_path)
    assert set(pd.read_csv(tmp_path / "copy.csv")["algorithm"]) == {"async_fedsuplinucb", "random"}


@pytest.mark.parametrize("moved", ['prefix: "sub"', 'replace_prefix: {"results/": "other/"}'])
def test_a_module_with_a_prefix_is_refused_before_any_job(tmp_path, moved):
    (tmp_path / "Snakefile").write_text(
        f'module bandits:\n    snakefile: "{ROOT}/workflow/Snakefile"\n'
        f"    config: {small_study()!r}\n    {moved}\n\n"
        "use rule * from bandits\n"
    )
    assert "takes no prefix" in snakemake("--cores", 1, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_users_table_under_an_awkward_name(tmp_path):
    name = "a b; rm {c} $x.csv"
    shutil.copy(ROOT / "examples/events.csv", tmp_path / name)
    experiment = {
        "data": ["sites", "again"],
        "algorithm": "fedlinucb",
        "threshold": [1, 9],
        "noise_scale": 0.1,
    }
    datasets = {"sites": {"table": name}, "again": {"table": name, "reward_unit": 2}}
    write_study(tmp_path, small_study(experiment, datasets=datasets))
    done = reproduce(tmp_path)
    assert done.stderr.count("1,600 events, 5 clients") == 2
    assert done.stderr.count("leaves out the last 1,000 events") == 2
    assert "e: Reward: " in done.stdout
    assert "The fewest exchanges for each method" in (tmp_path / "results/s/REPORT.md").read_text()

    (tmp_path / name).write_text("event,client,reward,x\n1,a,,0.5\n1,a,nan,0.2\n")
    done = reproduce(tmp_path, status=2)
    assert "row 2" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.fixture
def served(tmp_path):
    archive = write_movielens(tmp_path / "served", zipped=True)
    handler = partial(SimpleHTTPRequestHandler, directory=archive.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield archive, f"http://127.0.0.1:{server.server_port}/{archive.name}"
        server.shutdown()


def test_movielens_downloaded_or_local_gives_the_same_rewards(tmp_path, served):
    archive, url = served
    dataset = {"movielens": "ml-latest-small", "url": url, "dim": 5, "min_ratings": 30}
    experiment = {"data": "films", "algorithm": ["fedlinucb", "random"], "noise_scale": 0.25}
    study = small_study(experiment, datasets={"films": dataset}, defaults={"arms": 5}, publish=True)
    summaries = []
    only_tables = "--", "results/s/tables/summary.csv"
    for name, flags in (("download", only_tables), ("local", ["--config", f"data_path={archive}"])):
        write_study(tmp_path / name, study)
        reproduce(tmp_path / name, *flags, env={"no_proxy": "127.0.0.1"})
        summaries.append(pd.read_csv(tmp_path / name / only_tables[1]))
    pd.testing.assert_frame_equal(*(summary.drop(columns="cell") for summary in summaries))
    assert summaries[0]["random_reward_mean"][0] == pytest.approx(summaries[0]["horizon"][0] / 5)
    report = (tmp_path / "local/paper_results/s/REPORT.md").read_text()
    assert "Harper and Konstan" in report
    assert "](../../figures/s/e.png)" in report
    assert str(tmp_path) not in report


def test_the_page_from_an_algorithm_to_a_paper(here):
    """Runs the page's own commands, with fewer seeds."""
    (here / "examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs/papers.md").read_text()
    assert (ROOT / "examples/tuned.yaml").read_text() in page
    for block in re.findall(r"```sh\n(.*?)```", page, re.S):
        for command in block.replace("\\\n", "").splitlines():
            _, name, *arguments = shlex.split(command, comments=True)
            if name == "reproduce":
                arguments += ["--config", "seeds=2"]
            fedbandits(name, *arguments)
    for block in re.findall(r"```python\n(?!# )(.*?)```", page, re.S):
        exec(block, {})
    assert b"/MediaBox [ 0 0 234 " in (here / "results/tuned/paper/rivals.pdf").read_bytes()
    assert "\\toprule" in (here / "rivals.tex").read_text()
    assert "The values that tuning chose" in (here / "results/tuned/REPORT.md").read_text()
