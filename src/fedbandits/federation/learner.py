"""The interface of every client: choose an arm, and learn its reward when that comes."""

from __future__ import annotations

import warnings
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from fedbandits.declarations.rule import Screening
from fedbandits.deferred import Floats, np
from fedbandits.errors import InputError
from fedbandits.federation.message import Message
from fedbandits.federation.party import Party

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

MAX_OPEN_DECISIONS = 100_000
KEPT_SCREENINGS = 100  # older open decisions drop their screenings, which can be large
MAX_REWARD = 1e100  # far from where sums of rewards, or their squares, would overflow

DecisionId = str | int | None


class Decision(NamedTuple):
    """A pull that awaits its reward."""

    arm: int | None  # None for a pull that was made elsewhere
    context: Floats
    layer: int
    screening: Screening | None = None  # for `layers_of_decision`; `state_dict` leaves it out


class Learner(Party):
    """A party that pulls arms: the base of built-in clients and of users' clients."""

    _shape: tuple[int, int]  # the most arms on offer, and the dimension
    # Decisions that await a reward; one without an id is under None.
    _open: dict[DecisionId, Decision]

    def choose(self, contexts: ArrayLike, *, decision: DecisionId = None) -> int:
        """Choose an arm. The decision stays open until `learn` or `forget` closes it.

        Parameters
        ----------
        contexts : array-like of shape (arms, dim)
            A row for each arm on offer, of norm at most 1.
        decision : str or int, optional
            An id for this decision, so that its reward may come late and in any order.

        Returns
        -------
        int
            The row to pull.

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> clients[0].choose([[0.6, 0], [0, 0.8]], decision="visit-17")
        1
        """
        self._require_started("choose")
        name = _checked_id(decision)
        contexts = self._checked_contexts(contexts)
        if name is not None and name in self._open:
            raise InputError(f"choose: the decision {name!r} is open already")
        if name not in self._open and len(self._open) >= MAX_OPEN_DECISIONS:
            raise InputError(
                f"choose: {MAX_OPEN_DECISIONS:,} decisions are open, which is the limit; "
                "forget() those whose rewards will not come"
            )
        if name in self._open:
            warnings.warn(
                "choose: the last decision has no reward yet, and the next one goes to this "
                "decision instead. Name each with decision=, or call forget()",
                stacklevel=2,
            )
        arm, layer = self._select(contexts)
        screening = self._screening_of_last_selection(layer)
        self._open[name] = Decision(arm, contexts[arm].copy(), layer, screening)
        # A screening (the arms kept in each layer) is large, so only the newest decisions keep one.
        if len(self._open) > KEPT_SCREENINGS:
            aged = next(islice(reversed(self._open), KEPT_SCREENINGS, None))
            self._open[aged] = self._open[aged]._replace(screening=None)
        return arm

    def learn(
        self,
        reward: float,
        noise_level: float | None = None,
        pull: int | None = None,
        *,
        decision: DecisionId = None,
        context: ArrayLike | None = None,
    ) -> list[Message]:
        """Learn the reward of an open decision, or of a context that was pulled elsewhere.

        Parameters
        ----------
        reward : float
            What the arm paid.
        noise_level : float, optional
            The standard deviation of this reward's noise. Variance weights need it.
        pull : int, optional
            The pull's number among all the clients' pulls, for a `Trigger`. By default, a trigger
            sees this client's own count.
        decision : str or int, optional
            The id that was given to `choose`. By default, it is the open decision without an id.
        context : array-like of shape (dim,), optional
            In place of a decision, the context of a pull that this client did not choose.

        Returns
        -------
        list of Message
            The messages to carry.

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> arm = clients[0].choose([[0.6, 0], [0, 0.8]], decision="visit-17")
        >>> [message.kind for message in clients[0].learn(0.7, decision="visit-17")]
        ['upload']
        """
        self._require_started("learn")
        reward = _checked_number("the reward", reward, least=-MAX_REWARD)
        if noise_level is not None:
            noise_level = _checked_number("the noise level", noise_level, least=0)
        if pull is not None and not isinstance(pull, Integral):
            raise InputError(f"learn: pull should be a whole number, not {pull!r:.60}")
        self._check_pull(noise_level)
        if context is not None:
            if decision is not None:
                raise InputError("learn: give a decision or a context, not both")
            x = _as_array("context", context)
            if x.shape != self._shape[1:]:
                raise InputError(
                    f"context: should be {self._shape[1]} numbers, but the shape is {x.shape}"
                )
            _require_unit_ball("context", x[None])
            return self._update(Decision(None, x, self._layer_of(x)), reward, noise_level, pull)
        # Close the decision first, so that a second try after a user's error cannot count it twice.
        closed = self._open.pop(self._open_id("learn", decision))
        return self._update(closed, reward, noise_level, pull)

    def forget(self, decision: DecisionId = None) -> None:
        """Close a decision whose reward will never come.

        Parameters
        ----------
        decision : str or int, optional
            The id that was given to `choose`. By default, it is the open decision without an id.

        Examples
        --------
        >>> import fedbandits as fb
        >>> server, clients = fb.federate("fedlinucb", horizon=9, clients=2, dim=2, arms=2, beta=1)
        >>> arm = clients[0].choose([[0.6, 0], [0, 0.8]], decision="visit-17")
        >>> clients[0].forget("visit-17")
        """
        del self._open[self._open_id("forget", decision)]

    def _open_id(self, call: str, decision: DecisionId) -> DecisionId:
        """Return the id if that decision is open, and otherwise refuse the method named `call`."""
        name = _checked_id(decision)
        if name in self._open:
            return name
        if name is not None:
            raise InputError(f"{call}: the decision {name!r} is not open")
        hint = ", or say which of the open decisions with decision=" if self._open else ""
        raise InputError(f"{call}: choose an arm first{hint}")

    def _checked_contexts(self, given: ArrayLike) -> Floats:
        """Copy the contexts as floats. Refuses too many arms, a wrong length or a norm above 1."""
        return checked_contexts("contexts", given, *self._shape)

    def _saved_decisions(self) -> dict[str, Any]:
        """The pulls that await their rewards, for saving: each one's id, arm, layer and context.

        The contexts go in one array, as there may be many.
        """
        return {
            "ids": [(name, each.arm, each.layer) for name, each in self._open.items()],
            "contexts": np.array([each.context for each in self._open.values()]),
        }

    def _load_decisions(self, saved: dict[str, Any]) -> None:
        """Replace the open decisions with those that `_saved_decisions` returned."""
        pairs = zip(saved["ids"], saved["contexts"], strict=True)
        self._open = {name: Decision(arm, x, layer) for (name, arm, layer), x in pairs}

    def _select(self, contexts: Floats) -> tuple[int, int]:
        """The arm to pull, and the layer that the pull belongs to."""
        raise NotImplementedError

    def _screening_of_last_selection(self, layer: int) -> Screening | None:
        """Which arms a layered rule kept in each layer at its last choice, for inspection.

        Built-in clients override this. By default it is unknown, and so None.
        """
        return None

    def _layer_of(self, context: Floats) -> int:
        """The layer in which to record a pull that this client did not choose itself.

        Built-in clients override this to ask their rule. By default there is only layer 0.
        """
        return 0

    def _check_pull(self, noise_level: float | None) -> None:
        """A hook for subclasses to refuse a missing noise level. By default it does nothing."""

    def _update(
        self, decision: Decision, reward: float, noise_level: float | None, pull: int | None
    ) -> list[Message]:
        """Learn from a pull whose arguments have been checked, and return the messages to send."""
        raise NotImplementedError


def checked_contexts(name: str, given: ArrayLike, arms: int, dim: int) -> Floats:
    """Copy the argument `name`, which must be 1 to `arms` rows of `dim` numbers, of norm <= 1."""
    contexts = _as_array(name, given)
    if contexts.shape[1:] != (dim,) or not 1 <= len(contexts) <= arms:
        raise InputError(
            f"{name}: should have 1 to {arms} rows of {dim} numbers, but the shape is "
            f"{contexts.shape}"
        )
    _require_unit_ball(name, contexts)
    return contexts


def _checked_id(decision: object) -> DecisionId:
    """A decision's id as a plain `str` or `int`, so that it can be saved; None stays None."""
    if decision is None:
        return None
    if isinstance(decision, str):
        return str(decision)
    if isinstance(decision, Integral) and not isinstance(decision, bool):
        return int(decision)
    raise InputError(f"decision: should be a text or a whole number, not {decision!r:.60}")


def _checked_number(name: str, value: Any, least: float) -> float:
    """An argument of `learn` as a float from `least` to `MAX_REWARD`. A text is refused."""
    try:
        number = float("nan" if isinstance(value, str | bytes) else value)
    except (TypeError, ValueError, OverflowError):
        number = float("nan")
    if not least <= number <= MAX_REWARD:
        raise InputError(
            f"learn: {name} must be a finite number from {least:g} to {MAX_REWARD:g}, "
            f"not {value!r:.60}"
        )
    return number


def _as_array(name: str, given: ArrayLike) -> Floats:
    """Copy the argument `name` as an array of floats, or say why it is not one."""
    if hasattr(given, "toarray"):
        raise InputError(f"{name}: should be dense; pass {name}.toarray()")
    try:
        if np.iscomplexobj(given):
            raise TypeError
        return np.array(given, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name}: should be real numbers, in rows of equal length") from None


def _require_unit_ball(name: str, rows: Floats) -> None:
    """Refuse a row that is not finite, or whose norm is above 1 by more than rounding."""
    with np.errstate(over="ignore"):
        largest = np.linalg.norm(rows, axis=1).max()
    if not largest <= 1.001:
        raise InputError(f"{name}: should have finite norms of at most 1, not {largest:.6g}")
