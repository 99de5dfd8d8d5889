"""Play labelled rows, or replay a logged policy. Arm `k` has a row's features in block `k`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from fedbandits.data.records import Decisions
from fedbandits.data.wording import counted
from fedbandits.declarations.key import Size
from fedbandits.deferred import Generator, Ints
from fedbandits.errors import InputError
from fedbandits.problems.block import IN_TURN, Batch, Block, folds_of_rows, stream
from fedbandits.problems.feed import Feed
from fedbandits.problems.ordering import Playback, take_turns
from fedbandits.registry.keys import DEALT_CLIENTS, RECORDED

_SHUFFLED = "random"  # the arrival that shuffles all the rows


def decision_feed(
    record: Decisions, playback: Playback, clients: int | None, skew: float | None
) -> Feed:
    """The pulls of labelled rows or of a log.

    `playback` says which rows are played, and in which order. A log's rows are first dropped at
    random, by their propensities, so that replay favours no arm.

    Rows that name no client are dealt to `clients` clients: in turn or, with `skew`, by label.
    """
    is_log = record.rewards is not None
    client_count = _count_of_clients(record, clients, skew)
    rows, share_note = _rows_in_share(record, playback)
    row_clients, dealing_note = _deal(record, rows, client_count, skew, playback.seed)
    order, order_note = playback.order_of(row_clients, client_count)
    rows = rows[order]
    row_clients = row_clients[order]

    description = record.description + share_note + dealing_note + order_note
    served = np.count_nonzero(np.bincount(row_clients))
    share_served = f"{served:,} of the {client_count:,} clients got rows."
    if served < client_count:
        description += f"\nWith seed {playback.seed}, only {share_served}"
    elif skew is not None:
        description += f"\n{share_served}"
    order_misleads = bool(record.order_warning) and playback.arrival != _SHUFFLED
    if order_misleads:
        description += f"\n{record.order_warning}"

    horizon = len(rows)
    in_turn = take_turns(row_clients, client_count)
    if record.propensities is not None:
        # Thinning first leaves each arm the same chance to be the logged one (Li et al. 2011).
        # A row is kept with the chance `p_min / propensity`, where `p_min` is the least allowed.
        uniforms = stream(playback.seed, "thinning").random(len(rows))
        is_kept = uniforms * record.propensities[rows] < record.p_min(rows)
        horizon = max(1, round(record.expected_pulls_in(rows)))
        rows = rows[is_kept]
        # Which rows will count is not known yet, so clients that take turns are assigned in play.
        in_turn = record.clients is None and (in_turn or playback.arrival == RECORDED)
        row_clients = np.full(len(rows), IN_TURN) if in_turn else row_clients[is_kept]
    # A log's round is any M pulls that count. With any data, the last round may be short.
    has_short_round = in_turn and horizon % client_count > 0
    is_log_in_rounds = is_log and (in_turn or playback.regroup)
    size = Size(
        horizon=horizon,
        clients=client_count,
        # Each arm has its own block of the row's `width` features.
        dim=record.width * record.arm_count,
        arms=record.arm_count,
        noise=None,
        gives_rounds=has_short_round or is_log_in_rounds,
        reward_unit=float(record.reward_unit),
    )
    return Feed(
        size,
        partial(_batches, record, rows, row_clients),
        description=description,
        takes_turns=in_turn,
        # A constant function: the proved bounds apply, except to a log.
        keeps_bounds=partial(bool, not is_log),
        ties_by_seed=True,
        log_rows=len(rows) if is_log else None,
        is_biased=record.is_biased or order_misleads,
        row_folds=folds_of_rows(len(record.arms))[rows],
        client_names=record.client_names,
        arm_names=record.arm_names,
    )


def _rows_in_share(record: Decisions, playback: Playback) -> tuple[Ints, str]:
    """The rows to play, and a note if they are only a share of the data, as when tuning.

    Rows that are neither a log nor timed have no order of their own, so they are shuffled.
    """
    count = len(record.arms)
    rows, note = playback.rows_in_share(count)
    is_unordered = record.rewards is None and not record.is_timed
    # Only a log that seems to be sorted has an `order_warning`.
    is_shuffled_log = bool(record.order_warning) and playback.arrival == _SHUFFLED
    if playback.is_split and (is_unordered or is_shuffled_log):
        # The file may be sorted, so the share is a random sample, the same for every seed.
        rows = stream(0, "parts").permutation(count)[rows]
    if is_unordered:
        rows = stream(playback.seed, "rows").permutation(rows)
    return rows, note


def _deal(
    record: Decisions, rows: Ints, client_count: int, skew: float | None, seed: int
) -> tuple[Ints, str]:
    """The client of each row, and a line that says how the rows were dealt, if they were."""
    if record.clients is not None:
        return record.clients[rows], ""
    dealt = f"\nDealt to {counted(client_count, 'client')}"
    if skew is None:
        # A log's clients take turns over the rows that count in the replay, not over all rows.
        when = "" if record.rewards is None else ", as they count"
        return np.arange(len(rows)) % client_count, f"{dealt} in turn{when}."
    clients = _deal_by_label(record.arms[rows], client_count, skew, stream(seed, "dealing"))
    basis = "label" if record.arm_rewards is None else "best arm"
    return clients, f"{dealt}, skewed by {basis} with Dirichlet({skew:g})."


def _count_of_clients(record: Decisions, clients: int | None, skew: float | None) -> int:
    """How many clients play. Refuses a `clients` or `skew` option that does not suit the table."""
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


def _deal_by_label(labels: Ints, client_count: int, skew: float, rng: Generator) -> Ints:
    """Each row's client. A label's rows are shared in proportions drawn from a Dirichlet."""
    clients = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        proportions = rng.dirichlet(np.full(client_count, skew))
        clients[rows] = rng.choice(client_count, len(rows), p=proportions)
    return clients


def _batches(record: Decisions, rows: Ints, clients: Ints, size: int) -> Iterator[Batch]:
    """Turn these rows and their clients into pulls, `size` at a time.

    Arm `k`'s context has the row's features in block `k`, and zeros elsewhere. In a log, the arms
    that were not pulled pay NaN.
    """
    arms = record.arm_count
    every_arm = np.arange(arms)
    for start in range(0, len(rows), size):
        chosen = rows[start : start + size]
        contexts = np.zeros((len(chosen), arms, arms, record.width))
        contexts[:, every_arm, every_arm] = record.vectors(chosen)[:, None]
        is_rows_arm = every_arm == record.arms[chosen, None]
        if record.arm_rewards is not None:
            # The table gives every arm's reward.
            means = rewards = record.arm_rewards[chosen].reshape(-1)
        elif record.rewards is None:
            # Labelled rows: the right class pays 1.
            means = rewards = is_rows_arm.astype(np.float64).reshape(-1)
        else:
            # A log: only the logged arm's reward is known, and no mean is.
            rewards = np.where(is_rows_arm, record.rewards[chosen, None], np.nan).reshape(-1)
            means = np.full_like(rewards, np.nan)
        offsets = np.arange(0, len(rewards) + 1, arms)
        pulling = clients[start : start + size].copy()
        yield Batch(Block(contexts.reshape(len(rewards), -1), rewards, means, offsets, pulling))
