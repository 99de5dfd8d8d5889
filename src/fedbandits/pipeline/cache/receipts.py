"""What each table, figure and report was made from, kept beside them and not in `.snakemake/`.

A job's receipt holds a signature of its code and settings, and the digests of the files that it
read and wrote. The job runs again unless all of that is as it was.
"""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fedbandits.files import digest, sha256_of, write_whole
from fedbandits.pipeline.cache import fingerprints
from fedbandits.pipeline.frozen_plan import CONCLUDED, GATHERED, FrozenPlan, figure_kinds
from fedbandits.plugins.contents import digest_of_file


class Receipts:
    """The receipts of a study's jobs, each named after its job's first output."""

    def __init__(self, study: FrozenPlan, notebooks: Path) -> None:
        """Compute a signature for each job that makes tables, a figure or a report.

        A signature is a digest of the job's code and settings, keyed by its first output. It is
        stored in the job's receipt, and the job runs again when the two differ.
        """
        self.folder = Path(study.results, ".receipts")
        code = study.code
        claims = [study.plugin_source.get(os.path.abspath(path), path) for path in study.claims]
        self.signatures = {
            study.tables(GATHERED)[0]: _signature_of_tables(vars(study)),
            study.tables(CONCLUDED)[0]: digest([code["Conclude"], claims]),
            f"{study.results}/REPORT.md": digest([code["Report"], study.others]),
            f"{study.results}/published.json": digest([code["Publish"], study.publish]),
        }
        of_notebook = cache(fingerprints.of_notebook)
        for name, kind in figure_kinds(study.outline).items():
            signature = of_notebook(notebooks / f"{kind}.ipynb")
            self.signatures[f"{study.results}/figures/{name}.png"] = signature
        for name, choices in study.paper_figures.items():
            # A digest sorts keys, so the methods are listed again to make their order count.
            signature = digest([code["DrawForPaper"], choices, list(choices["methods"])])
            self.signatures |= dict.fromkeys(study.paper_files(name), signature)

    def write(self, output: str, files: Iterable[str]) -> None:
        """Record what a job's outputs were made from, to tell later whether they are stale.

        `output` is the job's first output, and `files` are all that it read and wrote.
        """
        digests = {str(path): _digest(str(path)) for path in files}
        receipt = {"signature": self.signatures[output], "files": digests}
        write_whole(self._path(output), json.dumps(receipt, indent=1))

    def unchanged_outputs(self) -> list[str]:
        """The outputs whose content still has the digest that their job's receipt recorded.

        They are known to be the workflow's, so a folder that has no manifest starts one with them.
        """
        outputs = []
        for receipt in self.folder.glob("*.json"):
            with suppress(OSError, ValueError, KeyError):
                for path, recorded in json.loads(receipt.read_bytes())["files"].items():
                    # A receipt lists inputs too. Its name starts with its outputs' folder.
                    is_output = receipt.name.startswith(f"{Path(path).parent.name}-")
                    if is_output and _digest(path) == recorded:
                        outputs.append(path)
        return outputs

    def stale(self) -> list[str]:
        """The first output of each job that has no receipt, or whose code or files have changed."""
        digest_of = cache(_digest)
        stale = []
        for output, signature in self.signatures.items():
            try:
                receipt = json.loads(self._path(output).read_bytes())
                files = receipt["files"].items()
                is_current = receipt["signature"] == signature
                is_current &= all(digest_of(path) == recorded for path, recorded in files)
            except (OSError, ValueError, KeyError):
                is_current = False
            if not is_current:
                stale.append(output)
        return stale

    def _path(self, output: str) -> Path:
        """Where the receipt of the job with this first output is stored."""
        return self.folder / f"{Path(output).parent.name}-{Path(output).name}.json"


def are_tables_behind(results: Path) -> bool:
    """Whether a study has started in this folder since its tables were made, and not finished.

    A published copy, and a folder of an earlier release, cannot tell, and count as up to date.
    """
    try:
        plan = json.loads(Path(results, "plan.json").read_bytes())
        receipt = json.loads(Path(results, ".receipts", f"tables-{GATHERED[0]}.json").read_bytes())
        return bool(receipt["signature"] != _signature_of_tables(plan))
    except (OSError, ValueError, KeyError):
        return False


def read_by_claims(study: FrozenPlan) -> dict[str, bool]:
    """The user's files that the study's claims read, each with whether it has changed since."""
    receipt = Path(study.results, ".receipts", f"tables-{CONCLUDED[0]}.json")
    files = json.loads(receipt.read_bytes())["files"] if receipt.exists() else {}
    return {
        path: _digest(path) != recorded
        for path, recorded in files.items()
        if not path.startswith(f"{study.results}/tables/")
    }


def _signature_of_tables(plan: Mapping[str, Any]) -> str:
    """The signature of the job that gathers the tables, from the fields of a `FrozenPlan`."""
    return digest([plan["code"]["Gather"], plan["outline"], sorted(plan["jobs"])])


def _digest(path: str) -> str | None:
    """A file's SHA-256, a digest of a folder's files, or None if there is nothing at the path."""
    return sha256_of([Path(path)]) if Path(path).is_file() else digest_of_file(path)
