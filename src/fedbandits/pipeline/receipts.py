"""What each table, figure and report was made from, kept beside them and not in `.snakemake/`.

A job's receipt holds a signature of its code and settings, and the digests of the files that it
read and wrote. The job runs again unless all of that is as it was.
"""

import json
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from fedbandits.code_digests import digest_of
from fedbandits.files import sha256_of, write_whole
from fedbandits.pipeline.submission import CONCLUDED, GATHERED, Submission, figure_kinds
from fedbandits.study.sources import digest


class Receipts:
    """A job is known by its first output."""

    def __init__(self, study: Submission, notebooks: Path) -> None:
        self.folder, code = Path(study.results, ".receipts"), study.code
        self.signatures = {
            study.tables(GATHERED)[0]: digest([code["tables"], study.outline, sorted(study.jobs)]),
            study.tables(CONCLUDED)[0]: digest(
                [
                    code["tables"],
                    [study.frozen.get(os.path.abspath(each), each) for each in study.claims],
                ]
            ),
            f"{study.results}/REPORT.md": digest([code["report"], study.others]),
            f"{study.results}/published.json": digest(study.publish),
        }
        for name, kind in figure_kinds(study.outline).items():
            signature = code["figures"] + digest_of([notebooks / f"{kind}.ipynb"])
            self.signatures[f"{study.results}/figures/{name}.png"] = signature
        for name, choices in study.paper_figures.items():
            for path in study.paper_files(name):
                self.signatures[path] = digest([code["figures"], choices, list(choices["methods"])])

    def write(self, output: str, files: Iterable[str]) -> None:
        digests = {str(path): _digest(str(path)) for path in files}
        receipt = {"signature": self.signatures[output], "files": digests}
        write_whole(self._path(output), json.dumps(receipt, indent=1))

    def was_made(self, output: str) -> bool:
        return self._path(output).exists()

    def stale(self) -> list[str]:
        current = cache(_digest)
        stale = []
        for output, signature in self.signatures.items():
            try:
                receipt = json.loads(self._path(output).read_bytes())
                holds = receipt["signature"] == signature
                holds &= all(current(path) == was for path, was in receipt["files"].items())
            except (OSError, ValueError, KeyError):
                holds = False
            stale += [] if holds else [output]
        return stale

    def _path(self, output: str) -> Path:
        return self.folder / f"{Path(output).parent.name}-{Path(output).name}.json"


def _digest(path: str) -> str | None:
    return sha256_of([Path(path)]) if Path(path).is_file() else None
