"""Digests of the source that each stage depends on, so that an edit reruns just that stage."""

from collections.abc import Iterable
from importlib.metadata import version

from fedbandits.code_digests import component_files, digest_of, files_under
from fedbandits.study.sources import digest

_PLAYING = ("catalog", "recipe", "scenario", "settling", "vocabulary")
_ANALYSIS = ("analysis", "components", "declarations")
_LIBRARIES = ("numpy", "numba", "pandas", "scipy", "matplotlib")
_STAGES = {
    "data": ["data", "study/shapes.py"],
    # Components are not here: each cell adds those that it uses.
    "simulation": [
        *(
            "declarations",
            "federation",
            "interfaces.py",
            "kernels",
            "plugins",
            "problems",
            "simulation",
        ),
        *(f"study/{name}.py" for name in _PLAYING),
    ],
    "tables": [*_ANALYSIS],
    "figures": ["figures", *_ANALYSIS],
    "report": ["report", *_ANALYSIS],
}
STAGES = tuple(_STAGES)


def of_stage(stage: str) -> str:
    """Runs record their libraries' versions. What is derived is simply made again with new ones."""
    libraries = [] if stage in ("data", "simulation") else [version(name) for name in _LIBRARIES]
    return digest([digest_of(files_under(*_STAGES[stage])), libraries])


def of_run(modules: Iterable[str], on_data: bool) -> str:
    """All of the package that decides a run, given its components."""
    own = digest_of(component_files(*modules))
    return digest([of_stage("simulation"), own, on_data and of_stage("data")])
