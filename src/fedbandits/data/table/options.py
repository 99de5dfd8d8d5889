"""What the user may say about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fedbandits.errors import InputError, unknown

REQUIRED_ROLES = ("event", "client", "reward")
ROLES = (*REQUIRED_ROLES, "arm", "time", "mean")


@dataclass(frozen=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=dict)
    features: Sequence[str] | None = None
    decimal: str | None = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping):
            raise InputError("columns must map roles to headers, such as {'client': 'site'}.")
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"columns: {unknown('role', role, ROLES)}")
        if self.features is not None and (isinstance(self.features, str) or not len(self.features)):
            raise InputError("features must be a list of one or more headers.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    def header_of(self, role: str) -> str:
        return str(self.columns.get(role, role))
