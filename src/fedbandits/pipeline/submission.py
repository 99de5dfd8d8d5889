"""A planned study as plain data. The rules ask it for every path, argument and resource.

It is saved when a run starts, and a cluster's jobs read that copy: never the study file.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from fedbandits.files import write_whole

GATHERED = ("runs.csv", "summary.csv", "curves.csv", "study.json")
CONCLUDED = ("claims.csv", "horizons.csv", "differences.csv", "budgets.csv", "savings.csv")
FIGURE_FORMATS = ("png", "pdf")


class Job(NamedTuple):
    cell: str
    first_seed: int
    last_seed: int

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.last_seed + 1)


class CellOrder(TypedDict):
    arguments: dict[str, Any]  # of the step `simulate`, other than the seeds and the output
    seconds: float  # estimated, for one run
    bytes: int


class DataOrder(TypedDict):
    arguments: dict[str, Any]
    downloads: list[str]
    seconds: float
    bytes: int


@dataclass(frozen=True)
class Submission:
    content: dict[str, Any]  # the study file, with every override applied
    origin: str
    publish: bool
    outline: dict[str, Any]  # what the tables, figures and report need to know of the study
    code: dict[str, str]  # a digest of each stage's source
    cells: dict[str, CellOrder]
    jobs: dict[str, Job]  # by the file that each writes
    data: dict[str, DataOrder]

    @property
    def name(self) -> str:
        return str(self.outline["name"])

    @property
    def results(self) -> str:
        return f"results/{self.name}"

    @property
    def runs(self) -> int:
        return sum(len(job.seeds) for job in self.jobs.values())

    def seconds_of(self, job: Job) -> float:
        return len(job.seeds) * self.cells[job.cell]["seconds"]

    def tables(self, names: tuple[str, ...] = (*GATHERED, *CONCLUDED)) -> list[str]:
        return [f"{self.results}/tables/{name}" for name in names]

    def figures(self) -> list[str]:
        return [f"{self.results}/figures/{name}" for name in figure_files(self.outline)]

    def save(self) -> Path:
        """Returns the path of a study file that runs the same again."""
        write_whole(f"{self.results}/plan.json", json.dumps(vars(self)))
        write_whole(f"{self.results}/config.json", json.dumps(self.content, indent=1) + "\n")
        return Path(self.results, "config.json")

    @classmethod
    def saved(cls, name: str) -> "Submission":
        fields = json.loads(Path("results", name, "plan.json").read_bytes())
        return cls(**fields | {"jobs": {path: Job(*job) for path, job in fields["jobs"].items()}})


def figure_kinds(outline: dict[str, Any]) -> dict[str, str]:
    """Each figure's name, and the kind of notebook that draws it."""
    kinds = {each["name"]: each["figure"] for each in outline["experiments"]}
    return {name: kind for name, kind in kinds.items() if kind != "none"} | {"bounds": "bounds"}


def figure_files(outline: dict[str, Any]) -> list[str]:
    return [f"{name}.{form}" for name in figure_kinds(outline) for form in FIGURE_FORMATS]
