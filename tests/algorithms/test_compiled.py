"""A rule with `@fb.compiled` decides as its plain form does, and fails as clearly."""

import copy
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, call, fedbandits
from numba import njit

import fedbandits as fb
from fedbandits.registry import catalog
from fedbandits.study.plan import Plan

pytestmark = pytest.mark.slow
SIZE = {"horizon": 400, "clients": 4, "dim": 3, "arms": 5, "noise": 0.1}
PROBLEM = fb.Problem.generate(arrival="round_robin", **SIZE)
HEADER = """import numpy as np, numba, fedbandits as fb
class Mine(fb.ChoiceRule):
    def __init__(self, setting, bonus=1.0):
        super().__init__(setting)
        self.bonus, self.table, self.listed = bonus, np.zeros(3), [1, 2]
    @fb.compiled
    def choose(self, contexts, statistics):
"""
FIRST_LINE = HEADER.count("\n") + 1


def rule_file(body, after="", name="mine.py"):
    lines = "".join(f"        {line}\n" for line in body.splitlines())
    Path(name).write_text(HEADER + lines + after)
    return name


def plain_form(rule):
    """The same rule without the decorator."""
    cls = catalog.find("algorithm", rule).cls
    return type("Plain", (cls,), {"choose": lambda self, *given: cls.choose(self, *given)})


class Optimist(fb.ChoiceRule):
    def __init__(self, setting, bonus=1.0):
        super().__init__(setting)
        self.bonus = bonus

    @fb.compiled
    def choose(self, contexts, statistics):
        widths = np.sqrt(((contexts @ statistics.inverse) * contexts).sum(axis=1))
        scores = contexts @ statistics.theta + self.bonus * widths
        return int(np.argmax(scores > scores.max() - 1e-9))  # so that rounding breaks no tie


def least_used(counts, offered):
    return counts[:offered].argmin()


class Rotating(fb.ChoiceRule):
    """Uses an array that it changes, a helper, a class attribute, `gram`, `b` and the `rng`."""

    mode = "rotate"

    def __init__(self, setting):
        super().__init__(setting)
        self._counts = np.zeros(setting.arms)

    @fb.compiled
    def choose(self, contexts, statistics):
        arm = least_used(self._counts, len(contexts)) if self.mode == "rotate" else 0
        self._counts[arm] += self.setting.rng.random() + statistics.gram[0, -1] + statistics.b[-1]
        return arm


def assert_same_decisions(problem, rule, **options):
    compiled, plain = (
        fb.simulate(problem, form, record_pulls=True, **options)
        for form in (rule, plain_form(rule))
    )
    pd.testing.assert_frame_equal(compiled.pulls, plain.pulls)
    assert compiled.pulls["arm"].nunique() > 1


@pytest.mark.parametrize("rule", [Optimist, ROOT / "examples/thompson.py"], ids=["ucb", "thompson"])
@pytest.mark.parametrize("protocol", catalog.PROTOCOLS)
def test_both_forms_take_the_same_decisions(rule, protocol):
    assert_same_decisions(PROBLEM, rule, protocol=protocol, block_size=70)
    if protocol != "centralised":
        assert_same_decisions(PROBLEM, rule, protocol=protocol, loss=0.3, delay=2)


@pytest.mark.parametrize("options", [{}, {"personal": True}])
def test_a_rule_may_keep_state_in_its_arrays(options):
    assert_same_decisions(PROBLEM, Rotating, block_size=70, **options)


@pytest.mark.parametrize("loss", [0, 0.2])
def test_both_forms_agree_on_a_table_with_identical_arms_and_on_a_log(loss):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"event": np.repeat(range(100), 4), "client": np.repeat([0, 1] * 50, 4)})
    table[["x", "y"]] = rng.integers(2, size=(400, 2)) / 2
    table["reward"] = 100 * (table["x"] + rng.random(400))
    uneven = fb.Problem.from_table(table.drop(index=range(0, 400, 12)))
    log = pd.DataFrame({"x": rng.random(600), "arm": rng.integers(3, size=600)})
    log["reward"] = rng.random(600)
    for problem in (uneven, fb.Problem.from_log(log, clients=2)):
        assert_same_decisions(problem, Optimist, noise_scale=1, loss=loss, block_size=30)


def test_draws_are_those_of_numpy():
    class Drawing(fb.ChoiceRule):
        def __init__(self, setting):
            super().__init__(setting)
            self.drawn = drawn

        @fb.compiled
        def choose(self, contexts, statistics):
            rng = self.setting.rng
            self.drawn[0] += rng.random() + rng.uniform(1, 2) + rng.exponential(2.0)
            self.drawn[1] += rng.normal(1, 2) + rng.beta(0.5, 3.0) + rng.gamma(2.0, 3.0)
            self.drawn[2] += rng.integers(0, 7) + rng.binomial(9, 0.3) + rng.poisson(4.0)
            self.drawn[3] += rng.standard_normal(2)[1]
            return 0

    results = []
    for form in (Drawing, plain_form(Drawing)):
        drawn = np.zeros(4)
        fb.simulate(PROBLEM, form)
        results.append(drawn)
    np.testing.assert_allclose(*results, rtol=1e-12)
    assert results[0].all()


def test_masks_and_operations_in_place_work_where_their_shapes_fit(here):
    body = "x = contexts.copy()\nx += statistics.theta\nx = x[:, 0]\nx[x > 0.5] = -9\n"
    assert_same_decisions(PROBLEM, rule_file(body + "return x.argmax()"))


@pytest.mark.parametrize("power", ["len(contexts) ** -1", "pow(2, 1 - len(contexts))"])
def test_a_negative_power_of_a_whole_number_is_not_taken_for_0(here, power):
    with pytest.raises(fb.PluginError, match="negative whole power"):
        fb.simulate(PROBLEM, rule_file(f"return int({power} > 0) + 2 ** len(contexts) % 2"))


def test_a_copied_pickled_or_restored_client_goes_on_alone_as_the_original_does():
    def new_client():
        size = {"horizon": 99, "clients": 1, "dim": 3, "arms": 5}
        return fb.federate(Rotating, **size, noise_scale=1, protocol="none")[1][0]

    def arms_of(client):
        arms = []
        for contexts in np.random.default_rng(0).random((20, 5, 3)) / 2:
            arms.append(client.choose(contexts))
            client.learn(1.0)
        return arms

    original, restored = new_client(), new_client()
    first_arms = arms_of(original)
    restored.load_state_dict(original.state_dict())
    copies = [restored, copy.deepcopy(original), pickle.loads(pickle.dumps(original))]
    expected = arms_of(original)
    assert expected != first_arms
    assert [arms_of(client) for client in copies] == [expected] * 3


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("self.bonus = 2.0", "assigns to the attribute bonus"),
        ("x = self.listed[0]", "self.listed is not a number"),
        ("contexts[0, 0] = 1", "read-only"),
        ("contexts *= 2", "read-only"),
        ("statistics.theta.sort()", "read-only"),
        ("x = np.einsum('ij->i', contexts)", "einsum"),
        ("x = self.setting.rng.choice(3)", "choice"),
        ("import math", "numba says"),
        ("x = self.table.flat[7]", "range of flat"),
        ("x = np.take(contexts, np.arange(9), axis=0)", "range of take"),
        ("x = contexts[:, self.table > 0]", "a mask beside another index"),
        ("np.add(self.table, 1, contexts[0].copy())", "shape of add's out"),
        ("x = other.unchecked(self.table)", "unchecked would run without bounds checks"),
    ],
)
def test_what_cannot_be_compiled_or_checked_is_refused_with_its_line(here, statement, reason):
    Path("other.py").write_text("import numba\n@numba.njit\ndef unchecked(a): return a[9]")
    pattern = rf"^mine.py, line {FIRST_LINE + 1}: .*{reason}.*remove the decorator"
    with pytest.raises(fb.InputError, match=pattern):
        fb.steps(PROBLEM, rule_file(f"arm = 0\n{statement}\nreturn arm", "import other"))


@pytest.mark.parametrize("body", ["return 1.0", "if self.bonus: return 0", "return 0, 0"])
def test_a_result_that_is_no_int_is_refused(here, body):
    with pytest.raises(fb.InputError, match="must always return an int"):
        fb.simulate(PROBLEM, rule_file(body))


COUNT = "self.table[0] += 1\n"
HELPER = "@numba.njit\ndef helper(table):\n    return int(table[int(table[0])])\n"


@pytest.mark.parametrize("loss", [0, 0.1])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        (COUNT + "return int(self.table[int(self.table[0])])", "at pull 2: mine.py, line 9: Index"),
        (COUNT + "return helper(self.table)", "at pull 2: mine.py, line 12: IndexError"),
        (COUNT + "return int(self.table[0])", "at pull 4: .* must return 0 to 4, not 5"),
        ("return -1", "at pull 0: .* must return 0 to 4, not -1"),
        ("return len(contexts[self.table > 0])", "at pull 0: mine.py, line 8: IndexError"),
        ("t = self.table\nt += contexts[0, :2]\nreturn 0", "pull 0: mine.py, line 9: ValueError"),
        (
            "if self.bonus: raise ValueError(f'no {len(contexts)}')\nreturn 0",
            "line 8: ValueError: no 5",
        ),
        ("return int(1 / statistics.b[0] > 0)", "ZeroDivisionError.*remove @fb.compiled"),
    ],
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_an_error_names_its_pull_and_its_line(here, body, message, loss):
    with pytest.raises(fb.PluginError, match=message):
        fb.simulate(PROBLEM, rule_file(body, HELPER), loss=loss, block_size=2)


def test_the_decorator_is_refused_where_it_would_do_nothing():
    class Layered(fb.LayeredRule):
        @fb.compiled
        def choose(self, contexts, statistics):
            return 0, 0

    with pytest.raises(fb.InputError, match="without layers"):
        fb.simulate(PROBLEM, Layered)
    for misplaced in (least_used, Layered, njit(Layered.choose)):
        with pytest.raises(fb.InputError, match="directly above the method choose"):
            fb.compiled(misplaced)


def test_a_change_to_a_constant_a_helper_or_a_module_is_never_served_from_the_cache(here):
    body = "return ARM + ARMS[0] + helper() + settings.ARM"
    for expected in range(5):
        constant, element, helper, imported = np.arange(4) < expected
        Path("settings.py").write_text(f"ARM = {imported:d}" + "\n" * expected)
        after = (
            f"import settings\nARM = {constant:d}\nARMS = np.array([{element:d}])\n"
            f"def helper():\n    return {helper:d}\n"
        )
        run = fb.simulate(PROBLEM, rule_file(body, after), record_pulls=True)
        assert set(run.pulls["arm"]) == {expected}


def test_another_process_compiles_nothing_for_other_parameters_or_comments(here):
    body = "return int(self.setting.rng.random() < (np.ones(2) * self.bonus).max())"
    fb.simulate(PROBLEM, rule_file(body), bonus=0.5)
    rule_file(body + "  # a comment")
    program = """
import fedbandits as fb
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    for bonus in (0.0, 1.0):
        problem = fb.Problem.generate(horizon=50, dim=int(4 + bonus))
        print(fb.simulate(problem, "mine.py", bonus=bonus, record_pulls=True).pulls["arm"].sum())
print(len(recorder.buffer))
"""
    assert call([sys.executable, "-c", program]).stdout.split() == ["0", "50", "0"]


def test_a_study_refuses_a_bad_rule_when_planned_and_follows_an_edit(here):
    sizes = {"horizon": 40, "clients": 2, "dim": 2, "arms": 2}
    study = {"name": "s", "seeds": 1, "experiments": {"e": {"algorithm": "mine.py", **sizes}}}
    Path("s.yaml").write_text(json.dumps(study))
    rule_file("return self.listed[0]")
    with pytest.raises(fb.InputError, match=f"mine.py, line {FIRST_LINE}: @fb.compiled"):
        Plan.from_files([Path("s.yaml")])

    problem = fb.Problem.generate(**sizes)
    (block,) = problem.blocks()
    means = block.means.reshape(40, 2)
    for arm in (0, 1):
        rule_file(f"return {arm}")
        fedbandits("reproduce", "--configfile", "s.yaml", "--cores", 1)
        regret = pd.read_csv("results/s/tables/runs.csv")["regret"].item()
        assert regret == pytest.approx((means.max(axis=1) - means[:, arm]).sum(), rel=1e-4)
