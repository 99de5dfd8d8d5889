"""The base classes of components, named algorithms, environments, arrivals and conditions."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from fedbandits.declarations.key import Key, Size, Values
from fedbandits.deferred import Floats, Generator, Ints, np
from fedbandits.interfaces import Environment, Setting


class Component:
    """A component is named after its file, and its summary is its docstring's first line."""

    name: ClassVar[str]
    keys: ClassVar[tuple[Key, ...]] = ()
    label: ClassVar[str] = ""  # its name in figures, if not `name`
    place: ClassVar[int] = 100  # its position in lists and legends

    def __init_subclass__(cls) -> None:
        """Name each component after the file that defines it."""
        cls.name = cls.__module__.rpartition(".")[2]

    @classmethod
    def check(cls, size: Size, values: Values) -> None:
        """A hook that raises `InputError` if the component cannot run with these keys' values.

        Subclasses override it. By default it accepts everything.
        """


class NamedAlgorithm(Component):
    """A rule under a protocol."""

    rule: ClassVar[type[Any]]
    protocol: ClassVar[type[Any]]
    # Defaults that replace the rule's or the protocol's, as functions of (size, values).
    defaults: ClassVar[Mapping[str, Callable[[Size, Values], Any]]] = {}
    colour: ClassVar[str] = ""  # by default, figures choose this and the marker
    marker: ClassVar[str] = "o"


class BuiltInEnvironment(Component, Environment):
    """An environment whose keyword arguments are its `keys`."""

    arms: ClassVar[int | None] = None  # the number of arms, if it always offers the same


class Turns(NamedTuple):
    """Who makes each pull of a chunk, and where rounds end."""

    clients: Ints
    ends_round: Ints | None = None  # 1 at a round's last pull, if rounds may be partial


def equal_shares(values: Values) -> Ints:
    """How many pulls each client would make if the clients took turns."""
    rounds, extra = divmod(int(values["horizon"]), int(values["clients"]))
    return rounds + (np.arange(values["clients"]) < extra)


def in_rounds(clients: Ints) -> Ints:
    """The indices that sort events into rounds: each client's first, then each one's second, ...

    `clients` has the client of each event.
    """
    by_client = np.argsort(clients, kind="stable")
    grouped = clients[by_client]
    earlier = np.empty_like(by_client)  # for each event, how many its client had before it
    earlier[by_client] = np.arange(len(clients)) - np.searchsorted(grouped, grouped)
    return np.lexsort((clients, earlier))


class Arrival(Component):
    """An order of the clients. It defines `turns`, `order` or both."""

    colour: ClassVar[str] = "#555555"
    marker: ClassVar[str] = "o"
    dashes: ClassVar[Any] = "-"

    def __init__(self, values: Values) -> None:
        self.values = values

    def turns(self, chunks: Iterator[Ints], rng: Generator) -> Iterator[Turns]:
        """Yield the client of each pull of a generated problem, for each chunk of pull numbers.

        An arrival that can order generated problems overrides this.
        """
        raise NotImplementedError

    def order(self, clients: Ints, rng: Generator) -> Ints:
        """The indices of a data set's events in the order of play, given each event's client.

        An arrival that can order data overrides this.
        """
        raise NotImplementedError

    @classmethod
    def suits(cls, on_data: bool) -> bool:
        """Whether this arrival can order data (if `on_data`), or else a generated problem.

        It can if it overrides `order` for the first, or `turns` for the second.
        """
        return cls.order is not Arrival.order if on_data else cls.turns is not Arrival.turns

    @property
    def takes_turns(self) -> bool:
        """Whether the clients take strict turns, so that pull `t` is client `t mod M`.

        By default they do not. An arrival such as `round_robin` overrides this.
        """
        return False

    @property
    def gives_rounds(self) -> bool:
        """Whether the arrival marks where rounds end, so that a round may leave clients out."""
        return False


class Condition(Component):
    """A change to any generated problem, which is off while its keys have their legacy values."""

    # Whether the bounds of docs/theory.md are still claimed.
    keeps_bounds: ClassVar[bool] = True

    # Names the condition's random stream, by default `name`. Changing it changes the results.
    stream: ClassVar[str] = ""

    def __init__(self, setting: Setting, values: Values) -> None:
        self.setting = setting
        self.values = values

    @classmethod
    def corruption(cls, values: Values) -> float:
        """An upper bound on the total by which the condition corrupts the rewards, by default 0."""
        return 0.0

    def redraws(self) -> list[int]:
        """The numbers of the pulls at which the model `theta` is drawn afresh. By default, none."""
        return []

    def theta(self, theta: Floats) -> Floats:
        """A hook that changes the model, or gives each client its own. By default it keeps it."""
        return theta

    def pull_means(self, pulls: Ints, clients: Ints, contexts: Floats, means: Floats) -> Floats:
        """A hook that changes the arms' true `means` at these pulls. By default it keeps them."""
        return means

    def noise_levels(self, pulls: Ints, levels: Floats) -> Floats:
        """A hook that changes the noise `levels` of these pulls. By default it changes nothing."""
        return levels

    def paid(self, pulls: Ints, means: Floats) -> Floats:
        """A hook that changes what each arm pays before noise, as corruption of the rewards does.

        By default an arm pays its mean. Regret is always measured on the true `means`.
        """
        return means
