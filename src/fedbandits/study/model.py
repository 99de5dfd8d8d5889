"""The study file, as one pydantic model: the source of its checks and of its JSON schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from fedbandits.declarations.key import as_number
from fedbandits.study.vocabulary import KEYS, kind_of

DEFAULT_STUDY = "paper"
MAX_SEEDS = 100_000
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"

# Names become folders and Snakemake wildcards, so they are kept plain.
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Seeds = Annotated[int, Field(ge=1, le=MAX_SEEDS), BeforeValidator(as_number)]
FigureKind = Literal[
    "over-time",
    "clients",
    "trade-off",
    "constants",
    "worst-case",
    "growth",
    "coverage",
    "comparison",
    "search",
    "reward",
    "sweep",
    "none",
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


def _as_list(given: Any) -> Any:
    values = given if isinstance(given, list | tuple) else [given]
    return [None if value == "default" else value for value in values]


def _swept(kind: Any) -> Any:
    """One value or a list of them, where `default` stands for the value left out."""
    one = kind | Literal["default"] | None
    wrap = BeforeValidator(_as_list, json_schema_input_type=one | list[one])  # type: ignore[valid-type]
    return Annotated[list[kind | None], Field(min_length=1), wrap]


Sweep: type[BaseModel] = create_model(
    "Sweep",
    __base__=Strict,
    __doc__="Values of a simulation's keys. Lists are crossed.",
    parameters=(
        dict[str, _swept(bool | int | float | str)],  # type: ignore[misc]
        Field(default={}, description="Parameters of the user's own algorithms and environments."),
    ),
    **{  # type: ignore[call-overload]
        name: (_swept(kind_of(name)), Field(default=None, description=key.help))
        for name, key in KEYS.items()
    },
)


class Experiment(Sweep):  # type: ignore[misc, valid-type]
    """Cells that are drawn in one figure. Its own keys are the defaults of its sweeps."""

    description: str = Field(default="", description="A sentence for the report.")
    figure: FigureKind | None = Field(
        default=None, description="The kind of figure; by default, what suits the sweep."
    )
    seeds: Seeds | None = Field(default=None, description="Replaces the study's seeds.")
    sweeps: list[Sweep] = Field(  # type: ignore[valid-type]
        default=[], description="The experiment is the union of these."
    )


class Dataset(Strict):
    """An event table, or a MovieLens release."""

    table: str | None = Field(default=None, description="The path of an event table.")
    columns: (
        dict[Literal["event", "client", "reward", "arm", "time", "mean", "noise"], str] | None
    ) = Field(default=None, description="The table's own header for a role.")
    features: list[str] | None = Field(default=None, description="By default, all other columns.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    time_format: str | None = Field(default=None, description="As for strptime.")
    movielens: Name | None = Field(default=None, description="A release, such as ml-latest-small.")
    path: str | None = Field(default=None, description="A local folder or zip of that release.")
    url: str | None = Field(default=None, description="Download from here, not from GroupLens.")
    md5: str | None = Field(default=None, description="The checksum that the download must have.")
    dim: int = Field(default=25, ge=1, le=1000, description="The length of a film's features.")
    min_ratings: int = Field(default=500, ge=0, description="Clients have more ratings than this.")

    @model_validator(mode="after")
    def _is_one_kind(self) -> "Dataset":
        if (self.table is None) == (self.movielens is None):
            raise ValueError("should give either table or movielens")
        of_tables = {"table", "columns", "features", "decimal", "time_format"}
        given = self.model_fields_set
        if foreign := sorted(given - of_tables if self.table else given & of_tables):
            raise ValueError(f"should not have {foreign[0]}, a key of the other kind of data set")
        return self


class Study(Strict):
    """A fedbandits study."""

    name: Name = Field(description="Results go to results/<name>/.")
    title: str | None = Field(default=None, description="The report's title.")
    description: str = Field(default="", description="The report's first paragraph.")
    publish: bool = Field(default=False, description="Copy to figures/ and paper_results/.")
    seeds: Seeds = Field(default=10, description="Each cell runs the seeds 0 to seeds - 1.")
    batch_size: Seeds | None = Field(default=None, description="Seeds in a job, if fixed.")
    job_seconds: float = Field(
        default=300, gt=0, le=1e7, description="Otherwise, seeds are batched up to about this long."
    )
    datasets: dict[Name, Dataset] = Field(default={}, description="Data that the key `data` names.")
    data_path: str | None = Field(
        default=None, description="A local copy of the study's only data set."
    )
    folder: str | None = Field(
        default=None, description="Where relative paths start; by default, beside this file."
    )
    defaults: Sweep = Field(  # type: ignore[valid-type]
        default=Sweep(), description="Keys that every experiment starts from."
    )
    experiments: dict[Name, Experiment] = Field(min_length=1, description="Experiments by name.")
