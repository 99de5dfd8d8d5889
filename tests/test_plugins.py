import json
import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, SMALL, fedbandits

import fedbandits as fb

pytestmark = pytest.mark.usefixtures("here")
THOMPSON = str(ROOT / "examples/thompson.py")


def write_algorithm(choose="return 0", update="pass", name="mine.py"):
    Path(name).write_text(
        textwrap.dedent(f"""\
        import numpy as np
        import fedbandits as fb

        class Mine(fb.Algorithm):
            def choose(self, client, contexts):
                {choose}

            def update(self, client, context, reward):
                {update}
        """)
    )
    return name


@pytest.mark.parametrize(
    ("kind", "built_in"),
    [
        ("asynchronous", "fedlinucb"),
        ("synchronous", "dislinucb"),
        ("push", "async_linucb"),
        ("centralised", "linucb"),
    ],
)
def test_ucb_as_a_users_rule_is_the_built_in_algorithm(kind, built_in):
    class Optimist(fb.ChoiceRule):
        protocol = kind

        def choose(self, contexts, statistics):
            np.testing.assert_allclose(statistics.gram @ statistics.theta, statistics.b, atol=1e-9)
            norms = np.sqrt(((contexts @ statistics.inverse) * contexts).sum(axis=1))
            scores = contexts @ statistics.theta + 2 * norms
            return np.flatnonzero(scores >= scores.max() - 1e-9)[0]

    problem = fb.Problem.generate(arrival="round_robin", **SMALL)
    own = fb.simulate(problem, Optimist, record_pulls=True)
    pd.testing.assert_frame_equal(
        own.pulls, fb.simulate(problem, built_in, beta=2, record_pulls=True).pulls
    )


def test_the_ledger_counts_what_an_algorithm_reports():
    run = fb.simulate(
        fb.Problem.generate(**SMALL), write_algorithm(update="self.ledger.exchange(3, 4)")
    )
    assert [run.totals[name] for name in ("exchanges", "messages", "scalars")] == [600, 1200, 4200]


def test_an_algorithm_cannot_change_the_problem():
    contexts = np.full((5, 2, 2), 0.5)
    problem = fb.Problem.from_arrays(contexts, np.ones((5, 2)), np.zeros(5, int))
    fb.simulate(problem, write_algorithm("contexts[:] = 0; return 0"), noise_scale=1)
    assert (next(problem.blocks()).contexts == 0.5).all()


def test_the_worked_example_conforms_and_learns():
    assert fedbandits("check", THOMPSON).stdout.count("ok ") == 4
    run = fb.simulate(fb.Problem.generate(**SMALL), THOMPSON, inflation=2)
    assert run.totals["regret"] < 0.1 * run.random_regret
    assert run.parameters["inflation"] == 2


PEEKING = (
    "import sys; loop = sys._getframe(3).f_locals; "
    "return loop['block'].rewards[loop['first'] : loop['stop']].argmax()"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ({"choose": "return np.random.randint(len(contexts))"}, "same run: the arm differs"),
        ({"choose": "return 4"}, "not 4 (while checking that arms are valid, on problems of many"),
        ({"choose": "return -1"}, "must return 0 to 4, not -1"),
        ({"choose": "return 0.0"}, "not 0.0"),
        ({"update": "self.ledger.scalars = 9 + client"}, "never fall: at pull 3"),
        ({"choose": "return 1 // 0"}, "mine.py, line 6: ZeroDivisionError"),
        ({"choose": PEEKING}, "FAILED  unpulled rewards do not matter"),
    ],
)
def test_check_finds_each_kind_of_fault(code, fault):
    assert fault in fedbandits("check", write_algorithm(**code), status=1).stdout


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = (", "cannot load mine.py"),
        ("import absent", "mine.py, line 1: ModuleNotFoundError"),
        ("x = 1", "has no subclass of fedbandits.Algorithm or fedbandits.ChoiceRule"),
        ("import fedbandits as fb\nclass A(fb.Algorithm): pass", "A must define choose, update"),
    ],
)
def test_a_file_without_a_usable_class(source, message):
    Path("mine.py").write_text(source)
    with pytest.raises(fb.InputError, match=re.escape(message)):
        fb.simulate(fb.Problem.generate(**SMALL), "mine.py")


def test_an_environment_must_keep_its_norms_within_one():
    class Loud(fb.Environment):
        def contexts(self, pulls, clients):
            return np.ones((len(pulls), self.setting.arms, self.setting.dim))

    with pytest.raises(fb.PluginError, match=r"at pulls 0 to 599: .*at most 1, not 1\.73"):
        fb.simulate(fb.Problem.generate(Loud, **SMALL))


def test_an_entry_point_is_listed_and_runs(here):
    write_algorithm(name="theirs.py")
    info = here / "theirs-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fedbandits.algorithms]\nfirst_arm = theirs:Mine\n")
    env = {"PYTHONPATH": str(here)}
    assert "first_arm" in fedbandits("list", env=env).stdout
    done = fedbandits("run", "--algorithm", "first_arm", "--horizon", 50, "--json", env=env)
    assert json.loads(done.stdout)["pulls"] == 50


@pytest.mark.slow
def test_the_tutorials_code_runs(here):
    """A block that starts with a file's name is saved under it; the others are run."""
    (here / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-algorithm.md").read_text(), re.S)
    saved, scope = [], {}
    for block in blocks:
        if match := re.match(r"# (\S+\.py)\n", block):
            if match[1].startswith("examples/"):
                assert block.removeprefix(match[0]) in Path(match[1]).read_text()
            else:
                Path(match[1]).write_text(block)
            saved.append(match[1])
        else:
            exec(block, scope)
    assert len(saved) == 7
    assert scope["run"].totals["regret"] < scope["run"].random_regret / 2
    for name in saved:
        assert "FAILED" not in fedbandits("check", name).stdout


def test_the_page_on_a_federation_runs(here):
    (block,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/federation.md").read_text(), re.S)
    exec(block, scope := {})
    assert scope["server"].theta == pytest.approx([0.35, 0])


def test_a_file_that_a_plugin_read_as_it_loaded_is_read_again_once_edited():
    Path("arm.py").write_text(
        "import fedbandits as fb\nimport numpy as np\nARM = int(np.loadtxt('arm.txt'))\n"
        "class Fixed(fb.ChoiceRule):\n    def choose(self, contexts, statistics):\n"
        "        return ARM\n"
    )
    problem = fb.Problem.generate(horizon=5, clients=1, dim=2, arms=20)
    for arm in (1, 12):
        Path("arm.txt").write_text(str(arm))
        assert set(fb.simulate(problem, "arm.py", record_pulls=True).pulls["arm"]) == {arm}
