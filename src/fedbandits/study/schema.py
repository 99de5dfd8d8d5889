"""The study file, as one pydantic model: the source of its checks and of its JSON schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model, model_validator

from fedbandits.declarations.key import as_number
from fedbandits.registry.keys import KEYS, kind_of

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


Scale = Literal["linear", "log"]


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
    tune=(
        dict[str, _swept(bool | int | float | str)],  # type: ignore[misc]
        Field(default={}, description="Keys or parameters to tune, each with its candidates."),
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
    measure: str | None = Field(
        default=None, description="The measure or metric that its sentence and figure are about."
    )
    measure_label: str = Field(default="", description="That measure in words, as in a sentence.")
    maximise: bool = Field(default=False, description="Whether more of that measure is better.")
    sweeps: list[Sweep] = Field(  # type: ignore[valid-type]
        default=[], description="The experiment is the union of these."
    )


Role = Literal["event", "client", "reward", "arm", "time", "mean", "cost", "noise", "propensity"]
_OF_MOVIELENS = {"movielens", "path", "url", "md5", "dim", "min_ratings"}
# YAML reads the name of a column as a number in `label: -1` and `ignore: [1, 2]`.
Header = Annotated[
    str,
    BeforeValidator(
        lambda name: str(name) if type(name) is int else name, json_schema_input_type=str | int
    ),
]


class Dataset(Strict):
    """A table of events, labelled rows or logged decisions; or a MovieLens release."""

    table: str | None = Field(default=None, description="The path of a table.")
    label: Header | None = Field(
        default=None, description="For labelled rows: their class's column."
    )
    rewards: list[Header] | None = Field(
        default=None, description="Instead of a label: a column of rewards for each arm."
    )
    logged: bool = Field(default=False, description="Whether the table is the log of a policy.")
    sklearn: Literal["digits", "wine", "iris", "breast_cancer"] | None = Field(
        default=None, description="Instead of a table: labelled rows that come with scikit-learn."
    )
    columns: dict[Role, Header] | None = Field(
        default=None, description="The table's own header for a role."
    )
    features: list[Header] | None = Field(
        default=None, description="By default, all other columns."
    )
    ignore: list[Header] | None = Field(default=None, description="Columns to leave out.")
    header: bool | None = Field(default=None, description="If false, columns are called 1, 2, ...")
    missing: Literal["mean", "drop", "refuse"] | None = Field(
        default=None, description="What to do with gaps in numeric features; by default, mean."
    )
    min_propensity: float | None = Field(
        default=None, gt=0, le=1, description="A log's rows below this always count."
    )
    components: int | None = Field(default=None, description="Reduce the features by PCA.")
    reward_unit: float | None = Field(default=None, description="Divides what the learner sees.")
    scale_columns: bool | None = Field(default=None, description="Scale each feature by its own.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    time_format: str | None = Field(default=None, description="As for strptime.")
    clients: int | None = Field(default=None, ge=1, description="The default of that key.")
    skew: float | None = Field(default=None, ge=1e-3, description="The default of that key.")
    movielens: Name | None = Field(default=None, description="A release, such as ml-latest-small.")
    path: str | None = Field(default=None, description="A local folder or zip of that release.")
    url: str | None = Field(default=None, description="Download from here, not from GroupLens.")
    md5: str | None = Field(default=None, description="The checksum that the download must have.")
    dim: int = Field(default=25, ge=1, le=1000, description="The length of a film's features.")
    min_ratings: int = Field(default=500, ge=0, description="Clients have more ratings than this.")

    @model_validator(mode="after")
    def _is_one_kind(self) -> "Dataset":
        if [self.table, self.movielens, self.sklearn].count(None) != 2:
            raise ValueError("should give either table or movielens, or else sklearn")
        if self.logged and self.label:
            raise ValueError("should give label or logged, not both")
        if self.rewards is not None and (self.logged or self.label or self.sklearn):
            raise ValueError("should not give rewards with label, logged or sklearn")
        given = self.model_fields_set
        if foreign := sorted(given - _OF_MOVIELENS if self.movielens else given & _OF_MOVIELENS):
            raise ValueError(f"should not have {foreign[0]}, a key of the other kind of data set")
        return self


Texts = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class PaperFigure(Strict):
    """A figure for a paper, in results/<name>/paper/."""

    experiment: str = Field(description="The experiment to draw.")
    x: str | None = Field(default=None, description="A key, a parameter, a measure or `pull`.")
    y: str | None = Field(default=None, description="A measure or a metric; by default, regret.")
    methods: str | list[str] | dict[str, str] = Field(
        default=[], description="The methods in order, alone or each with its label."
    )
    where: dict[str, bool | float | str | list[bool | float | str]] = Field(
        default={}, description="Only cells with these values."
    )
    size: Literal["column", "page"] = Field(default="column", description="3.25 or 6.75 inches.")
    caption: bool = Field(default=False, description="Whether the setting is written under it.")
    xlabel: str | None = Field(default=None, description="Replaces the words under the x axis.")
    ylabel: str | None = Field(default=None, description="Replaces the words beside the y axis.")
    xscale: Scale | None = Field(default=None, description="By default, what suits the values.")
    yscale: Scale | None = Field(default=None, description="By default, what suits the values.")
    colours: dict[str, str] = Field(default={}, description="By method, or by its label.")
    math: bool = Field(default=False, description="Whether `$...$` in labels is mathematics.")
    formats: Annotated[list[Literal["pdf", "svg", "png"]], BeforeValidator(_as_list)] = Field(
        default=["pdf"], min_length=1, description="The files to write."
    )


class Study(Strict):
    """A fedbandits study."""

    name: Name = Field(description="Results go to results/<name>/.")
    title: str | None = Field(default=None, description="The report's title.")
    description: str = Field(default="", description="The report's first paragraph.")
    publish: bool | Literal["replace"] = Field(
        default=False, description="Copy to figures/ and paper_results/."
    )
    first_seed: int = Field(default=0, ge=0, le=10**9, description="Seeds count from this one.")
    tune_seeds: Seeds = Field(default=3, description="Each candidate of `tune` runs so many.")
    tune_share: float = Field(
        default=0.25, gt=0, lt=1, description="On data, the early share of the rows to tune on."
    )
    metrics: Texts = Field(default=[], description="Your functions of a run: `file.py:name`.")
    claims: Texts = Field(default=[], description="Files with functions marked `@fb.claim`.")
    figures: dict[Name, PaperFigure] = Field(default={}, description="Figures for a paper.")
    seeds: Seeds = Field(default=10, description="Each cell runs so many.")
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
