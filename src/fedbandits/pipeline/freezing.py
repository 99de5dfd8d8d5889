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
    if plan.study.figures:
        from fedbandits.figures.checking import check_figures  # it loads Matplotlib

        check_figures(plan)
    return _Freezer(plan).frozen_plan()


class _Freezer:
    """Writes down all that the jobs need, so that none of them reads the study or its plugins."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.study = plan.study
        self.results = f"results/{plan.study.name}"
        self.of_run = cache(fingerprints.of_run)
        self.of_plugins = cache(plugin_runs.of_plugins)
        self.metric_files = [file_of(find_function(each)) for each in plan.metrics.values()]
        files = {file_of(part.cls) for cell in plan.played for part in cell.plugins}
        self.plugin_source = plugin_runs.frozen_sources([*files, *self.metric_files, *plan.claims])
        self.helpers = self.plugin_source.keys() - {*map(os.path.abspath, [*files, *plan.claims])}
        used = fingerprints.used_by(each.encode("latin-1") for each in self.plugin_source.values())
        self.code = {
            "data": fingerprints.of_data(),
            "Tune": fingerprints.of_step("Tune"),
            "Conclude": fingerprints.of_analysis("Conclude", used),
            **{step: fingerprints.of_analysis(step) for step in _ANALYSING},
        }
        self.cells: dict[str, CellSpec] = {}
        self.jobs: dict[str, Job] = {}
        self.tunings: dict[str, Tuning] = {}

    def frozen_plan(self) -> FrozenPlan:
        plan = self.plan
        study = self.study
        for name, cell in plan.cells.items():
            seeds = range(study.first_seed, study.first_seed + plan.seeds[name])
            spec = self._tuned(cell) if isinstance(cell, TunedCell) else self._cell_spec(cell)
            self._add(name, spec, seeds)
        sources = {cell.source.name: cell.source for cell in plan.played if cell.source}
        own = {name for cell in plan.played for part in cell.plugins for name in part.parameters}
        is_bits_taken = own & {"bits", "bits_mean", "bits_low", "bits_high"}
        return FrozenPlan(
            content=plan.content,
            origin=plan.origin,
            publish=study.publish,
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

    def _add(self, name: str, spec: CellSpec, seeds: range) -> list[str]:
        """Add a cell's jobs, and return their files, whose folder is named after the code."""
        self.cells[name] = spec
        folder = f"{self.results}/runs/{name}/{spec['arguments']['code']}"
        jobs = math.ceil(len(seeds) * spec["seconds"] / self.study.job_seconds)
        size = self.study.batch_size or math.ceil(len(seeds) / jobs)
        if "measuring" in spec["arguments"]:  # each step of a search needs the mean of all seeds
            size = len(seeds)
        batches = cover(seeds, size, stored_batches(Path(folder)))
        added = {f"{folder}/{batch_name(each)}": Job(name, each[0], each[-1]) for each in batches}
        self.jobs |= added
        return list(added)

    def _cell_spec(self, cell: Cell) -> CellSpec:
        files = (*(file_of(part.cls) for part in cell.plugins), *self.metric_files)
        modules = (*cell.modules, *self._modules_used_by(files))
        package = self.of_run(modules, cell.source is not None)
        code = digest([package, self.of_plugins(files), sorted(self.plan.metrics)])
        arguments: CellArguments = {
            "cell": cell.id,
            "code": self._unless_stale(cell.id, code, files),
            "algorithm": cell.spec.algorithm.reference,
            "options": cell.options | {k: v.reference for k, v in cell.spec.replaced.items()},
            "played": cell.played,
            "problem": cell.problem,
            "data": self._prepared(cell.source) if cell.source else None,
            "metrics": self.plan.metrics,
            "package": package,
            "modules": modules,
        }
        references = [*(part.reference for part in cell.plugins), *self.plan.metrics.values()]
        return CellSpec(
            arguments=arguments,
            seconds=cost.seconds_per_run(cell),
            bytes=cost.memory_bytes(cell, bool(self.plan.metrics)),
            plugins=references,
        )

    def _modules_used_by(self, files: tuple[str, ...]) -> list[str]:
        """What these plugins use of the package, themselves or through the study's helpers."""
        paths = {*map(os.path.abspath, files), *self.helpers} if files else set()
        return fingerprints.used_in_play(
            self.plugin_source[path] for path in paths & self.plugin_source.keys()
        )

    def _tuned(self, cell: TunedCell) -> CellSpec:
        """A tuned cell's path depends on its trials. Its jobs read the choice from a file."""
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + self.study.tune_seeds)
        specs = [self._cell_spec(each.reported) for each in cell.candidates]
        trials = []
        for candidate, spec in zip(cell.candidates, specs, strict=True):
            trial = self._trial_spec(candidate, cell.budget)
            files = self._add(trial["arguments"]["cell"], trial, seeds)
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
        tried = [Path(trial["files"][0]).parent.name for trial in trials]
        code = digest([tried, self.code["Tune"]])
        arguments = specs[0]["arguments"].copy()
        arguments["cell"] = cell.id
        arguments["code"] = self._unless_stale(cell.id, code, plugins)
        return CellSpec(
            arguments=arguments,
            seconds=max(spec["seconds"] for spec in specs),
            bytes=max(spec["bytes"] for spec in specs),
            plugins=plugins,
        )

    def _trial_spec(self, candidate: Candidate, budget: Budget | None) -> CellSpec:
        """Under a budget, a trial first measures its use, and searches if it has a key to move."""
        if budget is None:
            return self._cell_spec(candidate.trial)
        limit = budget.limit if candidate.searched else None
        measuring = Measuring(unit=budget.unit, limit=limit, problem=candidate.reported.problem)
        identity = digest([candidate.trial.id, measuring, self.study.tune_seeds])
        name = f"{candidate.trial.label}-budget-{identity}"
        spec = self._cell_spec(replace(candidate.trial, id=name))
        spec["arguments"]["measuring"] = measuring
        steps = TYPICAL_STEPS if candidate.searched else 1
        spec["seconds"] += steps * cost.seconds_per_run(candidate.reported)
        return spec

    def _unless_stale(self, cell: str, code: str, plugins: Sequence[str]) -> str:
        folder = Path(self.results, "runs", cell)
        return plugin_runs.code_of_runs(folder, code, self.plugin_source) if plugins else code

    def _prepared(self, source: Source) -> str:
        """The prepared file's path, which names the content, the options and the reader's code."""
        part = "ratings" if source.options.movielens else "table"
        return f"{self.results}/data/{source.name}/{source.identity}-{self.code['data']}/{part}.npz"

    def _data_spec(self, source: Source) -> DataSpec:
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
