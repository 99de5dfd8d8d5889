"""Play labelled rows, or replay a logged policy. Arm `k` has a row's features in block `k`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fedbandits.data.records import Decisions
from fedbandits.data.wording import counted
from fedbandits.declarations.key import Size
from fedbandits.deferred import Generator, Ints
from fedbandits.errors import InputError
from fedbandits.problems.block import (
    IN_TURN,
    Batch,
    Block,
    SideInformation,
    folds_of_rows,
    stream,
)
from fedbandits.problems.feed import Feed
from fedbandits.problems.ordering import Playing, order_of, take_turns
from fedbandits.registry.keys import DEALT_CLIENTS, RECORDED


def decision_feed(
    record: Decisions, playing: Playing, clients: int | None, skew: float | None
) -> Feed:
    """Rows with no client are dealt to `clients` in turn or, with `skew`, by their labels."""
    is_log = record.rewards is not None
    count = _count_of_clients(record, clients, skew)
    rows, playing, split = playing.part_of(len(record.arms))
    if not (record.is_timed or is_log):
        # The file may be sorted by label, and every seed must have the same parts.
        if split:
            rows = stream(0, "parts").permutation(len(record.arms))[rows]
        rows = stream(playing.seed, "rows").permutation(rows)
    owners, dealt = _owners(record, rows, count, skew, playing.seed)
    order, note = order_of(owners, playing, count)
    rows = rows[order]
    owners = owners[order]
    served = np.count_nonzero(np.bincount(owners))
    if served < count:
        note += f"\nWith seed {playing.seed}, only {served:,} of the {count:,} clients got rows."
    elif skew is not None:
        note += f"\n{served:,} of the {count:,} clients got rows."

    horizon = len(rows)
    log_rows = None
    in_turn = take_turns(owners, count)
    if record.propensities is not None:
        # Thinning first leaves each arm the same chance to be the logged one (Li et al. 2011).
        uniforms = stream(playing.seed, "thinning").random(len(rows))
        is_kept = uniforms * record.propensities[rows] < record.p_min(rows)
        horizon = max(1, round(record.expected_pulls_in(rows)))
        rows = rows[is_kept]
        log_rows = len(rows)
        in_turn = record.clients is None and (in_turn or playing.arrival == RECORDED)
        owners = np.full(log_rows, IN_TURN) if in_turn else owners[is_kept]
    # A log's round is any M pulls that count. With any data, the last round may be short.
    gives_rounds = (in_turn and horizon % count > 0) or (is_log and (in_turn or playing.regroup))
    size = Size(
        horizon=horizon,
        clients=count,
        dim=record.width * record.arm_count,
        arms=record.arm_count,
        noise=None,
        gives_rounds=gives_rounds,
        reward_unit=float(record.reward_unit),
    )
    return Feed(
        size,
        partial(_batches, record, rows, owners),
        description=record.description + split + dealt + note,
        takes_turns=in_turn,
        keeps_bounds=partial(bool, not is_log),
        ties_by_seed=True,
        log_rows=log_rows,
        row_folds=folds_of_rows(len(record.arms))[rows],
        client_names=record.client_names,
        arm_names=record.arm_names,
    )


def _owners(
    record: Decisions, rows: Ints, count: int, skew: float | None, seed: int
) -> tuple[Ints, str]:
    """The client of each row, and a line that says how the rows were dealt, if they were."""
    if record.clients is not None:
        return record.clients[rows], ""
    dealt = f"\nDealt to {counted(count, 'client')}"
    if skew is None:
        when = "" if record.rewards is None else ", as they count"
        return np.arange(len(rows)) % count, f"{dealt} in turn{when}."
    owners = _skewed(record.arms[rows], count, skew, stream(seed, "dealing"))
    basis = "label" if record.arm_rewards is None else "best arm"
    return owners, f"{dealt}, skewed by {basis} with Dirichlet({skew:g})."


def _count_of_clients(record: Decisions, clients: int | None, skew: float | None) -> int:
    if record.clients is not None:
        if clients is not None or skew is not None:
            key = "skew" if clients is None else "clients"
            raise InputError(f"{key}: the table has a client column; leave that out with `ignore`")
        return int(record.clients.max()) + 1
    clients = clients or min(DEALT_CLIENTS, len(record.arms))
    if skew is not None and record.rewards is not None:
        raise InputError("skew: a log has no labels to skew by")
    if clients > len(record.arms):
        raise InputError(f"clients: {clients} is more than the table's {len(record.arms)} rows")
    return clients


def _skewed(labels: Ints, clients: int, skew: float, rng: Generator) -> Ints:
    """Each label's rows are shared among the clients in proportions drawn from a Dirichlet."""
    owners = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        owners[rows] = rng.choice(clients, len(rows), p=rng.dirichlet(np.full(clients, skew)))
    return owners


def _batches(record: Decisions, rows: Ints, owners: Ints, size: int) -> Iterator[Batch]:
    arms = record.arm_count
    every_arm = np.arange(arms)
    for start in range(0, len(rows), size):
        chosen = rows[start : start + size]
        contexts = np.zeros((len(chosen), arms, arms, record.width))
        contexts[:, every_arm, every_arm] = record.vectors(chosen)[:, None]
        is_its_arm = every_arm == record.arms[chosen, None]
        if record.arm_rewards is not None:
            means = rewards = record.arm_rewards[chosen].reshape(-1)
        elif record.rewards is None:
            means = rewards = is_its_arm.astype(np.float64).reshape(-1)
        else:
            rewards = np.where(is_its_arm, record.rewards[chosen, None], np.nan).reshape(-1)
            means = np.full_like(rewards, np.nan)
        offsets = np.arange(0, len(rewards) + 1, arms)
        clients = owners[start : start + size]
        yield Batch(
            Block(contexts.reshape(len(rewards), -1), rewards, means, offsets, clients),
            SideInformation(),
        )
