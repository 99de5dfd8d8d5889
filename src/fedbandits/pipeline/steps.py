"""What a rule can ask a worker to do. A step's fields are its parameters.

Each step imports all that it runs. That starts a worker quickly, and tells `fingerprints.py` which
source a step depends on.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline.frozen_plan import DataArguments
from fedbandits.simulation.arguments import CellArguments, Tuning
from fedbandits.study.outline import Outline

CAUSE = "The job failed: "  # starts the last lines of a failed job's log
# By path, the source of a study's plugins as it was when the study was planned.
PluginSource = dict[str, str]


class StepResult(NamedTuple):
    """What a step hands back to the workflow."""

    notices: Sequence[str] = ()  # messages for the user, each of which is shown once
    files: Sequence[str] = ()  # read or written, beyond the rule's inputs and outputs
    is_final: bool = True  # if False, the job gets no receipt, and runs again next time


class Failure(NamedTuple):
    """Why a step did not finish."""

    message: str
    is_bad_input: bool = False


class Step:
    """A piece of work, which is pickled and sent to a worker process."""

    @property
    def name(self) -> str:
        """The class's name as messages give it, such as `read_table`."""
        return re.sub(r"\B([A-Z])", r"_\1", type(self).__name__).lower()

    @property
    def pool(self) -> tuple[str, ...]:
        """The label of the worker processes that may run this step; by default, the general ones.

        Only steps with equal labels share a worker. A step that runs a user's code overrides this,
        so that the code cannot affect other runs.
        """
        return ()

    def run(self) -> StepResult:
        """Do the step's work, in a worker process. Every subclass overrides this."""
        raise NotImplementedError


class Request(NamedTuple):
    """A step for a worker to run, with the files that its rule declares."""

    step: Step
    log: str
    outputs: Sequence[str]
    results: str  # the study's folder, in whose manifest the outputs are recorded


@dataclass(frozen=True)
class Simulate(Step):
    """Simulate one cell for a batch of seeds, and store the runs."""

    cell: CellArguments
    seeds: range
    output: str
    choice: str | None = None  # for a tuned cell, the output of `Tune`
    plugins: Sequence[str] = ()
    plugin_source: PluginSource | None = None

    @property
    def pool(self) -> tuple[str, ...]:
        """The label of the workers that may run this: those with the very same plugins."""
        return "simulate", *self.plugins

    def run(self) -> StepResult:
        """Simulate the cell for each seed, and store the runs in `output`.

        A tuned cell takes its arguments from the file `choice`. The job is refused if the source of
        fedbandits has changed since the study was planned.
        """
        from fedbandits.pipeline.cache import fingerprints
        from fedbandits.plugins import tracking
        from fedbandits.simulation.job import simulate_batch

        cell = self.cell
        if self.choice:
            cell = json.loads(Path(self.choice).read_bytes())["arguments"]
            cell |= {"cell": self.cell["cell"], "code": self.cell["code"]}
        if fingerprints.of_run(cell["modules"], cell["data"] is not None) != cell["package"]:
            raise FedbanditsError(
                "fedbandits was edited or upgraded while the study ran; run the same command again"
            )
        if self.plugins:
            tracking.start(self.plugin_source or {})
        notes = simulate_batch(cell, self.seeds, Path(self.output))
        return StepResult([f"[{cell['played']}] {note}" for note in notes])


@dataclass(frozen=True)
class Tune(Step):
    """Choose among a tuned cell's candidates, from their runs on the tuning seeds."""

    tuning: Tuning
    output: str

    @property
    def pool(self) -> tuple[str, ...]:
        """The label of the workers that may run this: those that simulate without plugins."""
        return ("simulate",)

    def run(self) -> StepResult:
        """Choose the best of a tuned cell's candidates, and write the choice to `output`."""
        from fedbandits.results.choosing import choose

        choose(self.tuning, self.output)
        return StepResult()


@dataclass(frozen=True)
class Gather(Step):
    """Turn the stored runs into tidy tables, and check each run against its bounds."""

    study: Outline
    runs: list[str]
    choices: list[str]
    bits_name: str
    plugin_source: PluginSource
    tables: str
    compute: str

    def run(self) -> StepResult:
        """Turn the stored runs into the study's tables, and return any warnings as notices."""
        from fedbandits.results.gather import gather

        warnings = gather(
            study=self.study,
            files=self.runs,
            tables=self.tables,
            compute=self.compute,
            choices=self.choices,
            bits_name=self.bits_name,
            planned_source=self.plugin_source,
        )
        return StepResult(warnings)


@dataclass(frozen=True)
class Conclude(Step):
    """Judge the claims, and compare the methods. `claims` are the user's files of claims."""

    tables: str
    claims: Sequence[str] = ()
    plugin_source: PluginSource | None = None

    @property
    def pool(self) -> tuple[str, ...]:
        """The label of the workers that may run this: a user's files of claims get their own."""
        return tuple(self.claims)

    def run(self) -> StepResult:
        """Judge the claims and compare the methods, writing the results beside the other tables.

        It returns the files that the user's claims read, so that editing one has them judged again.
        """
        from fedbandits.analysis.conclude import conclude
        from fedbandits.plugins import tracking

        is_tracked = bool(self.claims) and self.plugin_source is not None
        if is_tracked:
            tracking.start(self.plugin_source or {})
        conclude(tables=self.tables, claims=self.claims)
        return StepResult(files=list(tracking.inputs()) if is_tracked else [])


@dataclass(frozen=True)
class Draw(Step):
    """Run a notebook on an experiment's tables. It saves the figure as `png`, and as a PDF."""

    notebook: str
    tables: str
    experiment: str
    png: str
    executed: str  # where the executed notebook is kept

    def run(self) -> StepResult:
        """Run the notebook that draws one experiment's figure, and save the executed notebook."""
        from fedbandits.pipeline.notebooks import run_notebook

        parameters = {
            "folder": self.tables,
            "experiment": self.experiment,
            "output": self.png.removesuffix(".png"),
        }
        return StepResult(run_notebook(self.notebook, self.executed, parameters))


@dataclass(frozen=True)
class DrawForPaper(Step):
    """Draw one of the study's `figures`. `choices` are its keys in the study file."""

    results: str
    choices: dict[str, Any]
    output: str

    def run(self) -> StepResult:
        """Draw and save one figure for a paper; `choices` are its keys in the study file."""
        from fedbandits.figures.output import save
        from fedbandits.figures.paper import figure

        options = {key: value for key, value in self.choices.items() if key != "formats"}
        save(figure(self.results, **options), self.output)
        return StepResult()


@dataclass(frozen=True)
class Report(Step):
    """Write the report. `others` has the titles of the other published studies."""

    results: str
    compute: str
    others: dict[str, str]

    def run(self) -> StepResult:
        """Write the study's report, with links to `others`, the other published studies."""
        from fedbandits.report.render import write_report

        write_report(results=self.results, compute=self.compute, others=self.others)
        return StepResult()


@dataclass(frozen=True)
class Download(Step):
    """Fetch a MovieLens release."""

    data: DataArguments
    output: str

    def run(self) -> StepResult:
        """Download the MovieLens release that the data set names to `output`."""
        from fedbandits.data import movielens

        options = self.data["options"]
        movielens.download(options["movielens"], self.output, options["url"], options["md5"])
        return StepResult()


@dataclass(frozen=True)
class FilmFeatures(Step):
    """Compute the features of a MovieLens release's films."""

    data: DataArguments
    output: str

    def run(self) -> StepResult:
        """Compute a feature vector for each film of a MovieLens release, and store them."""
        from fedbandits.pipeline.preparing import film_features

        film_features(self.data, self.output)
        return StepResult()


@dataclass(frozen=True)
class LikedEvents(Step):
    """Turn a MovieLens release's ratings into events, each with one film that its user liked."""

    data: DataArguments
    films: str
    output: str

    def run(self) -> StepResult:
        """Store MovieLens ratings as events to play, and return their description as a notice."""
        from fedbandits.pipeline.preparing import liked_events

        return StepResult([liked_events(self.data, self.films, self.output)])


@dataclass(frozen=True)
class ReadTable(Step):
    """Read a user's table once, and store it in the form in which it is played."""

    data: DataArguments
    output: str

    def run(self) -> StepResult:
        """Store a user's table ready for play, and return its description as a notice."""
        from fedbandits.pipeline.preparing import read_table

        return StepResult([read_table(self.data, self.output)])


@dataclass(frozen=True)
class Publish(Step):
    """Copy the results into figures/ and paper_results/, and list the copies in `listing`."""

    study: Outline
    tables: list[str]
    listing: str
    replace: bool

    def run(self) -> StepResult:
        """Copy the study's results into figures/ and paper_results/.

        Unless `replace` is set, it declines if published results would be lost. The result is then
        not final, so the next run tries again.
        """
        from fedbandits.pipeline.publish import publish, refusal_to_publish

        if not self.replace and (refusal := refusal_to_publish(self.study["name"], self.listing)):
            return StepResult([refusal], is_final=False)
        notices, files = publish(self.study, self.tables, self.listing)
        return StepResult(notices, files)


@dataclass(frozen=True)
class InstallRedrawn(Step):
    """Copy redrawn figures into figures/."""

    paths: list[str]
    results: str

    def run(self) -> StepResult:
        """Copy the figures that were redrawn from published tables into figures/."""
        from fedbandits.pipeline.publish import install_redrawn

        return StepResult(install_redrawn(self.paths, self.results))
