"""A problem: its size, and a stream of pulls that can be played any number of times."""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from fedbandits.data.arrays import check_arrays
from fedbandits.data.records import Decisions, Events, Ratings
from fedbandits.declarations.key import Size
from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError
from fedbandits.problems.block import Batch, Block
from fedbandits.problems.decisions import decision_feed
from fedbandits.problems.events import event_feed
from fedbandits.problems.feed import Feed
from fedbandits.problems.generated import (
    fixed_contexts,
    generated_batches,
    keeps_bounds,
    true_theta,
)
from fedbandits.problems.ordering import Playing, order_of
from fedbandits.problems.ratings import rating_feed
from fedbandits.registry import catalog
from fedbandits.registry.keys import MAIN_SETTING, RECORDED, checked
from fedbandits.registry.parameters import owners_by_name
from fedbandits.registry.resolving import refuse_other_keys
from fedbandits.registry.scenario import keys_of, scenario

# A block holds this many context entries, which hides Python's overhead and stays in cache.
_BLOCK_NUMBERS = 1 << 18
_BLOCK_PULLS = 1 << 13
_PLAYING = ("arrival", "regroup", "horizon", "arms", "clients", "skew", "seed")


@dataclass(frozen=True)
class Problem:
    """Build one with `generate`, `from_arrays`, `from_table`, `from_labels` or `from_log`."""

    # For a log, the horizon is the number of rows that are expected to count.
    horizon: int
    clients: int
    dim: int
    # No pull offers more arms than this.
    arms: int
    # The noise is None for data, whose means need not be linear.
    noise: float | None
    seed: int
    # Clients take turns if pull `t` is client `t mod M`.
    takes_turns: bool
    description: str
    feed: Feed = field(repr=False)

    @property
    def size(self) -> Size:
        sizes = self.horizon, self.clients, self.dim, self.arms, self.noise
        return Size(*sizes, **self.feed.size.told)

    @property
    def theta(self) -> Floats | None:
        """The true model, of shape (dim,), or None where there is no single one."""
        return None if self.feed.theta is None else self.feed.theta()

    @property
    def client_names(self) -> list[str]:
        """Each client's name, by number. Where the data has no names, the number as text."""
        return list(self.feed.client_names or map(str, range(self.clients)))

    @property
    def arm_names(self) -> list[str]:
        """Each arm's name, by number. Where arms have no fixed names, the number as text."""
        return list(self.feed.arm_names or map(str, range(self.arms)))

    def batches(self, pulls: int | None = None) -> Iterator[Batch]:
        fitting = min(max(1, _BLOCK_NUMBERS // (self.arms * self.dim)), _BLOCK_PULLS)
        return self.feed.batches(pulls or fitting)

    # Released programs know `batches` by this name.
    stretches = batches

    def blocks(self, pulls: int | None = None) -> Iterator[Block]:
        """The same pulls every time, whatever the number in a block."""
        return (batch.block for batch in self.batches(pulls))

    def fixed_contexts(self) -> Floats | None:
        """The contexts that every pull offers, in one order; or None if they ever differ."""
        if self.feed.fixed_contexts is not None:
            return self.feed.fixed_contexts()
        first = None
        for block in self.blocks():
            if (np.diff(block.offsets) != self.arms).any():
                return None
            contexts = block.contexts.reshape(-1, self.arms, self.dim)
            first = contexts[0].copy() if first is None else first
            if (contexts != first).any():
                return None
        return first

    @classmethod
    def _of(cls, feed: Feed, seed: int) -> "Problem":
        return cls(
            horizon=feed.size.horizon,
            clients=feed.size.clients,
            dim=feed.size.dim,
            arms=feed.size.arms,
            noise=feed.size.noise,
            seed=seed,
            takes_turns=feed.takes_turns,
            description=feed.description,
            feed=feed,
        )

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
        valid = [*MAIN_SETTING, *(key.name for key in keys_of(part)), *owners_by_name([part])]
        refuse_other_keys(part.name, given, valid)
        own = {key: given.pop(key) for key in owners_by_name([part]) if key in given}
        sizes = {"horizon": horizon, "clients": clients, "dim": dim, "arms": arms, "noise": noise}
        given = checked({**given, **sizes, "arrival": arrival, "seed": seed})
        made = scenario(part, given | own)
        seed = given.get("seed", 0)
        made.values.refuse_inapplicable()
        if given.get("arms", made.size.arms) != made.size.arms:
            warnings.warn(f"{part.name} always offers {made.size.arms} arms", stacklevel=2)
        values = ", ".join(f"{key}={value}" for key, value in made.values.identifying.items())
        feed = Feed(
            made.size,
            partial(generated_batches, made, seed),
            description=f"{part.name}: {values}",
            takes_turns=made.arrival.takes_turns or made.size.clients == 1,
            keeps_bounds=partial(keeps_bounds, made, seed),
            fixed_contexts=partial(fixed_contexts, made, seed),
            theta=partial(true_theta, made, seed),
        )
        return cls._of(feed, seed)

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
        forms = {
            "columns": columns,
            "features": features,
            "decimal": decimal,
            "time_format": time_format,
        }
        return cls._read("events", source, forms | options)

    @classmethod
    def from_labels(cls, source: Any, label: str | int = "label", **options: Any) -> "Problem":
        """A classification table: the arms are the classes in `label`, and the right one pays 1.

        In place of `label`, `rewards` may list a column of rewards for each arm.
        """
        return cls._read("labels", source, {"label": label, **options})

    @classmethod
    def from_log(cls, source: Any, **options: Any) -> "Problem":
        """A logged policy. A row counts only if the learner picks the arm that was logged."""
        return cls._read("log", source, options)

    @classmethod
    def _read(cls, shape: str, source: Any, options: dict[str, Any]) -> "Problem":
        from fedbandits.data.table import read_shape  # pandas is slow to import

        playing = {key: options.pop(key) for key in _PLAYING if key in options}
        problem = cls.from_record(read_shape(shape, source, options), **playing)
        print(problem.description, file=sys.stderr)
        return problem

    @classmethod
    def from_record(
        cls,
        record: Events | Ratings | Decisions,
        *,
        arrival: str = RECORDED,
        regroup: bool = False,
        horizon: int | None = None,
        arms: int | None = None,
        seed: int = 0,
        clients: int | None = None,
        skew: float | None = None,
        from_share: float = 0,
        to_share: float = 1,
    ) -> "Problem":
        """Play the first `horizon` events in the order `arrival`, or regrouped into rounds.

        Tuning sets `from_share` and `to_share`, to play only that part of the record.
        """
        numbers = {"horizon": horizon, "arms": arms, "clients": clients, "skew": skew, "seed": seed}
        given = checked({**numbers, "regroup": regroup})
        playing = Playing(
            arrival, regroup, given.get("horizon"), given.get("seed", 0), from_share, to_share
        )
        if arms is not None and not isinstance(record, Ratings):
            raise InputError("arms: an event table has its own arms")
        if isinstance(record, Decisions):
            feed = decision_feed(record, playing, given.get("clients"), given.get("skew"))
            return cls._of(feed, playing.seed)
        for key in given.keys() & {"clients", "skew"}:
            raise InputError(f"{key}: these events have their own clients")
        rows, playing, split = playing.part_of(len(record.clients))
        order, note = order_of(record.clients[rows], playing, int(record.clients.max()) + 1)
        if isinstance(record, Ratings):
            offered = given.get("arms", MAIN_SETTING["arms"])
            feed = rating_feed(record, rows[order], offered, playing.seed)
        else:
            feed = event_feed(record, rows[order])
        return cls._of(replace(feed, description=feed.description + split + note), playing.seed)
