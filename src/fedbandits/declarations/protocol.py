"""What a protocol declares."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from fedbandits.declarations.component import Component
from fedbandits.declarations.key import Key, Size, Values, real, whole
from fedbandits.declarations.rule import Rule
from fedbandits.deferred import Floats, Generator, np
from fedbandits.kernels import statistics
from fedbandits.kernels.jit import inlined

THRESHOLD = Key(
    "threshold",
    real(ge=0),
    "The communication threshold: C, or D if synchronous.",
    default=lambda size, _: 1 / size.clients**2,
    default_in_words="the algorithm's own",
)
NETWORK = (
    Key(
        "loss",
        real(ge=0, le=1),
        "The chance that an exchange fails whole, or under `push` or your own protocol a message.",
        default=0.0,
        legacy=0.0,
        is_tunable=False,
    ),
    Key(
        "delay",
        whole(0, 999_999_999),
        "How many pulls, anyone's, pass before a message to a client can be used.",
        default=0,
        legacy=0,
        is_tunable=False,
    ),
)


def gain_limit(threshold: float) -> float:
    """The gain above which a client communicates: `ln(1 + C)`, for the threshold `C`.

    A small margin keeps rounding from deciding a tie, as for a first unit vector at `C = 1`.
    """
    return math.log1p(threshold) + 1e-9


class Layer(NamedTuple):
    """One layer of a finished run, in the symbols of docs/theory.md."""

    n: float  # the number of pulls in the layer
    L: float  # the most times that its determinant can double
    scale: float  # c_s alpha_s
    rho: float  # the largest regret of one pull


class Protocol(Component):
    """A protocol with its keys' values, for a given problem size and number of layers."""

    needs_rounds: ClassVar[bool] = False
    communicates: ClassVar[bool] = True
    is_one_learner: ClassVar[bool] = False  # whether the server alone holds statistics
    visits_every_client: ClassVar[bool] = False  # whether each trigger costs time for each client
    takes_trigger: ClassVar[bool] = True  # whether a user's trigger can say when it communicates
    # Whether only the client's trigger reads the threshold, so that a user's trigger replaces it.
    threshold_is_for_trigger: ClassVar[bool] = True
    # The subclasses of `GramClient` and `GramServer` that play the protocol by messages.
    client_type: ClassVar[Any]
    server_type: ClassVar[Any]

    # The parties draw from this in a simulation. Real parties use the system's entropy.
    simulated_rng: Generator | None = None

    def __init__(self, size: Size, values: Values, layers: int, ridge: float) -> None:
        self.size = size
        self.values = values
        self.layers = layers
        self.ridge = ridge

    @classmethod
    def keys_for(cls, rule: type[Rule]) -> tuple[Key, ...]:
        """The keys that the protocol takes under this rule. By default they are all of its keys."""
        return cls.keys

    @classmethod
    def check_rule(cls, values: Values, is_built_in: bool) -> None:
        """A hook that raises `InputError` if the protocol cannot run with these keys' values.

        `is_built_in` says whether the rule is a built-in one. Subclasses override this, as privacy
        does to refuse a rule that could give pulls away. By default it accepts everything.
        """

    @classmethod
    def pools_exactly(cls, values: Values) -> bool:
        """Whether clients decide from plain sums of pulls, as the confidence intervals assume.

        By default they do. A protocol overrides this if a key can change that, as privacy's noise
        does.
        """
        return True

    @classmethod
    def is_compiled(cls, values: Values) -> bool:
        """Whether the protocol can run in the compiled loop with these keys' values.

        By default it can if it defines the kernel `learn`. If not, its parties exchange messages.
        """
        return cls.learn is not None

    def classes(self) -> tuple[Any, Any]:
        """The classes of its server and of its clients, for these values."""
        return self.server_type, self.client_type

    def state(self) -> Any:
        """The protocol's constants and counters, as a NamedTuple for its kernels.

        By default there are none. A protocol that needs some, such as a threshold, overrides this.
        """
        return ()

    @staticmethod
    @inlined
    def owner(client: int) -> int:
        """The index, in the pool of regressions, of the statistics that the client decides from.

        By default they are its own, with its unsent pulls. A protocol may override this.
        """
        return statistics.local(client)

    # A kernel of (state, stats, client, layer, x, reward): add a pull, and communicate if due.
    # Without it the protocol has no compiled form, and always plays by messages.
    learn: ClassVar[Any] = None

    @staticmethod
    @inlined
    def end_round(state: Any, stats: statistics.AllStatistics) -> None:
        """A kernel that runs after the last pull of each round. By default it does nothing."""

    @classmethod
    def kernels(cls) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
        """The protocol's compiled form: its kernels `owner`, `learn` and `end_round`."""
        return cls.owner, cls.learn, cls.end_round

    def exchange_bound(self, doublings: Sequence[float]) -> float | None:
        """A bound on the exchanges of any run under any rule, or None if none is proved.

        `doublings` has, for each layer, the most times that its determinant can double. A protocol
        that has a bound overrides this.
        """
        return None

    def regret_bound(self, layer: Layer, exchanges: float) -> float | None:
        """A bound on one layer's regret in a run whose confidence intervals held, or None.

        A protocol for which one is proved overrides this. `exchanges` is how many the run made.
        """
        return None


def pooled_estimate(statistics: Floats, ridge: float) -> Floats:
    """The ridge estimate of `theta` from the pulls of all the layers together.

    `statistics` has each layer's `A` stacked above its `b`.
    """
    d = statistics.shape[1] - 1
    total = statistics[:, :, :d].sum(axis=0)
    if not total[d].any():
        return np.zeros(d)
    # Every layer's A holds the ridge, and the pooled A should hold it once.
    A = total[:d] - (len(statistics) - 1) * ridge * np.eye(d)
    return np.linalg.solve(A, total[d])
