"""A planned study as plain data. The rules ask it for every path, argument and resource.

It is saved when a run starts, and a cluster's jobs read that copy: never the study file.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from fedbandits.files import write_whole
from fedbandits.simulation.arguments import CellArguments, Tuning
from fedbandits.simulation.batches import FIRST_TUNING_SEED
from fedbandits.study.outline import Outline

GATHERED = ("runs.csv", "summary.csv", "curves.csv", "study.json", "tuning.csv")
CONCLUDED = (
    "claims.csv",
    "horizons.csv",
    "differences.csv",
    "budgets.csv",
    "savings.csv",
    "findings.csv",
)
FIGURE_FORMATS = ("png", "pdf")
_SECONDS_A_JOB = 0.02  # to set up a batch of seeds, and to store its runs


class Job(NamedTuple):
    """One cell and a batch of its seeds, whose runs are stored in one file."""

    cell: str
    first_seed: int
    last_seed: int

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.last_seed + 1)


class CellSpec(TypedDict):
    """A cell's arguments, and what one of its runs costs."""

    arguments: CellArguments
    seconds: float  # estimated, for one run
    bytes: int
    plugins: list[str]


class DataArguments(TypedDict):
    """All that is needed to prepare a data set."""

    name: str
    source: str  # a file or folder
    origin: str | None  # a digest of its content when the study was planned, if it is local
    options: dict[str, Any]  # its keys in the study file


class DataSpec(TypedDict):
    """A data set's arguments, and what preparing it costs."""

    arguments: DataArguments
    downloads: list[str]
    seconds: float
    bytes: int


@dataclass(frozen=True)
class FrozenPlan:
    """A study's cells, jobs and data sets, and the paths of all that it writes."""

    content: dict[str, Any]  # the study file, with every override applied
    origin: str
    publish: bool | str
    job_seconds: float
    outline: Outline
    code: dict[str, str]  # a digest of each step's source
    cells: dict[str, CellSpec]
    jobs: dict[str, Job]  # by the file that each writes
    data: dict[str, DataSpec]
    plugin_source: dict[str, str]  # by path, the plugins and what loading them imports
    claims: list[str]  # the files that hold the user's claims
    paper_figures: dict[str, dict[str, Any]]
    bits_name: str  # the column of the bits sent: `bits`, unless a plugin's parameter has that name
    tunings: dict[str, Tuning]  # for each tuned cell
    others: dict[str, str]  # the other published studies, if this is one

    @property
    def name(self) -> str:
        return self.outline["name"]

    @property
    def results(self) -> str:
        """The study's folder."""
        return f"results/{self.name}"

    @property
    def runs(self) -> int:
        """The number of runs, those of tuning included."""
        return sum(len(job.seeds) for job in self.jobs.values())

    def seconds_of(self, job: Job) -> float:
        """The estimated CPU time of a job."""
        return _SECONDS_A_JOB + len(job.seeds) * self.cells[job.cell]["seconds"]

    def tables(self, names: tuple[str, ...] = (*GATHERED, *CONCLUDED)) -> list[str]:
        """The paths of the study's result tables with these file names; by default, of all."""
        return [f"{self.results}/tables/{name}" for name in names]

    def figures(self) -> list[str]:
        """The paths of the experiments' figures."""
        return [f"{self.results}/figures/{name}" for name in figure_files(self.outline)]

    def paper_files(self, name: str | None = None) -> list[str]:
        """The paths of the paper figure of this name, or of all the paper figures."""
        return [
            f"{self.results}/paper/{figure}.{form}"
            for figure in ([name] if name else self.paper_figures)
            for form in dict.fromkeys(self.paper_figures[figure]["formats"])
        ]

    def derived(self) -> list[str]:
        """The tables, figures and reports: outputs whose paths stay the same when they change."""
        names = ["compute.json", "REPORT.md", "report.html", "published.json"]
        others = [f"{self.results}/{name}" for name in names]
        return [*self.tables(), *self.figures(), *self.paper_files(), *others]

    def notebooks(self) -> list[str]:
        """Where the executed notebooks are saved."""
        return [f"{self.results}/notebooks/{name}.ipynb" for name in figure_kinds(self.outline)]

    def logs(self) -> list[str]:
        """The logs of the jobs for tables, figures and reports, and of simulations to come."""
        names = ["gather", "conclude", "report", "publish", "figures"]
        names += [f"figures/{name}" for name in figure_kinds(self.outline)]
        names += [f"paper/{Path(path).name}" for path in self.paper_files()]
        waiting = [self.log_of(path) for path in self.jobs if not Path(path).exists()]
        return [*(f"{self.results}/logs/{name}.log" for name in names), *waiting]

    def log_of(self, path: str) -> str:
        """The log of the simulation job that writes this file."""
        cell, first, last = self.jobs[path]
        return f"{self.results}/logs/simulate/{cell}-{Path(path).parent.name}-{first}-{last}.log"

    def needed_to_simulate(self, cell: str) -> list[str]:
        """The files that a cell's jobs read: its prepared data, and its tuned values, if any."""
        inputs = [self.cells[cell]["arguments"]["data"], self.choice_of(cell)]
        return [path for path in inputs if path]

    def data_files(self) -> list[str]:
        """The paths of all the data files that the study makes: prepared data, and downloads.

        Prepared MovieLens ratings have a file of the films' features beside them.
        """
        prepared = {path for spec in self.cells.values() if (path := spec["arguments"]["data"])}
        films = [
            f"{Path(path).parent}/films.npz" for path in prepared if "ratings" in Path(path).name
        ]
        downloads = [path for spec in self.data.values() for path in spec["downloads"]]
        return [*sorted(prepared), *films, *downloads]

    def saved_files(self) -> tuple[str, str]:
        """Where `save` writes the plan and the resolved study file."""
        return f"{self.results}/plan.json", f"{self.results}/config.json"

    def choice_of(self, cell: str) -> str | None:
        """The file of the values that tuning chose for a cell, or None if it is not tuned."""
        spec = self.cells[cell]
        path = f"{self.results}/tuning/{cell}/{spec['arguments']['code']}.json"
        return path if cell in self.tunings else None

    def choices(self) -> list[str]:
        """The files of the values that tuning chose, one for each tuned cell."""
        return list(filter(None, map(self.choice_of, self.cells)))

    def reported(self) -> list[str]:
        """The files of the runs that the tables report: all but those of tuning."""
        return [path for path, job in self.jobs.items() if job.first_seed < FIRST_TUNING_SEED]

    def save(self) -> Path:
        """Save the plan and the resolved study file, and return the study file's path."""
        plan, config = self.saved_files()
        write_whole(plan, json.dumps(vars(self)))
        write_whole(config, json.dumps(self.content, indent=1) + "\n")
        return Path(config)

    @classmethod
    def saved(cls, name: str) -> "FrozenPlan":
        """Load the plan that `save` wrote for the study of this name."""
        fields = json.loads(Path("results", name, "plan.json").read_bytes())
        fields.setdefault("job_seconds", 300)  # which earlier releases did not save
        return cls(**fields | {"jobs": {path: Job(*job) for path, job in fields["jobs"].items()}})


def figure_kinds(outline: Outline) -> dict[str, str]:
    """The name of each figure of a study, with the kind of notebook that draws it.

    Each experiment has one unless its figure is `none`. Every study also has `bounds`, which plots
    all runs against their theoretical bounds.
    """
    kinds = {experiment["name"]: experiment["figure"] for experiment in outline["experiments"]}
    return {name: kind for name, kind in kinds.items() if kind != "none"} | {"bounds": "bounds"}


def figure_files(outline: Outline) -> list[str]:
    """The file name of each figure, in each format."""
    return [f"{name}.{form}" for name in figure_kinds(outline) for form in FIGURE_FORMATS]
