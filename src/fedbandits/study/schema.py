"""The study file, as one pydantic model: the source of its checks and of its JSON schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, create_model

from fedbandits.declarations.key import as_number
from fedbandits.registry.keys import KEYS, kind_of
from fedbandits.study.dataset import Dataset
from fedbandits.study.schema_types import Name, Strict

DEFAULT_STUDY = "paper"
MAX_SEEDS = 100_000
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
    "budget",
    "exploration",
    "worst-sweep",
    "none",
]


Scale = Literal["linear", "log"]


def _as_list(given: Any) -> Any:
    """One value or several as a list, with None for the word `default`."""
    values = given if isinstance(given, list | tuple) else [given]
    return [None if value == "default" else value for value in values]


def _swept(kind: Any) -> Any:
    """The type of a key that takes one value or a list, where `default` leaves it out."""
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


# `checked_budget` checks each limit, for a study file as for a call from Python.
Limits = Annotated[
    list[Any],
    Field(min_length=1),
    BeforeValidator(_as_list, json_schema_input_type=float | list[float]),
]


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
    maximise: bool | None = Field(
        default=None, description="Whether more of that measure is better; by default, of a reward."
    )
    budget: dict[str, Limits] | None = Field(
        default=None,
        description="The most that a run may send, on average: `exchanges`, `messages`, "
        "`scalars` or `bits`, with one number or a list.",
    )
    tune_by: str | None = Field(
        default=None, description="The measure or metric that tuning optimises; by default, regret."
    )
    changed: dict[str, Any] = Field(
        default={}, description="Written by `--set`: the values that replaced the study's own."
    )
    sweeps: list[Sweep] = Field(  # type: ignore[valid-type]
        default=[], description="The experiment is the union of these."
    )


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
    omitted: list[Name] = Field(
        default=[], description="Written by `--experiment`: the experiments that were left out."
    )
    experiments: dict[Name, Experiment] = Field(min_length=1, description="Experiments by name.")
