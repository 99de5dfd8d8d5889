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
        Field(default={}, description="Values of the parameters of your own classes, by name."),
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

    description: str = Field(
        default="", description="A sentence or two that the report shows above the results."
    )
    figure: FigureKind | None = Field(
        default=None,
        description="The kind of figure, or `none`. By default it is chosen to suit the sweep.",
    )
    seeds: Seeds | None = Field(
        default=None, description="The number of seeds for this experiment, instead of the study's."
    )
    measure: str | None = Field(
        default=None,
        description="The measure or metric that the finding and the figure are about. By default "
        "it is regret, or reward on data. The figure must be `sweep` (the default "
        "then), `trade-off`, `budget` or `none`.",
    )
    measure_label: str = Field(
        default="",
        description="That measure in words, such as `share of pulls given away`. By default it is "
        "the measure's name.",
    )
    maximise: bool | None = Field(
        default=None,
        description="Whether more of that measure is better. By default this is true only of "
        "rewards. It holds for `tune_by` too, unless `measure` names another.",
    )
    budget: dict[str, Limits] | None = Field(
        default=None,
        description="The most that a run may send on average: one of `exchanges`, `messages`, "
        "`scalars` and `bits`, with a number or a list.",
    )
    tune_by: str | None = Field(
        default=None,
        description="The measure or metric that `tune` optimises. By default it is regret, or "
        "reward per pull on a log.",
    )
    changed: dict[str, Any] = Field(
        default={}, description="Written by `--set`: the values that replaced the study's own."
    )
    sweeps: list[Sweep] = Field(  # type: ignore[valid-type]
        default=[],
        description="A list of further sets of simulation keys. The experiment has the cells of "
        "all of them.",
    )


Texts = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class PaperFigure(Strict):
    """A figure for a paper, in results/<name>/paper/."""

    experiment: str = Field(description="The experiment to draw.")
    x: str | None = Field(
        default=None,
        description="A key, a parameter, `budget`, `algorithm`, a measure or `pull`. By default "
        "it is exchanges if thresholds or batches are swept, and otherwise what is "
        "swept.",
    )
    y: str | None = Field(
        default=None,
        description="A measure or a metric. By default it is the experiment's `measure`; without "
        "one, `reward_per_pull` on a log and regret on all else.",
    )
    methods: str | list[str] | dict[str, str] = Field(
        default=[], description="The methods to show, in order, each alone or with its label."
    )
    where: dict[str, bool | float | str | list[bool | float | str]] = Field(
        default={},
        description="Keeps the cells that have these values, and those that do not take the key. "
        "A list gives several values.",
    )
    size: Literal["column", "page"] = Field(
        default="column", description="`column` is 3.25 inches wide, and `page` is 6.75."
    )
    caption: bool = Field(
        default=False,
        description="Whether to write the setting under the figure, with the options that all "
        "methods share.",
    )
    xlabel: str | None = Field(default=None, description="Replaces the words under the x axis.")
    ylabel: str | None = Field(default=None, description="Replaces the words beside the y axis.")
    xscale: Scale | None = Field(
        default=None,
        description="`linear` or `log`. By default it is log if the values span decades.",
    )
    yscale: Scale | None = Field(default=None, description="The same for the y axis.")
    colours: dict[str, str] = Field(
        default={},
        description='Colours by method or by label. In YAML, quote one such as `"#0072B2"`.',
    )
    math: bool = Field(
        default=False,
        description="Whether `$...$` in your labels is mathematics. Otherwise every character is "
        "text.",
    )
    formats: Annotated[list[Literal["pdf", "svg", "png"]], BeforeValidator(_as_list)] = Field(
        default=["pdf"],
        min_length=1,
        description="The files to write: any of `pdf`, `svg` and `png`.",
    )


class Study(Strict):
    """A fedbandits study."""

    name: Name = Field(description="The study's name. Its results go to `results/<name>/`.")
    title: str | None = Field(default=None, description="The report's title, as plain text.")
    description: str = Field(default="", description="The report's first paragraph, as plain text.")
    publish: bool | Literal["replace"] = Field(
        default=False,
        description="Also copy the results to `figures/<name>/` and `paper_results/<name>/`; the "
        "study named `paper` goes to the top of both. `replace` does so even over a "
        "larger or different study.",
    )
    first_seed: int = Field(default=0, ge=0, le=10**9, description="Seeds count from this one.")
    tune_seeds: Seeds = Field(
        default=3, description="How many seeds each candidate of `tune` runs."
    )
    tune_share: float = Field(
        default=0.25,
        gt=0,
        lt=1,
        description="On data, the share of the rows, from the start, that tuning plays.",
    )
    metrics: Texts = Field(
        default=[], description="Your own functions of a run, each as `file.py:function`."
    )
    claims: Texts = Field(default=[], description="Files with functions marked `@fb.claim`.")
    figures: dict[Name, PaperFigure] = Field(
        default={}, description="Figures for a paper, by name. They go to `results/<name>/paper/`."
    )
    seeds: Seeds = Field(default=10, description="How many seeds each cell runs.")
    batch_size: Seeds | None = Field(
        default=None,
        description="A fixed number of seeds in a job, instead of `job_seconds`. Neither changes "
        "any result.",
    )
    job_seconds: float = Field(
        default=300,
        gt=0,
        le=1e7,
        description="Seeds are batched, and on a cluster cells are packed, into jobs of about "
        "this many seconds.",
    )
    datasets: dict[Name, Dataset] = Field(
        default={}, description="Data sets by name, for the simulation key `data`."
    )
    data_path: str | None = Field(
        default=None,
        description="A local copy of the study's only data set, meant for `--config "
        "data_path=...`.",
    )
    folder: str | None = Field(
        default=None,
        description="Relative paths are tried here, and then in the current folder. By default it "
        "is the study file's folder.",
    )
    defaults: Sweep = Field(  # type: ignore[valid-type]
        default=Sweep(), description="Simulation keys that every experiment starts from."
    )
    omitted: list[Name] = Field(
        default=[], description="Written by `--experiment`: the experiments that were left out."
    )
    experiments: dict[Name, Experiment] = Field(
        min_length=1, description="The experiments, by name."
    )
