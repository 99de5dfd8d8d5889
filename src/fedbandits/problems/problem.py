"""A problem: its size, and a stream of pulls that can be played any number of times."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fedbandits.components.arrivals.recorded import Recorded
from fedbandits.components.arrivals.round_robin import RoundRobin
from fedbandits.data.arrays import check_arrays
from fedbandits.data.records import Events, Ratings
from fedbandits.declarations.key import Size
from fedbandits.deferred import Ints
from fedbandits.errors import InputError
from fedbandits.problems.block import Block, Cues, stream
from fedbandits.problems.generated import generated_blocks
from fedbandits.problems.recorded import event_blocks, rating_blocks
from fedbandits.study import catalog
from fedbandits.study.scenario import keys_of, scenario
from fedbandits.study.settling import refuse_other_keys
from fedbandits.study.vocabulary import MAIN_SETTING, checked

# Context entries in a block: enough to hide Python's overhead, few enough to stay in cache.
_BLOCK_NUMBERS = 1 << 18
_BLOCK_PULLS = 1 << 13


@dataclass(frozen=True)
class Problem:
    """Build one with `generate`, `from_arrays` or `from_table`."""

    horizon: int
    clients: int
    dim: int
    arms: int  # the most that any pull offers
    noise: float | None  # None for data, whose means need not be linear
    seed: int
    takes_turns: bool  # whether pull `t` is client `t mod M`
    description: str
    _feed: Callable[[int], Iterator[tuple[Block, Cues]]] = field(repr=False)
    _told: dict[str, Any] = field(default_factory=dict, repr=False)  # the rest of its size
    keeps_bounds: bool = True  # whether the bounds of docs/theory.md speak of it

    @property
    def size(self) -> Size:
        return Size(self.horizon, self.clients, self.dim, self.arms, self.noise, **self._told)

    def feed(self, pulls: int | None = None) -> Iterator[tuple[Block, Cues]]:
        fitting = min(max(1, _BLOCK_NUMBERS // (self.arms * self.dim)), _BLOCK_PULLS)
        return self._feed(pulls or fitting)

    def blocks(self, pulls: int | None = None) -> Iterator[Block]:
        """The same pulls every time, whatever the number in a block."""
        return (block for block, _ in self.feed(pulls))

    @classmethod
    def generate(
        cls,
        environment: str | type = "sphere",
        arrival: str = "random",
        horizon: int | None = None,
        clients: int | None = None,
        dim: int | None = None,
        arms: int | None = None,
        noise: float | None = None,
        seed: int = 0,
        **parameters: Any,
    ) -> "Problem":
        """A problem drawn as it is played. What is left out comes from the main setting."""
        part = catalog.find("environment", environment)
        given = {key: value for key, value in parameters.items() if value is not None}
        valid = [*MAIN_SETTING, *(key.name for key in keys_of(part)), *part.parameters]
        refuse_other_keys(part.name, given, valid)
        own = {key: given.pop(key) for key in part.parameters if key in given}
        sizes = {"horizon": horizon, "clients": clients, "dim": dim, "arms": arms, "noise": noise}
        given = checked({**given, **sizes, "arrival": arrival, "seed": seed})
        made, seed = scenario(part, given | own), given.get("seed", 0)
        made.values.refuse_objections()
        if given.get("arms", made.size.arms) != made.size.arms:
            warnings.warn(f"{part.name} always offers {made.size.arms} arms", stacklevel=2)
        values = ", ".join(f"{key}={value}" for key, value in made.values.telling.items())
        return cls(
            *made.size[:5],
            seed=seed,
            takes_turns=made.arrival.takes_turns or made.size.clients == 1,
            description=f"{part.name}: {values}",
            _feed=partial(generated_blocks, made, seed),
            _told=made.size.told,
            keeps_bounds=made.keeps_bounds,
        )

    @classmethod
    def from_arrays(
        cls,
        contexts: ArrayLike,
        rewards: ArrayLike,
        clients: ArrayLike,
        means: ArrayLike | None = None,
        noise_levels: ArrayLike | None = None,
        rounds: ArrayLike | None = None,
        **options: Any,
    ) -> "Problem":
        """Shapes (T, K, d), (T, K), (T,), (T, K), (T,) and (T,); rounds count from 0.

        The options are those of `from_record`.
        """
        events = check_arrays(contexts, rewards, clients, means, noise_levels, rounds)
        return cls.from_record(events, **options)

    @classmethod
    def from_table(
        cls,
        source: Any,
        *,
        columns: dict[str, str] | None = None,
        features: list[str] | None = None,
        decimal: str | None = None,
        time_format: str | None = None,
        **options: Any,
    ) -> "Problem":
        """An event table, as a path or a DataFrame. Says on standard error what it understood."""
        from fedbandits.data.table import read_events  # pandas is slow to import

        events = read_events(
            source, columns=columns, features=features, decimal=decimal, time_format=time_format
        )
        problem = cls.from_record(events, **options)
        print(problem.description, file=sys.stderr)
        return problem

    @classmethod
    def from_record(
        cls,
        record: Events | Ratings,
        *,
        arrival: str = Recorded.name,
        regroup: bool = False,
        horizon: int | None = None,
        arms: int | None = None,
        seed: int = 0,
    ) -> "Problem":
        """Play the first `horizon` events in the order `arrival`, or regrouped into rounds."""
        given = checked({"horizon": horizon, "arms": arms, "seed": seed, "regroup": regroup})
        seed, clients = given.get("seed", 0), int(record.clients.max()) + 1
        order, note = _order(record, arrival, regroup, given.get("horizon"), seed)
        turns, cues = np.array_equal(record.clients[order], np.arange(len(order)) % clients), Cues()
        if isinstance(record, Ratings):
            arms, dim = given.get("arms", int(MAIN_SETTING["arms"])), record.items.shape[1]
            _require_unrated(record, arms)
            blocks = partial(rating_blocks, record, order, arms, seed)
        elif arms is not None:
            raise InputError("arms: an event table has its own arms")
        else:
            arms, dim = int(np.diff(record.offsets).max()), record.features.shape[1]
            cues = _cues(record, order, clients if turns else 0)
            blocks = partial(event_blocks, record, order, cues)
        is_partial = len(cues.ends_round) > 0
        told = {"tells_noise": len(cues.noise_levels) > 0, "gives_rounds": is_partial}
        sizes, description = (len(order), clients, dim, arms), record.description + note
        return cls(
            *sizes, None, seed, turns and not is_partial, description, blocks, told, not is_partial
        )


def _cues(events: Events, order: Ints, in_turn: int) -> Cues:
    """`in_turn` is the number of clients, if they take turns."""
    cues = Cues() if events.noise_levels is None else Cues(events.noise_levels[order])
    if events.rounds is None or not np.array_equal(order, np.arange(len(order))):
        return cues  # another order of play has no use for the recorded rounds
    ends = np.append(np.diff(events.rounds[order]) > 0, True)
    is_whole = in_turn and np.array_equal(ends, (order + 1) % in_turn == 0)
    return cues if is_whole else cues._replace(ends_round=ends.astype(np.int64))


def _order(
    record: Events | Ratings, arrival: str, regroup: bool, horizon: int | None, seed: int
) -> tuple[Ints, str]:
    ordering, rng = catalog.arrival(arrival, on_data=True)({}), stream(seed, "arrivals")
    order, note = ordering.order(record.clients, rng), ""
    if regroup:
        counts = np.bincount(record.clients)
        order = order[RoundRobin({}).order(record.clients[order], rng)][
            : counts.min() * len(counts)
        ]
        if len(order) == 0:
            raise InputError("regroup: some client has no event, so no round is whole")
        note = (
            f"\nRegrouped into {len(order) // (record.clients.max() + 1):,} rounds, which leaves "
            f"out {len(record.clients) - len(order):,} of the {len(record.clients):,} events."
        )
    if horizon is not None and horizon > len(order):
        kind = "regrouped events" if regroup else "events"
        raise InputError(
            f"horizon: {horizon} is longer than the data, which has {len(order)} {kind}"
        )
    if horizon is not None and horizon < len(order):
        note += f"\nA horizon of {horizon:,} leaves out the last {len(order) - horizon:,} events."
    return order[:horizon], note


def _require_unrated(ratings: Ratings, arms: int) -> None:
    fewest = len(ratings.items) - int(np.diff(ratings.offsets).max())
    if arms - 1 > fewest:
        raise InputError(
            f"arms: one client has only {fewest} unrated items, so at most {fewest + 1}"
        )
