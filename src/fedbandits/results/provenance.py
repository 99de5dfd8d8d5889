"""What a study's runs came from, and whether they may be averaged together."""

from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from fedbandits.errors import InputError
from fedbandits.plugins.contents import changed
from fedbandits.simulation.store import SIMULATING_LIBRARIES, Header


class Provenance:
    def __init__(self) -> None:
        self.cpu_seconds: dict[str, float] = defaultdict(float)
        self.libraries: dict[str, set[str]] = defaultdict(set)
        self.inputs: set[tuple[str, str | None]] = set()
        self.data: dict[str, dict[str, str]] = defaultdict(dict)  # by data set and digest, a cell

    def add(self, header: Header) -> None:
        self.cpu_seconds[header.processor] += header.cpu_seconds
        self.inputs.update(header.inputs.items())
        for name, found in header.libraries.items():
            self.libraries[name].add(found)
        if header.data_digest:
            self.data[header.problem["data"]][header.data_digest] = header.cell

    def check(self, frozen: Mapping[str, str]) -> list[str]:
        """Raises if the runs are not of one study, and returns warnings."""
        for name, cells in self.data.items():
            if len(cells) > 1:
                raise InputError(
                    f"the cells {' and '.join(cells.values())} played different downloads of "
                    f"{name}; delete this study's runs/ folder, and run the same command again"
                )
        warnings = []
        for path in sorted({path for path, was in self.inputs if changed({path: was}, frozen)}):
            if path.endswith(".py"):
                raise InputError(
                    f"{path} was edited while the study ran; run the same command again"
                )
            warnings.append(
                f"Warning: {path}, which a plugin read, has changed since. Run it again."
            )
        for name, found in self.libraries.items():
            if len(found | ({version(name)} if name in SIMULATING_LIBRARIES else set())) > 1:
                warnings.append(
                    f"Warning: stored runs were simulated with {name} "
                    f"{' and '.join(sorted(found))}, and this is {version(name)}. Delete the "
                    "study's runs/ folder to have one version."
                )
        return warnings

    def record(self) -> dict[str, Any]:
        libraries = {name: sorted(found) for name, found in self.libraries.items()}
        return {"cpu_seconds": self.cpu_seconds, "libraries": libraries}
