"""Settings, findings.csv, and the report's lines on them."""

import io
import json
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, small_study
from scipy import stats
from studies import tables_of

import fedbandits as fb
from fedbandits.analysis import findings
from fedbandits.analysis.findings import findings_table
from fedbandits.analysis.ranking import Judge
from fedbandits.analysis.settings import settings_of
from fedbandits.figures.budget import budget
from fedbandits.pipeline.freezing import freeze
from fedbandits.report.cautions import notes_of, warnings_of
from fedbandits.report.experiment import experiments_of
from fedbandits.report.render import write_report
from fedbandits.report.summary_line import summary_line
from fedbandits.results.measures import REGRET, Measure
from fedbandits.study.plan import Plan

ALONE = "independent_linucb"
PAIR = {"algorithm": ["fedlinucb", ALONE]}
LIARS = """
import fedbandits as fb

class Liars(fb.Channel):
    is_condition = True

    def __init__(self, setting, liars=0):
        super().__init__(setting)
        self.liars = liars

    def carry(self, message):
        return message.changed(b=-message.b) if message.sender in range(self.liars) else message
"""
BUDGETED = {
    "budget": {"exchanges": [10, 40]},
    "arrival": "round_robin",
    "sweeps": [
        {"algorithm": ["fedlinucb", ALONE]},
        {"algorithm": str(ROOT / "examples/gossip.py"), "tune": {"period": [4, 5]}},
    ],
}
EXPERIMENTS = {
    "unlike": PAIR | {"heterogeneity": [0, 0.1, 1, 3]},
    "rates": PAIR | {"threshold": [1 / 3, 1 / 7]},
    "arrivals": {"algorithm": ["fedlinucb", "dislinucb", ALONE], "arrival": ["random", "zipf"]},
    "loss": PAIR | {"loss": [0, 1]},
    "privacy": {
        "algorithm": ["batched_linucb", ALONE],
        "privacy_epsilon": [10, 1, "default"],
        "arrival": "round_robin",
    },
    "blind": {"algorithm": ["fedlinucb", ALONE, "random", "linucb"]},
    "least": {"algorithm": ["fedlinucb", "random"], "measure": "reward", "maximise": False},
    "liars": PAIR | {"channel": "liars.py", "parameters": {"liars": [0, 2]}},
    "budget": BUDGETED,
    "tuned": PAIR | {"measure": "exchanges", "tune": {"width": [0.1, 0.11]}},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    study = small_study(experiments=EXPERIMENTS, seeds=4)
    study["defaults"] = study["defaults"] | {"horizon": 120}
    with chdir(tmp_path_factory.mktemp("findings")):
        Path("liars.py").write_text(LIARS)
        return tables_of(study).folder


def with_regret(folder, regret):
    """The tables, with each run's regret set by a formula."""
    tables = fb.Tables(folder)
    runs, cells = tables.runs, tables.summary
    runs["regret"] = regret(runs)
    cells["regret_mean"] = cells["cell"].map(runs.groupby("cell")["regret"].mean())
    return tables


def experiment(tables, name):
    return next(each for each in experiments_of(tables) if each.name == name)


def rows_of(folder, name):
    return fb.Tables(folder).table("findings").query("experiment == @name")


def algorithms_by_setting(folder, name):
    settings = settings_of(fb.Tables(folder).cells(name))
    return {setting.title: sorted(setting.cells["algorithm"]) for setting in settings}


def report_of(tables, target):
    """The report of a copy of these tables, with blank figures."""
    shutil.copytree(tables, target / "tables", dirs_exist_ok=True)
    (target / "figures").mkdir(exist_ok=True)
    for each in [*fb.Tables(target).study["experiments"], {"name": "bounds"}]:
        (target / f"figures/{each['name']}.png").touch()
    compute = {"cpu_seconds": {"a": 1}, "libraries": {}, "commits": {"study": "abc123"}}
    (target / "compute.json").write_text(json.dumps(compute))
    write_report(results=target, compute=target / "compute.json")
    return (target / "REPORT.md").read_text()


def test_a_finding_has_the_paired_interval_widened_for_the_choice_of_threshold(folder):
    (row,) = rows_of(folder, "rates").to_dict("records")
    runs = fb.Tables(folder).runs_of("rates").fillna({"threshold": 0})
    regret = runs.pivot(index="seed", columns="threshold", values="regret")
    best = regret.mean().idxmin()
    interval = stats.ttest_rel(regret[best], regret[0]).confidence_interval(0.975)
    assert (row["best"], row["runner_up"]) == (f"fedlinucb threshold={best:.10g}", ALONE)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(interval, rel=1e-4)
    assert row["is_clear"] == (interval.high < 0)
    assert row["alone_mean"] == pytest.approx(regret[0].mean())
    assert row["best_exchanges"] == runs.loc[runs["threshold"] == best, "exchanges"].mean()


def test_a_method_is_ranked_only_in_the_settings_that_it_played(folder):
    both = ["fedlinucb", ALONE]
    assert algorithms_by_setting(folder, "arrivals") == {
        "random arrival": both,
        "round-robin arrival": ["dislinucb"],
        "zipf arrival": both,
    }
    assert rows_of(folder, "arrivals")["setting"].tolist() == ["random arrival", "zipf arrival"]
    assert algorithms_by_setting(folder, "loss") == {"loss 0": both, "loss 1": both}
    private = dict.fromkeys(["ε = 1", "ε = 10", "no privacy"], ["batched_linucb", ALONE])  # noqa: RUF024
    assert algorithms_by_setting(folder, "privacy") == private


def test_a_table_pairs_and_marks_only_within_a_setting(folder):
    def table(name, reference):
        return pd.read_csv(io.StringIO(fb.table(folder, name, reference=reference, format="csv")))

    arrivals = table("arrivals", ALONE).set_index("Method")
    assert np.isnan(arrivals.loc["DisLinUCB", "Regret minus LinUCB alone"])
    assert not arrivals.loc["DisLinUCB", "Regret is best"]
    liars = table("liars", "fedlinucb")
    assert liars.groupby("Problem")["Regret is best"].sum().tolist() == [1, 1]
    for _, rows in liars.set_index("Method").groupby("Problem"):
        difference = rows["Regret"] - rows.loc["FedLinUCB", "Regret"]
        assert rows["Regret minus FedLinUCB"].tolist() == pytest.approx([*difference], abs=1e-4)
    assert len(rows_of(folder, "liars")) == 2


def test_a_reference_that_names_its_loss_serves_every_loss(folder):
    text = fb.table(folder, "loss", methods="fedlinucb", reference="fedlinucb loss=0", format="csv")
    table = pd.read_csv(io.StringIO(text))
    price = table["Regret"] - table["Regret"][0]
    assert table["Regret minus FedLinUCB, loss 0"].tolist() == pytest.approx([*price], abs=1e-4)


def test_every_reference_that_a_refusal_suggests_is_accepted(folder):
    with pytest.raises(fb.InputError, match="name one of") as refusal:
        fb.table(folder, "rates", reference="fedlinucb")
    names = str(refusal.value).partition("name one of: ")[2].split("; ")
    assert len(names) == 2
    assert all("minus FedLinUCB" in fb.table(folder, "rates", reference=name) for name in names)


def test_random_play_is_a_method_and_central_learning_is_a_yardstick(folder):
    regrets = {"linucb": 1, "random": 187, ALONE: 359, "fedlinucb": 400}
    tables = with_regret(folder, lambda runs: runs["algorithm"].map(regrets) + runs["seed"])
    (row,) = findings_table(tables, ["blind"]).to_dict("records")
    assert (row["best"], row["runner_up"], row["is_clear"]) == ("random", ALONE, True)
    assert summary_line(experiment(tables, "blind")).endswith("Central learning is not ranked.")


def test_the_least_reward_is_best_if_the_study_says_so(folder):
    assert rows_of(folder, "least")["best"].item() == "random"
    line = summary_line(experiment(fb.Tables(folder), "least"))
    assert line.startswith("Least reward: random play")


def test_the_line_says_where_the_order_changes_and_where_it_cannot_tell(folder):
    def crossing(runs):
        tie = np.where(runs["seed"] % 2, 0.1, -0.1)
        return np.where(runs["algorithm"] == ALONE, 110 + tie, 10 + 100 * runs["heterogeneity"])

    line = summary_line(experiment(with_regret(folder, crossing), "unlike"))
    assert line.startswith("Least regret: FedLinUCB for heterogeneity 0 and 0.1 (")
    assert line.endswith("LinUCB alone for heterogeneity 3; no clear best for heterogeneity 1.")


def test_growth_and_worst_cases_get_their_ranges_and_no_winner():
    published = fb.Tables(ROOT / "paper_results")
    growth = experiment(published, "communication-growth")
    exchanges = growth.cells.query("method == 'async_fedsuplinucb'")["exchanges_mean"]
    assert f"with {exchanges.min():,.0f} to {exchanges.max():,.0f} exchanges" in summary_line(
        growth
    )
    dimension = experiment(published, "regret-dimension")
    ours = dimension.cells.query("method == 'async_fedsuplinucb'")
    worst = {each.method: sorted(each.results) for each in dimension.ranges}
    assert worst["Async FedSupLinUCB"] == sorted(ours.groupby("dim")["regret_mean"].max())


def test_a_cell_over_its_budget_is_listed_and_never_ranked_or_drawn(folder):
    tables = with_regret(folder, lambda runs: np.where(runs["algorithm"] == "Gossip", 1.0, 9))
    assert tables.cells("budget").query("over_budget")["budget"].tolist() == [10]
    found = findings_table(tables, ["budget"]).set_index("setting")
    assert found["best"].str.startswith("Gossip").to_dict() == {
        "at most 10 exchanges": False,
        "at most 40 exchanges": True,
    }
    assert "and not ranked: Gossip" in warnings_of(experiment(tables, "budget"))[0]
    assert "Gossip, unable to meet the budget | over budget" in fb.table(folder, "budget")
    assert "& over budget &" in fb.table(folder, "budget", format="latex")

    with pytest.warns(UserWarning, match="unable to meet the budget: Gossip at 10"):
        (panel,) = fb.figure(folder, "budget", x="budget").axes
    drawn = {line.get_label(): list(line.get_xdata()) for line in panel.lines}
    assert drawn == {"FedLinUCB": [10, 40], "LinUCB alone": [10, 40], "Gossip": [40]}
    assert panel.get_xlabel() == "Budget (exchanges)"
    cells = fb.Tables(folder).cells("budget")
    lines = {line.get_label(): line for line in budget(cells).axes[0].lines}
    gossip = cells.query("algorithm == 'Gossip' and budget == 40")
    points = gossip[["exchanges_mean", "regret_mean"]].to_numpy().tolist()
    assert lines["Gossip"].get_xydata().tolist() == points


def test_the_line_names_the_budget_if_there_is_only_one(folder):
    tables = fb.Tables(folder)
    assert "Within" not in summary_line(experiment(tables, "budget"))
    tables.summary = tables.summary.query("budget != 10")
    line = summary_line(experiment(tables, "budget"))
    assert line.startswith("Within 40 exchanges, least regret: ")


def test_a_note_says_what_tune_by_asked_for(folder):
    tuned = experiment(fb.Tables(folder), "tuned")
    tuned.described["tune_by"] = "reward"
    assert "Tuning maximised reward." in notes_of(tuned)
    tuned.described["tune_maximises"] = False
    assert "Tuning minimised reward." in notes_of(tuned)


def test_tables_without_findings_say_how_to_get_them(tmp_path):
    with pytest.raises(fb.InputError, match=r"has no findings\.csv.*run the study again"):
        _ = fb.Tables(tmp_path).findings


def test_the_plan_accepts_a_figure_against_the_budget(here):
    figures = {"f": {"experiment": "e", "x": "budget", "where": {"budget": [10, 40]}}}
    assert freeze(Plan(small_study(BUDGETED, figures=figures))).paper_files()


def test_the_report_says_what_tuning_did_and_did_not_do(folder):
    tables = fb.Tables(folder)
    tuned, untuned = experiment(tables, "tuned"), experiment(tables, "rates")
    mismatch, edge = warnings_of(tuned)
    assert mismatch.startswith("The measure is exchanges, but tuning optimised regret.")
    assert "edge of its grid" in edge
    (note,) = notes_of(tuned)
    assert "could not be told from the runner-up" in note
    assert warnings_of(untuned) == []
    assert "untuned default widths" in notes_of(untuned)[0]


@pytest.mark.slow
def test_a_report_has_a_row_for_each_experiment_and_judges_each_once(folder, tmp_path, monkeypatch):
    judged = []
    monkeypatch.setattr(findings, "Judge", lambda runs: judged.append(1) or Judge(runs))
    report = report_of(folder, tmp_path)
    assert len(judged) == len(EXPERIMENTS)
    first_screen = report[: report.index("![")]
    assert all(f"| [{name}](#experiment-{name}) |" in first_screen for name in EXPERIMENTS)
    assert first_screen.index("| [tuned]") < first_screen.index("**Warning on tuned.**")
    assert "abc123" in report
    page = (tmp_path / "report.html").read_text()
    contents = page[page.index("<nav") : page.index("</nav>")]
    assert all(f'href="#experiment-{name}"' in contents for name in EXPERIMENTS)


def test_one_seed_is_never_clear_and_a_study_without_claims_has_no_verdicts(here):
    tables = tables_of(small_study({"algorithm": ["fedlinucb", "random"]}, seeds=1))
    assert not tables.table("findings")["is_clear"].item()
    (tables.folder / "findings.csv").unlink()  # as in the tables of older releases
    report = report_of(tables.folder, here / "copy")
    assert "No method is clearly best, as one seed gives no interval." in report
    assert "## Verdicts" not in report


def test_claims_lead_with_their_controls_and_failures_with_their_causes(here):
    tables = tables_of(small_study())
    common = {"experiment": "e", "criterion": "c", "measured": "the exponent is 0.77"}
    claims = [
        {"claim": "rate", "statement": "A root.", "group": "G", "control": "c", "cause": "Layers."},
        {"claim": "c", "statement": "Chance learns.", "group": "Controls, which should fail"},
    ]
    table = pd.DataFrame([claim | common | {"verdict": "fails"} for claim in claims])
    table.to_csv(tables.folder / "claims.csv", index=False)
    top, _, rest = report_of(tables.folder, here / "copy").partition("## Results")
    assert "- **fails** [A root.](#rate) Why: Layers." in top
    assert "Measured: the exponent is 0.77." in top
    assert "Chance learns" not in top
    assert "[Its control](#c) **fails, as it should**" in rest


def test_equal_methods_seldom_have_a_winner_though_the_best_threshold_is_picked():
    cells = pd.DataFrame({"cell": list("abcdefg"), "method": list("xxxyyyz"), "algorithm": "m"})
    cells = cells.assign(exchanges_mean=1, seeds=6, data=np.nan)
    runs = cells.merge(pd.DataFrame({"seed": range(6)}), how="cross")[["cell", "seed"]]
    rng = np.random.default_rng(0)

    def is_clear(advantage):
        regret = rng.normal(size=(7, 6)) - advantage * np.eye(7)[0][:, None]
        records = cells.assign(regret_mean=regret.mean(axis=1)).to_dict("records")
        return Judge(runs.assign(regret=regret.ravel())).ranking(records, REGRET).is_clear

    assert np.mean([is_clear(0) for _ in range(200)]) <= 0.05
    assert all(is_clear(10) for _ in range(5))


def ranking_on_events(rng, signal):
    """Two thresholds of FedLinUCB against learning alone, on a table of 500 events."""
    contexts = rng.uniform(-0.7, 0.7, size=(500, 3, 2))
    rewards = rng.normal(size=(500, 3)) + signal * contexts[:, :, 0]
    clients = rng.integers(50 if signal else 4, size=500)
    cells, runs = [], []
    methods = [("fedlinucb", {"threshold": 0.1}), ("fedlinucb", {"threshold": 10}), (ALONE, {})]
    problems = [fb.Problem.from_arrays(contexts, rewards, clients, seed=seed) for seed in range(2)]
    for place, (method, options) in enumerate(methods):
        played = [fb.simulate(problem, method, noise_scale=1, **options) for problem in problems]
        for seed, run in enumerate(played):
            sums = {f"fold_{name}": " ".join(map(str, row)) for name, row in run.fold_sums.items()}
            runs.append({"cell": str(place), "seed": seed} | sums)
        means = {"reward_mean": np.mean([run.totals["reward"] for run in played])}
        names = {"cell": str(place), "method": method, "algorithm": method}
        cells.append(names | means | {"exchanges_mean": 0})
    return Judge(pd.DataFrame(runs)).ranking(cells, Measure("reward"))


@pytest.mark.slow
def test_of_200_tables_of_pure_noise_at_most_8_percent_have_a_winner():
    rng = np.random.default_rng(0)
    rankings = [ranking_on_events(rng, signal=0) for _ in range(200)]
    assert np.mean([ranking.is_clear for ranking in rankings]) <= 0.08
    # The paired test holds its level by itself, without the demand to beat random play.
    assert np.mean([ranking.difference.low > 0 for ranking in rankings]) <= 0.08


def test_a_real_effect_on_a_table_is_found():
    rng = np.random.default_rng(0)
    rankings = [ranking_on_events(rng, signal=3) for _ in range(20)]
    found = [each.is_clear and each.rivals[0]["method"] == "fedlinucb" for each in rankings]
    assert np.mean(found) >= 0.8


def test_data_without_folds_has_no_clear_winner_though_its_seeds_agree(here):
    datasets = {"sites": {"table": str(ROOT / "examples/events.csv")}}
    methods = {"data": "sites", "algorithm": ["fedlinucb", "random"]}
    tables = tables_of(small_study(methods, datasets=datasets, defaults={"noise_scale": 0.1}))
    assert tables.findings["is_clear"].item()
    assert "none is clearly best" not in fb.table(tables.folder, "e")
    runs = tables.table("runs")
    older = runs.drop(columns=runs.filter(like="fold_").columns)
    older.to_csv(tables.folder / "runs.csv", index=False)
    assert not findings_table(fb.Tables(tables.folder))["is_clear"].item()
    for form in ("markdown", "latex"):
        assert "none is clearly best" in fb.table(tables.folder, "e", format=form)
    assert "no interval for the chance of the data" in report_of(tables.folder, here / "copy")
