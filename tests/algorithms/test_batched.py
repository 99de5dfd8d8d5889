"""The protocol `batched` against a literal reading."""

from math import ceil

import literal
import numpy as np
import pytest

import fedbandits as fb


def batched(rounds, B, schedule="geometric"):
    """The literal protocol for so many rounds."""
    ends = [rounds ** (k / B) if schedule == "geometric" else rounds * k / B for k in range(1, B)]
    due = [r for r in {ceil(end - 1e-9) for end in ends} if r < rounds]

    class Batched(literal.Alone):
        pulls = pulls_before_round = 0

        def view(self, i):
            return self.A[i], self.b[i]

        def after_pull(self, i, s):
            self.pulls += 1

        def after_round(self):
            if any(self.pulls_before_round < r * self.M <= self.pulls for r in due):
                for s in range(self.layers):
                    self.sync(s, range(self.M))
                self.messages += 2 * self.M
            self.pulls_before_round = self.pulls

    return Batched


def problem_with(rounds=150, **more):
    sizes = {"horizon": 4 * rounds, "clients": 4, "dim": 4, "arms": 6, "noise": 0.1}
    return fb.Problem.generate(**{"arrival": "round_robin", **sizes, **more})


@pytest.mark.parametrize("participation", [1, 0.4])
@pytest.mark.parametrize(("B", "schedule"), [(1, "even"), (7, "even"), (6, "geometric")])
@pytest.mark.parametrize(("rule", "reading"), [("ucb", literal.UCB), ("s_lucb", literal.SLUCB)])
def test_it_takes_the_literal_decisions(rule, reading, B, schedule, participation):
    problem = problem_with(participation=participation)
    options = {"rule": rule, "batches": B, "schedule": schedule}
    run = fb.simulate(problem, "batched_linucb", record_pulls=True, **options)
    expected = literal.replay(problem, (reading, batched(150, B, schedule)), threshold=0)
    np.testing.assert_array_equal(run.pulls[literal.COLUMNS], expected)


def test_the_rounds_of_a_known_schedule():
    run = fb.simulate(problem_with(2000), "batched_linucb", batches=8, record_pulls=True)
    syncs = np.flatnonzero(np.diff(run.pulls["exchanges"], prepend=0)) + 1
    assert list(syncs / 4) == [3, 7, 18, 45, 116, 300, 774]


def test_the_default_is_a_batch_for_each_doubling():
    default, given = (fb.simulate(problem_with(), "batched_linucb", batches=B) for B in (None, 8))
    assert default.totals == given.totals


@pytest.mark.parametrize(
    ("algorithm", "options", "reason"),
    [
        ("batched_linucb", {"trigger": "examples/periodic.py"}, "determinant test"),
        ("fedlinucb", {"batches": 4}, "needs the protocol batched"),
    ],
)
def test_what_makes_no_sense_is_refused(algorithm, options, reason):
    with pytest.raises(fb.InputError, match=reason):
        fb.simulate(problem_with(), algorithm, **options)
