"""What the user may say about a table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real

from fedbandits.errors import InputError, unknown


@dataclass(frozen=True)
class Roles:
    """What a column can be in one shape of table, other than a feature."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    on_request: tuple[str, ...] = ()  # only through `columns`: features often have these names

    @property
    def names(self) -> tuple[str, ...]:
        return self.required + self.optional + self.on_request


EVENT_ROLES = Roles(("event", "client", "reward"), ("arm", "time", "mean"), ("cost", "noise"))
LABEL_ROLES = Roles(("label",), ("client", "time"))
LOG_ROLES = Roles(("arm", "reward"), ("propensity", "client", "time"), ("cost",))


@dataclass(frozen=True, kw_only=True)
class Options:
    roles: Roles
    columns: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    components: int | None = None
    reward_unit: float | None = None
    scale_columns: bool | None = None
    decimal: str | None = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping):
            raise InputError("columns must map roles to headers, such as {'client': 'site'}.")
        for role in self.columns:
            if role not in self.roles.names:
                raise InputError(f"columns: {unknown('role', role, self.roles.names)}")
        if "reward" in self.columns and "cost" in self.columns:
            raise InputError("columns: name a reward or a cost, not both.")
        if self.features is not None and not (_is_list(self.features) and len(self.features)):
            raise InputError("features must be a list of one or more headers.")
        if self.ignore is not None and not _is_list(self.ignore):
            raise InputError("ignore must be a list of headers.")
        if not _is_unset_or_positive(self.components, Integral):
            raise InputError(f"components must be a whole number above 0, not {self.components!r}.")
        if not _is_unset_or_positive(self.reward_unit, Real):
            raise InputError(f"reward_unit must be a number above 0, not {self.reward_unit!r}.")
        if self.scale_columns not in (None, True, False):
            raise InputError(f"scale_columns must be true or false, not {self.scale_columns!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    @property
    def required(self) -> list[str]:
        paid = "cost" if "cost" in self.columns else "reward"
        return [paid if role == "reward" else role for role in self.roles.required]

    def header_of(self, role: str) -> str:
        return str(self.columns.get(role, role))


def _is_list(headers: object) -> bool:
    return hasattr(headers, "__len__") and not isinstance(headers, str)


def _is_unset_or_positive(value: float | None, kind: type) -> bool:
    if value is None:
        return True
    return isinstance(value, kind) and not isinstance(value, bool) and 0 < value < math.inf
