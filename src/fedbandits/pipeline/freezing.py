"""Turn a plan's cells into the jobs to submit."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from fedbandits.files import digest
from fedbandits.pipeline.cache import fingerprints, plugin_runs
from fedbandits.pipeline.frozen_plan import CellSpec, DataArguments, DataSpec, FrozenPlan, Job
from fedbandits.pipeline.publish import other_studies
from fedbandits.plugins import file_of
from fedbandits.plugins.functions import find_function
from fedbandits.registry.budgets import TYPICAL_STEPS, Budget
from fedbandits.simulation.arguments import CellArguments, Measuring, Trial, Tuning
from fedbandits.simulation.batches import FIRST_TUNING_SEED, batch_name, cover, stored_batches
from fedbandits.study import cost
from fedbandits.study.cells import Cell
from fedbandits.study.plan import Plan
from fedbandits.study.sources import Source
from fedbandits.study.tuning import Candidate, TunedCell

_ANALYSING = ("Gather", "DrawForPaper", "Report", "Publish")


def freeze(plan: Plan) -> FrozenPlan:
    """Turn a plan into plain data, with every job's arguments, output path and estimated cost."""
    if plan.study.figures:
        from fedbandits.figures.checking import check_figures  # it loads Matplotlib

        check_figures(plan)
    return _Freezer(plan).frozen_plan()


class _Freezer:
    """Writes down all that the jobs need, so that none of them reads the study or its plugins."""

    def __init__(self, plan: Plan) -> None:
        """Snapshot the plugins' source, and take a digest of the code of each step.

        The cells, jobs and tunings start empty, and `frozen_plan` fills them.
        """
        self.plan = plan
        self.study = plan.study
        self.results = f"results/{plan.study.name}"
        self.of_run = cache(fingerprints.of_run)
        self.of_plugins = cache(plugin_runs.of_plugins)
        self.metric_files = [file_of(find_function(name)) for name in plan.metrics.values()]
        files = {file_of(plugin.cls) for cell in plan.played for plugin in cell.plugins}
        self.plugin_source = plugin_runs.frozen_sources([*files, *self.metric_files, *plan.claims])
        named = {os.path.abspath(file) for file in (*files, *plan.claims)}
        self.helpers = self.plugin_source.keys() - named  # the metrics, and what plugins import
        # The user's claims may call any module of fedbandits that the user's files import.
        used = fingerprints.used_by(text.encode("latin-1") for text in self.plugin_source.values())
        self.code = {
            "data": fingerprints.of_data(),
            "Tune": fingerprints.of_tuning(),
            "Conclude": fingerprints.of_analysis("Conclude", used),
            **{step: fingerprints.of_analysis(step) for step in _ANALYSING},
        }
        self.cells: dict[str, CellSpec] = {}
        self.jobs: dict[str, Job] = {}
        self.tunings: dict[str, Tuning] = {}

    def frozen_plan(self) -> FrozenPlan:
        """Add the jobs of every cell, and return the whole study as plain data."""
        plan = self.plan
        study = self.study
        for name, cell in plan.cells.items():
            seeds = range(study.first_seed, study.first_seed + plan.seeds[name])
            spec = self._tuned_spec(cell) if isinstance(cell, TunedCell) else self._cell_spec(cell)
            self._add_jobs(name, spec, seeds)
        sources = {cell.source.name: cell.source for cell in plan.played if cell.source}
        plugins = [plugin for cell in plan.played for plugin in cell.plugins]
        parameters = {name for plugin in plugins for name in plugin.parameters}
        # A plugin's parameter keeps its column in the tables, so on a clash the measure is renamed.
        is_bits_taken = parameters & {"bits", "bits_mean", "bits_low", "bits_high"}
        return FrozenPlan(
            content=plan.content,
            origin=plan.origin,
            publish=study.publish,
            job_seconds=study.job_seconds,
            outline=plan.outline(),
            code=self.code,
            cells=self.cells,
            jobs=self.jobs,
            data={name: self._data_spec(source) for name, source in sources.items()},
            plugin_source=self.plugin_source,
            claims=plan.claims,
            bits_name="bits_sent" if is_bits_taken else "bits",
            others=other_studies(study.name) if study.publish else {},
            tunings=self.tunings,
            paper_figures={name: figure.model_dump() for name, figure in study.figures.items()},
        )

    def _add_jobs(self, name: str, spec: CellSpec, seeds: range) -> list[str]:
        """Split a cell's seeds into jobs of about `job_seconds`, and return their output files.

        `name` is the cell's id. Batches of seeds that are stored already are reused as they are.
        """
        self.cells[name] = spec
        folder = f"{self.results}/runs/{name}/{spec['arguments']['code']}"
        jobs = math.ceil(len(seeds) * spec["seconds"] / self.study.job_seconds)
        size = self.study.batch_size or math.ceil(len(seeds) / jobs)
        if "measuring" in spec["arguments"]:  # each step of a search needs the mean of all seeds
            size = len(seeds)
        batches = cover(seeds, size, stored_batches(Path(folder)))
        added = {
            f"{folder}/{batch_name(batch)}": Job(name, batch[0], batch[-1]) for batch in batches
        }
        self.jobs |= added
        return list(added)

    def _cell_spec(self, cell: Cell) -> CellSpec:
        """The arguments with which a job simulates this cell, and the cost of one run."""
        files = (*(file_of(plugin.cls) for plugin in cell.plugins), *self.metric_files)
        modules = (*cell.modules, *self._modules_used_by(files))
        # `package` is a digest of the fedbandits source that this cell runs. `code` adds the user's
        # plugins and metrics, and names the folder of its runs.
        package = self.of_run(modules, cell.source is not None)
        code = digest([package, self.of_plugins(files), sorted(self.plan.metrics)])
        arguments: CellArguments = {
            "cell": cell.id,
            "code": self._runs_folder_name(cell.id, code, files),
            "algorithm": cell.spec.algorithm.reference,
            "options": cell.simulate_options,
            "played": cell.played,
            "problem": cell.problem,
            "data": self._prepared(cell.source) if cell.source else None,
            "metrics": self.plan.metrics,
            "package": package,
            "modules": modules,
        }
        references = [*(plugin.reference for plugin in cell.plugins), *self.plan.metrics.values()]
        return CellSpec(
            arguments=arguments,
            seconds=cost.seconds_per_run(cell),
            bytes=cost.memory_bytes(cell, bool(self.plan.metrics)),
            plugins=references,
        )

    def _modules_used_by(self, files: tuple[str, ...]) -> list[str]:
        """The modules of fedbandits that these plugin files use, and so a cell depends on.

        Those used by `helpers` count too: the user's metrics, and the files that plugins import.
        """
        paths = {*map(os.path.abspath, files), *self.helpers} if files else set()
        return fingerprints.used_in_play(
            self.plugin_source[path] for path in paths & self.plugin_source.keys()
        )

    def _tuned_spec(self, cell: TunedCell) -> CellSpec:
        """Add the jobs that try a tuned cell's candidates, and return its arguments and cost.

        Those arguments are placeholders: its jobs read the chosen ones from the output of `Tune`.
        """
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + self.study.tune_seeds)
        specs = [self._cell_spec(candidate.reported) for candidate in cell.candidates]
        trials = []
        for candidate, spec in zip(cell.candidates, specs, strict=True):
            trial = self._trial_spec(candidate, cell.budget)
            files = self._add_jobs(trial["arguments"]["cell"], trial, seeds)
            trials.append(
                Trial(
                    values=candidate.values,
                    searched=candidate.searched,
                    files=files,
                    arguments=spec["arguments"],
                )
            )
        self.tunings[cell.id] = Tuning(
            trials=trials,
            seeds=len(seeds),
            measure=cell.criterion.measure,
            maximise=cell.criterion.maximise,
            budget=cell.budget.limit if cell.budget else None,
        )
        plugins = sorted({reference for spec in specs for reference in spec["plugins"]})
        # A folder of runs is named by a digest of its code. So the cell's folder changes whenever
        # the code of any trial does, or the code that chooses among them.
        trial_codes = [Path(trial["files"][0]).parent.name for trial in trials]
        code = digest([trial_codes, self.code["Tune"]])
        arguments = specs[0]["arguments"].copy()
        arguments["cell"] = cell.id
        arguments["code"] = self._runs_folder_name(cell.id, code, plugins)
        return CellSpec(
            arguments=arguments,
            seconds=max(spec["seconds"] for spec in specs),
            bytes=max(spec["bytes"] for spec in specs),
            plugins=plugins,
        )

    def _trial_spec(self, candidate: Candidate, budget: Budget | None) -> CellSpec:
        """The arguments and cost of the runs that try one candidate on the tuning seeds.

        Under a budget, those runs also measure their communication, and may search for the
        threshold that meets it.
        """
        if budget is None:
            return self._cell_spec(candidate.trial)
        # `searched` names the key, if any, that is adjusted to meet the budget. `trial` is the cell
        # played to tune, and `reported` the one played if this candidate is chosen.
        limit = budget.limit if candidate.searched else None
        measuring = Measuring(unit=budget.unit, limit=limit, problem=candidate.reported.problem)
        identity = digest([candidate.trial.id, measuring, self.study.tune_seeds])
        name = f"{candidate.trial.label}-budget-{identity}"
        spec = self._cell_spec(replace(candidate.trial, id=name))
        spec["arguments"]["measuring"] = measuring
        steps = TYPICAL_STEPS if candidate.searched else 1
        spec["seconds"] += steps * cost.seconds_per_run(candidate.reported)
        return spec

    def _runs_folder_name(self, cell: str, code: str, plugins: Sequence[str]) -> str:
        """The name of the folder for a cell's runs: `code`, which is the digest of its source.

        A suffix such as `-2` is added if a file that its plugins read has changed since earlier
        runs.
        """
        folder = Path(self.results, "runs", cell)
        return plugin_runs.code_of_runs(folder, code, self.plugin_source) if plugins else code

    def _prepared(self, source: Source) -> str:
        """Where this data set is stored once it has been read and prepared for play.

        The path holds digests of its content, its options and the reader's code, so a change to any
        of them has it prepared again.
        """
        stem = "ratings" if source.options.movielens else "table"
        return f"{self.results}/data/{source.name}/{source.identity}-{self.code['data']}/{stem}.npz"

    def _data_spec(self, source: Source) -> DataSpec:
        """The arguments with which a job prepares this data set, and what that costs."""
        is_remote = source.path is None and source.options.movielens is not None
        download = f"{self.results}/data/{source.name}/download-{source.origin}.zip"
        arguments: DataArguments = {
            "name": source.name,
            "source": download if is_remote else str(source.path or ""),
            "origin": source.origin if source.path else None,
            "options": source.options.model_dump(),
        }
        return DataSpec(
            arguments=arguments,
            downloads=[download] if is_remote else [],
            seconds=cost.preparing_seconds(source),
            bytes=cost.preparing_bytes(source),
        )
