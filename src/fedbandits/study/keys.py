"""The keys that describe one simulation: their types, ranges and meanings.

Study files, Python calls and the command line are all checked against this one model.
"""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
)

from fedbandits.errors import InputError, unknown

MAX_HORIZON = 999_999_999  # NumPy's hypergeometric sampler stops here
MAX_SEED = 2**63 - 1


def as_number(value: Any) -> Any:
    """YAML reads `1e-3` as text, and `yes` as true."""
    if isinstance(value, bool):
        raise ValueError("should be a number")
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _whole(least: int, most: int) -> Any:
    return Annotated[int, Field(ge=least, le=most), BeforeValidator(as_number)]


def _real(**limits: Any) -> Any:
    return Annotated[float, Field(allow_inf_nan=False, **limits), BeforeValidator(as_number)]


TYPES: dict[str, tuple[Any, str]] = {
    "algorithm": (str, "A name from `fedbandits list`, a `.py` file, or an entry point."),
    "environment": (str, "A name from `fedbandits list`, a `.py` file, or an entry point."),
    "data": (str, "A data set from the study's `datasets`, played instead of an environment."),
    "arrival": (str, "The order of the clients."),
    "regroup": (bool, "Regroup a data set's events into rounds, for synchronous algorithms."),
    "horizon": (_whole(1, MAX_HORIZON), "T, the number of pulls in all."),
    "rounds": (_whole(1, MAX_HORIZON), "T_c, pulls per client: sets `horizon` to T_c * M."),
    "clients": (_whole(1, 1_000_000), "M, the number of clients."),
    "dim": (_whole(1, 10_000), "d, the length of a context."),
    "arms": (_whole(1, 1_000_000), "K, the number of arms on offer at each pull."),
    "noise": (_real(ge=0, le=1e6), "The standard deviation of the reward noise."),
    "gap": (_real(gt=0, le=2), "`hard`: the difference between the two arms' means."),
    "rung": (_whole(0, 60), "`hard`: sets `gap` to 2 / sqrt(d) / 2^rung."),
    "rank": (_whole(1, 10_000), "`drifting`, `siloed`: the dimension of a subspace."),
    "leak": (_real(ge=0, le=1), "`siloed`: the chance of seeing another client's subspace."),
    "threshold": (_real(ge=0), "The communication threshold: C, or D if synchronous."),
    "noise_scale": (_real(ge=0, le=1e6), "The noise level that confidence widths assume."),
    "delta": (_real(gt=0, lt=1), "The allowed chance that a confidence interval fails."),
    "beta": (_real(ge=0, le=1e9), "The multiplier of UCB's width."),
    "explore": (Literal["widest", "guided"], "Which wide arm S-LUCB pulls."),
    "sync_layers": (Literal["all", "triggering"], "Which layers an asynchronous trigger sends."),
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


Values: type[BaseModel] = create_model(
    "Values",
    __base__=Strict,
    seed=(_whole(0, MAX_SEED) | None, None),
    **{key: (kind | None, None) for key, (kind, _) in TYPES.items()},  # type: ignore[call-overload]
)


def checked(values: dict[str, Any]) -> dict[str, Any]:
    """The values in their proper types, without those that are None."""
    try:
        return Values(**values).model_dump(exclude_none=True)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            raise InputError(unknown("key", key, Values.model_fields)) from None
        raise InputError(f"{key}: {explain(fault)}") from None


def explain(fault: Any) -> str:
    """One of pydantic's errors, as a clause."""
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{reason[0].lower()}{reason[1:]}, but is {fault['input']!r:.80}"


def like_default(key: str, value: Any, default: Any) -> Any:
    """A plugin's parameter, in the type of its default. A whole default allows fractions."""
    if isinstance(default, str):
        return str(value)
    try:
        if isinstance(default, bool):
            return TypeAdapter(bool).validate_python(value)
        number = TypeAdapter(_real()).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{key}: {explain(error.errors()[0])}") from None
    return int(number) if isinstance(default, int) and number.is_integer() else number
