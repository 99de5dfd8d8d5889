"""A problem: its size, and a stream of pulls that can be played any number of times."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, overload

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
from fedbandits.problems.generated import generated_feed
from fedbandits.problems.options import (
    ArrayOptions,
    GenerateOptions,
    LabelOptions,
    LogOptions,
    PlayOptions,
    TableOptions,
)
from fedbandits.problems.ordering import Playback
from fedbandits.problems.ratings import rating_feed
from fedbandits.registry.keys import MAIN_SETTING, RECORDED, checked

if TYPE_CHECKING:
    from pandas import DataFrame

Table: TypeAlias = "str | PathLike[str] | DataFrame"

# A block holds this many context entries, which hides Python's overhead and stays in cache.
_BLOCK_NUMBERS = 1 << 18
_BLOCK_PULLS = 1 << 13
# These options of a table go to `from_record`, and all others to the table's reader.
_PLAY_OPTIONS = (*PlayOptions.__annotations__, "arms", "clients", "skew")


@dataclass(frozen=True)
class Problem:
    """A bandit problem: who pulls, which arms are on offer, and what each of them pays.

    Build one with `generate`, `from_arrays`, `from_table`, `from_labels` or `from_log`, and play
    it with `fedbandits.simulate`. It offers the same pulls every time that it is played.

    Attributes
    ----------
    horizon : int
        T, the number of pulls. For a log, it is the number of rows that are expected to count.
    clients : int
        M, the number of clients.
    dim : int
        d, the length of a context.
    arms : int
        K, the most arms that any pull offers.
    noise : float or None
        The standard deviation of the reward noise. It is None for data, where it is unknown.
    seed : int
        The seed of the problem's draws and of the algorithm's. `dataclasses.replace` can change
        it, which reseeds the algorithm and keeps the pulls.
    takes_turns : bool
        Whether pull `t` belongs to client `t mod M`, as synchronous algorithms need.
    description : str
        The settings of a generated problem, or all that was assumed and changed in reading data.
    feed : Feed
        The source of the pulls, for the simulator's use.

    Examples
    --------
    >>> import fedbandits as fb
    >>> problem = fb.Problem.generate(horizon=100, clients=4, dim=3, arms=5)
    >>> problem.horizon, problem.clients, problem.dim, problem.arms
    (100, 4, 3, 5)
    """

    horizon: int
    clients: int
    dim: int
    arms: int
    noise: float | None
    seed: int
    takes_turns: bool
    description: str
    feed: Feed = field(repr=False)

    def __post_init__(self) -> None:
        """Refuse a field that contradicts the pulls, as `dataclasses.replace` could make one."""
        checked({"noise": self.noise, "seed": self.seed})
        actual = {name: getattr(self.feed.size, name) for name in MAIN_SETTING}
        if actual["noise"] is None:
            del actual["noise"]  # the noise in data is unknown, so no value contradicts it
        if self.takes_turns:
            actual["takes_turns"] = self.feed.takes_turns
        for name, value in actual.items():
            if getattr(self, name) != value:
                raise InputError(
                    f"{name}: is {getattr(self, name)!r}, but this problem's pulls have {value!r}. "
                    "Build a new problem, with `Problem.generate` or from the data"
                )

    @property
    def size(self) -> Size:
        """What an algorithm may know in advance, as a named tuple.

        Examples
        --------
        >>> import fedbandits as fb
        >>> fb.Problem.generate(horizon=100, clients=4).size
        Size(horizon=100, clients=4, ...)
        """
        # On data the feed knows no noise level, but the problem may have been given one.
        return self.feed.size._replace(noise=self.noise)

    @property
    def theta(self) -> Floats | None:
        """The true model, of shape (dim,), or None where there is no single one.

        It is None for data, for clients with models of their own, for a model that switches, and
        for an environment that sets its own means. With `misspecification` it is the linear model
        from which the means depart.

        Examples
        --------
        >>> import fedbandits as fb
        >>> fb.Problem.generate(dim=3).theta.shape
        (3,)
        >>> fb.Problem.generate(switches=2).theta is None
        True
        """
        return None if self.feed.theta is None else self.feed.theta()

    @property
    def client_names(self) -> list[str]:
        """Each client's name, by number. Where the data has no names, the number as text.

        Examples
        --------
        >>> import fedbandits as fb
        >>> fb.Problem.generate(clients=3).client_names
        ['0', '1', '2']
        """
        return list(self.feed.client_names or map(str, range(self.clients)))

    @property
    def arm_names(self) -> list[str]:
        """Each arm's name, by number. Where arms have no fixed names, the number as text.

        Examples
        --------
        >>> import fedbandits as fb, pandas as pd
        >>> table = pd.DataFrame({"weight": [30, 4, 25], "label": ["dog", "cat", "dog"]})
        >>> fb.Problem.from_labels(table).arm_names
        ['cat', 'dog']
        """
        return list(self.feed.arm_names or map(str, range(self.arms)))

    def blocks(self, pulls: int | None = None) -> Iterator[Block]:
        """Go through the pulls in blocks. The pulls do not depend on the size of a block.

        Parameters
        ----------
        pulls : int, optional
            The most pulls in a block. By default, as many as stay in the processor's cache.

        Returns
        -------
        iterator of Block
            Named tuples of `contexts`, `rewards` and `means`, with a row for each arm on offer,
            and of `offsets` and `clients`. Pull `t` offers the rows `offsets[t]:offsets[t + 1]`.

        Examples
        --------
        >>> import fedbandits as fb
        >>> problem = fb.Problem.generate(horizon=10, dim=3, arms=2)
        >>> [block.contexts.shape for block in problem.blocks(6)]
        [(12, 3), (8, 3)]
        """
        return (batch.block for batch in self.batches(pulls))

    def batches(self, pulls: int | None = None) -> Iterator[Batch]:
        """Go through the blocks of pulls, each with what else the simulator needs to play it.

        Parameters
        ----------
        pulls : int, optional
            The most pulls in a block, as for `blocks`.

        Returns
        -------
        iterator of Batch
            Named tuples of the `block`; its `side_info`, with each pull's noise level and where
            rounds end; and `observe`, which tells an environment that reacts what was pulled.

        Examples
        --------
        >>> import fedbandits as fb
        >>> batch = next(fb.Problem.generate(horizon=2, noise=0.5).batches())
        >>> batch.side_info.noise_levels
        array([0.5, 0.5])
        """
        if pulls is not None and pulls < 0:
            raise InputError(f"pulls: should be at least 1, but is {pulls!r}")
        pulls_in_cache = max(1, _BLOCK_NUMBERS // (self.arms * self.dim))
        return self.feed.batches(pulls or min(pulls_in_cache, _BLOCK_PULLS))

    # Released programs know `batches` by this name.
    stretches = batches

    def fixed_contexts(self) -> Floats | None:
        """Find the contexts that every pull offers, if they never change.

        Returns
        -------
        ndarray of shape (arms, dim), or None
            None if two pulls differ in their contexts, or in the order of them.

        Examples
        --------
        >>> import fedbandits as fb
        >>> fb.Problem.generate("fixed", dim=3, arms=5).fixed_contexts().shape
        (5, 3)
        """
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

    # The first form shows an editor the built-in keys. The second accepts an environment's own.
    @overload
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
        **parameters: Unpack[GenerateOptions],
    ) -> "Problem": ...
    @overload
    @classmethod
    def generate(
        cls,
        environment: str | type,
        arrival: str = "random",
        horizon: int | None = None,
        clients: int | None = None,
        dim: int | None = None,
        arms: int | None = None,
        noise: float | None = None,
        seed: int = 0,
        **parameters: float | str | None,
    ) -> "Problem": ...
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
        """Make a synthetic problem, whose pulls are drawn as it is played.

        Parameters
        ----------
        environment : str or type, default "sphere"
            A name from `fedbandits list`, a `.py` file, or a subclass of `Environment`.
        arrival : str, default "random"
            The order of the clients. Synchronous algorithms need "round_robin".
        horizon, clients, dim, arms : int, optional
            T, M, d and K. By default, the main setting: 40,000, 20, 25 and 20.
        noise : float, optional
            The standard deviation of the reward noise; by default, 0.01.
        seed : int, default 0
            Fixes the problem and the algorithm's draws.
        gap : float, optional
            In an environment of two arms, the difference between their means.
        rung : float, optional
            In place of `gap`: the widest gap, halved so many times.
        rank : int, optional
            In "siloed", the dimension of a client's subspace.
        leak : float, optional
            In "siloed", the chance of seeing another client's subspace.
        participation : float, optional
            With "round_robin", the chance that a client joins a round.
        flipped : int, optional
            For so many pulls at the start, every arm pays minus its mean, plus noise.
        heterogeneity : float, optional
            How far each client's own `theta` is pushed from the shared one.
        misspecification : float, optional
            How far each true mean is from the linear model's.
        quiet_share : float, optional
            The chance that a pull's noise level is `noise / 100`.
        switches : int, optional
            How many times `theta` is drawn afresh, at even intervals.
        **parameters
            The parameters of your own environment.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb
        >>> problem = fb.Problem.generate("siloed", "round_robin", horizon=1000, leak=0.1, seed=3)
        >>> problem.takes_turns
        True
        """
        sizes = {"horizon": horizon, "clients": clients, "dim": dim, "arms": arms, "noise": noise}
        general = checked({**sizes, "arrival": arrival, "seed": seed})
        feed = generated_feed(environment, general, parameters)
        return cls._from_feed(feed, general.get("seed", 0))

    @classmethod
    def from_arrays(
        cls,
        contexts: ArrayLike,
        rewards: ArrayLike,
        clients: ArrayLike,
        means: ArrayLike | None = None,
        noise_levels: ArrayLike | None = None,
        rounds: ArrayLike | None = None,
        **options: Unpack[ArrayOptions],
    ) -> "Problem":
        """Make a problem of T pulls with K arms each, from copies of these arrays.

        Parameters
        ----------
        contexts : array_like of shape (T, K, d)
            Each arm's features, with a norm of at most 1. They are never rescaled.
        rewards : array_like of shape (T, K)
            What each arm pays if it is pulled.
        clients : array_like of shape (T,)
            The client of each pull, counted from 0.
        means : array_like of shape (T, K), optional
            Each arm's expected reward. Without it, regret is measured on `rewards`.
        noise_levels : array_like of shape (T,), optional
            The noise level that the client is told at each pull.
        rounds : array_like of shape (T,), optional
            The round of each pull, counted from 0. A client pulls at most once in a round.
        arrival : str, default "recorded"
            The order of play. "random" shuffles the pulls.
        regroup : bool, default False
            Play in rounds of one pull for each client, until one client has none left.
        horizon : int, optional
            Play only so many pulls.
        seed : int, default 0
            Fixes any shuffle, and the algorithm's draws.
        from_share, to_share : float, default 0 and 1
            Play only the pulls between these two shares of the data.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb, numpy as np
        >>> contexts = np.random.default_rng(0).uniform(-0.5, 0.5, (100, 4, 3))
        >>> problem = fb.Problem.from_arrays(contexts, contexts[:, :, 0], np.arange(100) % 2)
        >>> problem.description
        '100 events, 2 clients, 3 features, 4 arms per event, played in the order given.'
        """
        events = check_arrays(contexts, rewards, clients, means, noise_levels, rounds, copy=True)
        return cls.from_record(events, **options)

    @classmethod
    def from_table(
        cls,
        source: Table,
        *,
        columns: dict[str, str] | None = None,
        features: list[str] | None = None,
        decimal: str | None = None,
        time_format: str | None = None,
        **options: Unpack[TableOptions],
    ) -> "Problem":
        """Read an event table, which has a row for each arm on offer at each event.

        What the reader understood is printed on standard error, and kept as `description`.

        Parameters
        ----------
        source : path or DataFrame
            A table with the columns `event`, `client` and `reward`, and numeric features. It may
            have `arm`, `time` and `mean`. A file is delimited text, Parquet or `.npz`.
        columns : dict of str to str, optional
            Your own headers for those roles, or for `cost` or `noise`: `{"client": "shop"}`.
        features : list of str, optional
            The feature columns. By default, all that have no role.
        decimal : {".", ","}, optional
            The decimal mark, where the values do not prove it.
        time_format : str, optional
            The form of the `time` column, as for `strptime`.
        ignore : list of str, optional
            Columns to leave out.
        header : bool, optional
            Whether a text file has a header. If not, the columns are called 1, 2 and so on.
        reward_unit : float, optional
            The learner sees rewards divided by this. By default they are brought to about 1.
        scale_columns : bool, optional
            Whether to divide each feature by its own largest size. By default, only if their
            sizes differ more than 30-fold.
        arrival : str, default "recorded"
            The order of play. "random" shuffles the events.
        regroup : bool, default False
            Play in rounds of one event for each client, until one client has none left.
        horizon : int, optional
            Play only so many events.
        seed : int, default 0
            Fixes any shuffle, the ties between arms, and the algorithm's draws.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb, pandas as pd
        >>> table = pd.DataFrame({
        ...     "event": [1, 1, 2, 2],
        ...     "shop": ["paris", "paris", "tokyo", "tokyo"],
        ...     "reward": [0.2, 0.9, 0.4, 0.1],
        ...     "price": [0.1, 0.7, 0.3, 0.05],
        ... })
        >>> fb.Problem.from_table(table, columns={"client": "shop"}).client_names
        ['paris', 'tokyo']
        """
        named = {
            "columns": columns,
            "features": features,
            "decimal": decimal,
            "time_format": time_format,
        }
        return cls._read("events", source, {**named, **options})

    @classmethod
    def from_labels(
        cls, source: Table, label: str | int = "label", **options: Unpack[LabelOptions]
    ) -> "Problem":
        """Read a classification table. The arms are the classes, and the right one pays 1.

        What the reader understood is printed on standard error, and kept as `description`.

        Parameters
        ----------
        source : path or DataFrame
            A table of a class and features, which are numbers or text. It may have the columns
            `client` and `time`. A file is delimited text or Parquet.
        label : str or int, default "label"
            The column of the class. -1 is the last column.
        rewards : list of str, optional
            In place of `label`, a column for each arm that holds what it pays.
        clients : int, optional
            Without a `client` column, the rows are dealt to so many clients; by default, 8.
        skew : float, optional
            Deal each class by a Dirichlet draw with this parameter. Lower is more skewed.
        columns : dict of str to str, optional
            Your own headers for `client` and `time`: `{"client": "hospital"}`.
        features : list of str, optional
            The feature columns. By default, all that have no role and are no ids.
        categories : list of str, optional
            Feature columns to read as categories, even if they look like numbers.
        ignore : list of str, optional
            Columns to leave out.
        missing : {"mean", "drop", "refuse"}, default "mean"
            Whether a gap in a numeric feature is filled, leaves its row out, or is refused.
        components : int, optional
            Reduce the features to so many, by PCA.
        reward_unit : float, optional
            With `rewards`, the learner sees them divided by this.
        header : bool, optional
            Whether a text file has a header. If not, the columns are called 1, 2 and so on.
        decimal : {".", ","}, optional
            The decimal mark, where the values do not prove it.
        time_format : str, optional
            The form of the `time` column, as for `strptime`.
        arrival : str, default "recorded"
            The order of play. Rows without a `time` are shuffled in any case.
        regroup : bool, default False
            Play in rounds of one row for each client, until one client has none left.
        horizon : int, optional
            Play only so many rows.
        seed : int, default 0
            Fixes the shuffle, the dealing, and the algorithm's draws.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb, pandas as pd
        >>> pets = pd.DataFrame({"weight": [30, 4, 25, 5], "kind": ["dog", "cat", "dog", "cat"]})
        >>> problem = fb.Problem.from_labels(pets, label="kind", clients=2)
        >>> problem.horizon, problem.arm_names
        (4, ['cat', 'dog'])
        """
        return cls._read("labels", source, {"label": label, **options})

    @classmethod
    def from_log(cls, source: Table, **options: Unpack[LogOptions]) -> "Problem":
        """Read the log of a policy, to replay it. A row counts only if the learner picks its arm.

        What the reader understood is printed on standard error, and kept as `description`.

        Parameters
        ----------
        source : path or DataFrame
            A table with the columns `arm` and `reward`, and any features. It may have
            `propensity`, `client` and `time`. A file is delimited text or Parquet.
        min_propensity : float, optional
            Rows below this propensity always count. It gives more rows, and some bias.
        clients : int, optional
            Without a `client` column, the rows are dealt to so many clients; by default, 8.
        columns : dict of str to str, optional
            Your own headers for those roles, or for `cost`: `{"arm": "item"}`.
        features : list of str, optional
            The feature columns. By default, all that have no role and are no ids.
        categories : list of str, optional
            Feature columns to read as categories, even if they look like numbers.
        ignore : list of str, optional
            Columns to leave out.
        missing : {"mean", "drop", "refuse"}, default "mean"
            Whether a gap in a numeric feature is filled, leaves its row out, or is refused.
        components : int, optional
            Reduce the features to so many, by PCA.
        reward_unit : float, optional
            The learner sees rewards divided by this. By default they are brought to about 1.
        header : bool, optional
            Whether a text file has a header. If not, the columns are called 1, 2 and so on.
        decimal : {".", ","}, optional
            The decimal mark, where the values do not prove it.
        time_format : str, optional
            The form of the `time` column, as for `strptime`.
        arrival : str, default "recorded"
            The order of play. "random" shuffles the rows, which a sorted log needs.
        regroup : bool, default False
            Play in rounds of one row for each client, until one client has none left.
        horizon : int, optional
            Replay only so many rows, of which some will count.
        seed : int, default 0
            Fixes any shuffle, which rows are kept, and the algorithm's draws.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb, numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> log = pd.DataFrame({"arm": rng.choice(["a", "b"], 400), "reward": rng.random(400)})
        >>> fb.Problem.from_log(log, clients=2).horizon  # half of the rows will count
        200
        """
        return cls._read("log", source, options)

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
        """Make a problem of data that is already read, so that many seeds share one copy of it.

        Parameters
        ----------
        record : Events, Ratings or Decisions
            What a reader in `fedbandits.data` returned.
        arrival : str, default "recorded"
            The order of play. "random" shuffles the rows.
        regroup : bool, default False
            Play in rounds of one row for each client, until one client has none left.
        horizon : int, optional
            Play only so many rows.
        arms : int, optional
            For ratings, the number of items on offer at each pull; by default, 20.
        seed : int, default 0
            Fixes the problem's draws and the algorithm's.
        clients : int, optional
            Rows that name no client are dealt to so many clients; by default, 8.
        skew : float, optional
            Deal each class by a Dirichlet draw with this parameter. Lower is more skewed.
        from_share, to_share : float, default 0 and 1
            Play only the rows between these two shares of the data, as tuning does.

        Returns
        -------
        Problem

        Examples
        --------
        >>> import fedbandits as fb, pandas as pd
        >>> from fedbandits.data.table import read_labels
        >>> record = read_labels(pd.DataFrame({"x": [3, 1, 4, 1], "label": list("abab")}))
        >>> [fb.Problem.from_record(record, clients=2, seed=seed).horizon for seed in range(3)]
        [4, 4, 4]
        """
        numbers = {"horizon": horizon, "arms": arms, "clients": clients, "skew": skew, "seed": seed}
        given = checked({**numbers, "regroup": regroup})
        seed = given.get("seed", 0)
        playback = Playback(arrival, regroup, given.get("horizon"), seed, from_share, to_share)
        if arms is not None and not isinstance(record, Ratings):
            raise InputError("arms: an event table has its own arms")
        if isinstance(record, Decisions):
            feed = decision_feed(record, playback, given.get("clients"), given.get("skew"))
        elif dealing_keys := sorted(given.keys() & {"clients", "skew"}):
            raise InputError(f"{dealing_keys[0]}: these events have their own clients")
        elif isinstance(record, Ratings):
            feed = rating_feed(record, playback, given.get("arms", MAIN_SETTING["arms"]))
        else:
            feed = event_feed(record, playback)
        return cls._from_feed(feed, seed)

    @classmethod
    def _read(cls, shape: str, source: Table, options: Mapping[str, Any]) -> "Problem":
        """Read a table of `events`, `labels` or a `log`, and print what was understood."""
        from fedbandits.data.table import read_shape  # pandas is slow to import

        of_play = {name: value for name, value in options.items() if name in _PLAY_OPTIONS}
        of_reader = {name: value for name, value in options.items() if name not in _PLAY_OPTIONS}
        problem = cls.from_record(read_shape(shape, source, of_reader), **of_play)
        print(problem.description, file=sys.stderr)
        return problem

    @classmethod
    def _from_feed(cls, feed: Feed, seed: int) -> "Problem":
        """Make a problem of a source of pulls, whose sizes and description it takes."""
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
