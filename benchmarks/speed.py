"""The simulator beside its rivals, on one thread, in the main setting.

Run it as `make benchmark`.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import floor
import rivals
from threadpoolctl import threadpool_limits

import fedbandits as fb

T, M, D, K, NOISE = 40_000, 20, 25, 20, 0.01
PERIODIC = str(Path(__file__).parents[1] / "examples/periodic.py")
COBA_PULLS = 4_000  # its time for a pull does not depend on how many came before


def best_times(*works, turns=3):
    """The least time of each. They take turns, so that a busy spell hits all alike."""
    times = [[] for _ in works]
    for _ in range(turns):
        for work, own in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            own.append(time.perf_counter() - started)
    return [min(own) for own in times]


def row(work, measured, ratio):
    print(f"| {work} | {measured} | {ratio} |", flush=True)


def against(work, ours, theirs):
    row(work, f"{T / ours:,.0f} against {T / theirs:,.0f} pulls a second", f"{theirs / ours:.1f}x")


def simulation(algorithm="async_fedsuplinucb", **sizes):
    return lambda: fb.simulate(fb.Problem.generate(**sizes), algorithm)


def against_the_literal_reading():
    for algorithm in ("async_fedsuplinucb", "sync_fedsuplinucb"):
        problem = fb.Problem.generate(arrival="round_robin")
        compiled, by_messages, theirs = best_times(
            partial(fb.simulate, problem, algorithm),
            partial(fb.simulate, problem, algorithm, trigger=PERIODIC),
            partial(rivals.literal_simulation, algorithm, T, M, D, K, NOISE),
        )
        against(f"`{algorithm}` against the literal reading", compiled, theirs)
        against("the same under a user's trigger", by_messages, theirs)


def linucb_on_arrays():
    (block,) = fb.Problem.generate().blocks(T)
    contexts, rewards = block.contexts.reshape(T, K, D), block.rewards.reshape(T, K)

    def ours():
        problem = fb.Problem.from_arrays(contexts, rewards, block.clients)
        return fb.simulate(problem, "linucb", beta=1.0)

    numpy_loop = partial(rivals.sherman_morrison_linucb, contexts, rewards, 1.0)
    lists = contexts[:COBA_PULLS].tolist(), rewards[:COBA_PULLS].tolist()
    own, coba, careful = best_times(ours, partial(rivals.coba_linucb, *lists, 1.0), numpy_loop)
    against("`linucb` on arrays against coba", own, coba * T / COBA_PULLS)
    against("`linucb` on arrays against Sherman-Morrison in NumPy", own, careful)


def methods_that_play_by_messages():
    sphere, fixed = (fb.Problem.generate(name, "round_robin") for name in ("sphere", "fixed"))
    batched = partial(fb.simulate, sphere, "batched_linucb", batches=8)
    compiled = partial(fb.simulate, sphere, "fedlinucb", threshold=0.1)
    methods = {
        "`personal`": partial(compiled, personal=True),
        "`batched_linucb`": batched,
        "`privacy_epsilon`": partial(batched, privacy_epsilon=10),
        "`phased_elimination`": partial(fb.simulate, fixed, "phased_elimination"),
    }
    base, *times = best_times(compiled, *methods.values(), turns=5)
    for name, seconds in zip(methods, times, strict=True):
        work = f"{name}: time, against compiled `fedlinucb` at `C = 0.1`"
        row(work, f"{seconds:.3f} against {base:.3f} s", f"{seconds / base:.1f}x")


def peak_megabytes(horizon, trigger):
    """In a process of its own. VmHWM, unlike getrusage, does not count the parent's peak."""
    code = (
        f"import fedbandits as fb; problem = fb.Problem.generate(horizon={horizon});"
        f"fb.simulate(problem, trigger={trigger!r});"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", code])) / 1000


def scaling():
    base, longer, crowded = best_times(
        simulation(), simulation(horizon=10 * T), simulation(clients=10 * M), turns=7
    )
    row(
        "ten times the horizon: time", f"{longer:.3f} against {base:.3f} s", f"{longer / base:.1f}x"
    )
    for name, trigger in (("memory", None), ("memory under a user's trigger", PERIODIC)):
        small, large = peak_megabytes(T, trigger), peak_megabytes(10 * T, trigger)
        measured = f"{large:.0f} against {small:.0f} MB"
        row(f"ten times the horizon: {name}", measured, f"{large / small:.2f}x")
    row("ten times the clients", f"{crowded:.3f} against {base:.3f} s", f"{crowded / base:.2f}x")


def distance_from_the_floor():
    problem = fb.Problem.generate()
    whole, drawing = best_times(simulation(), lambda: sum(1 for _ in problem.blocks()), turns=7)
    needed, peak = floor.multiply_adds_per_pull(problem), floor.peak_multiply_adds_per_second()
    loop, least = (whole - drawing) / T * 1e6, needed / peak * 1e6
    row(
        "the asynchronous loop against its multiply-adds",
        f"{loop:.2f} against {least:.2f} µs a pull ({needed:,.0f} at {peak / 1e9:.0f} a "
        f"nanosecond); drawing takes {drawing / T * 1e6:.2f} µs more",
        f"{loop / least:.1f}x",
    )


def main():
    fb.simulate(fb.Problem.generate(horizon=100))  # compile before timing
    print("| work | measured | ratio |\n|---|---|--:|")
    with threadpool_limits(1):
        against_the_literal_reading()
        linucb_on_arrays()
        methods_that_play_by_messages()
        scaling()
        distance_from_the_floor()


if __name__ == "__main__":
    main()
