"""Digests of the source that each stage depends on, so that an edit reruns just that stage."""

from collections.abc import Iterable
from pathlib import Path

from fedbandits.code_digests import component_files, digest_of, files_under
from fedbandits.study.sources import digest

_PLAYING = ("catalog", "recipe", "scenario", "settling", "vocabulary")
_ANALYSIS = ("analysis", "components", "declarations")
_STAGES = {
    "data": ["data"],
    # Components are not here: each cell adds those that it uses.
    "simulation": [
        *("declarations", "interfaces.py", "kernels", "problems", "simulation"),
        *(f"study/{name}.py" for name in _PLAYING),
    ],
    "tables": [*_ANALYSIS],
    "figures": ["figures", *_ANALYSIS],
    "report": ["report", *_ANALYSIS],
}
STAGES = tuple(_STAGES)


def of_stage(stage: str) -> str:
    return digest_of(files_under(*_STAGES[stage]))


def of_run(modules: Iterable[str], plugin_files: Iterable[str], on_data: bool) -> str:
    """Everything that decides a run, other than its cell and seed."""
    own = digest_of([*component_files(*modules), *map(Path, plugin_files)])
    return digest([of_stage("simulation"), own, on_data and of_stage("data")])
