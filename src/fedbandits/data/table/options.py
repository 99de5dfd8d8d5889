"""The shapes of table, and what the user may say about each."""

import math
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from fedbandits.errors import InputError, unknown

# As the `label`, this stands for the last column.
LAST_COLUMN = "-1"
GAP_POLICIES = ("mean", "drop", "refuse")


@dataclass(frozen=True)
class Shape:
    """The roles that columns have in one shape of table, and the options that it takes."""

    required_roles: tuple[str, ...]
    optional_roles: tuple[str, ...]
    # Features often have the names of these roles, so only `columns` assigns them.
    roles_on_request: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def roles(self) -> tuple[str, ...]:
        """Every meaning that a column can have in this kind of table, such as `client`."""
        return self.required_roles + self.optional_roles + self.roles_on_request


_OF_ANY_TABLE = ("columns", "features", "ignore", "header", "decimal", "time_format")
_OF_DECISIONS = (*_OF_ANY_TABLE, "categories", "components", "missing")

EVENTS = Shape(
    required_roles=("event", "client", "reward"),
    optional_roles=("arm", "time", "mean"),
    roles_on_request=("cost", "noise"),
    options=(*_OF_ANY_TABLE, "reward_unit", "scale_columns"),
)
LABELS = Shape(
    required_roles=("label",),
    optional_roles=("client", "time"),
    roles_on_request=(),
    options=(*_OF_DECISIONS, "label", "rewards"),
)
REWARD_COLUMNS = Shape(
    required_roles=(),
    optional_roles=("client", "time"),
    roles_on_request=(),
    options=(*_OF_DECISIONS, "rewards", "reward_unit"),
)
LOG = Shape(
    required_roles=("arm", "reward"),
    optional_roles=("propensity", "client", "time"),
    roles_on_request=("cost",),
    options=(*_OF_DECISIONS, "reward_unit", "min_propensity"),
)
EVERY_OPTION = {*EVENTS.options, *LABELS.options, *LOG.options}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of docs/data-reference.md, checked."""

    shape: Shape
    columns: Mapping[str, str | int] = field(default_factory=dict)
    label: str | int | None = None
    rewards: Sequence[str | int] | None = None
    features: Sequence[str | int] | None = None
    ignore: Sequence[str | int] | None = None
    categories: Sequence[str | int] | None = None
    header: bool | None = None
    missing: str = "mean"
    components: int | None = None
    min_propensity: float | None = None
    reward_unit: float | None = None
    scale_columns: bool | None = None
    decimal: str | None = None
    time_format: str | None = None

    @classmethod
    def of(cls, shape: Shape, options: Mapping[str, Any]) -> "Options":
        """Check a user's options for this shape of table. One that is None takes its default."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in given:
            if name not in shape.options:
                message = unknown("option for this shape of table:", name, shape.options)
                if shape is EVENTS and name in EVERY_OPTION:
                    message += " Without --label or --logged, a table is read as events."
                raise InputError(message)
        given["columns"] = given.get("columns") or {}
        return cls(shape=shape, **given)

    def __post_init__(self) -> None:
        """Refuse an option of the wrong type, or out of its range."""
        self._check_headers()
        if not _is_unset_or_positive(self.components, Integral):
            raise InputError(f"components must be a whole number above 0, not {self.components!r}.")
        if not _is_unset_or_positive(self.reward_unit, Real):
            raise InputError(f"reward_unit must be a number above 0, not {self.reward_unit!r}.")
        if not _is_unset_or_positive(self.min_propensity, Real) or (self.min_propensity or 0) > 1:
            raise InputError(
                f"min_propensity must be above 0 and at most 1, not {self.min_propensity!r}."
            )
        if self.scale_columns not in (None, True, False):
            raise InputError(f"scale_columns must be true or false, not {self.scale_columns!r}.")
        # The number 0 is refused too, because in pandas it means that there is a header.
        if not isinstance(self.header, bool | None):
            raise InputError(f"header must be true or false, not {self.header!r}.")
        if self.missing not in GAP_POLICIES:
            raise InputError(f"missing: {unknown('choice', self.missing, GAP_POLICIES)}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    def _check_headers(self) -> None:
        """Refuse a malformed option among those that name columns."""
        if not isinstance(self.columns, Mapping):
            raise InputError("columns must map roles to headers, such as {'client': 'site'}.")
        for role in self.columns:
            if role not in self.shape.roles:
                raise InputError(f"columns: {unknown('role', role, self.shape.roles)}")
        if "reward" in self.columns and "cost" in self.columns:
            raise InputError("columns: name a reward or a cost, not both.")
        if isinstance(self.label, list | tuple):
            raise InputError("label must be one header. List each arm's column in `rewards`.")
        if not _is_unset_or_list(self.rewards, least=2):
            raise InputError("rewards must be a list of two or more headers, one for each arm.")
        if not _is_unset_or_list(self.features, least=1):
            raise InputError("features must be a list of one or more headers.")
        if not _is_unset_or_list(self.ignore, least=0):
            raise InputError("ignore must be a list of headers.")
        if not _is_unset_or_list(self.categories, least=0):
            raise InputError("categories must be a list of headers.")

    @property
    def has_header(self) -> bool:
        """Whether the file starts with column names, which is assumed unless the user says not."""
        return self.header is not False

    @property
    def required(self) -> list[tuple[str, str]]:
        """The columns that the table must have, as pairs such as `("client", "shop")`.

        Each pair is what the column is used for, and its header. A cost may stand in for the
        reward.
        """
        payoff = "cost" if "cost" in self.columns else "reward"
        roles = [payoff if role == "reward" else role for role in self.shape.required_roles]
        required = [(role, self.header_of(role)) for role in roles]
        if self.rewards is not None:
            required += [("rewards", str(header)) for header in self.rewards]
        return required

    def header_of(self, role: str) -> str:
        """The header of the column with this role: the user's, or else the role's own name."""
        usual = self.label if role == "label" and self.label is not None else role
        return str(self.columns.get(role, usual))


def _is_unset_or_list(headers: object, least: int) -> bool:
    """Whether `headers` is None, or a collection of at least `least` items and not a string."""
    if headers is None:
        return True
    return isinstance(headers, Sized) and not isinstance(headers, str) and len(headers) >= least


def _is_unset_or_positive(value: float | None, kind: type) -> bool:
    """Whether `value` is None, or a finite number above 0 of this kind."""
    if value is None:
        return True
    return isinstance(value, kind) and not isinstance(value, bool) and 0 < value < math.inf
