"""Stored runs: one Parquet file for a cell's batch of seeds, with a row for each run.

The file's metadata, under the key `fedbandits`, is the JSON of a `Header`. Every later release
must open every earlier format, so a change here needs a new `FORMAT` and a migration.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fedbandits.declarations.key import Size
from fedbandits.errors import InputError
from fedbandits.files import atomic_path
from fedbandits.interfaces import SCALAR_BITS
from fedbandits.simulation.arguments import BudgetUse
from fedbandits.simulation.run import Run

FORMAT = 4
_KEY = b"fedbandits"
CURVES = {
    "pull": np.int64,
    "regret": np.float64,
    "reward": np.float64,
    "messages": np.int64,
    "scalars": np.int64,
    "bits": np.int64,
}
SIMULATING_LIBRARIES = ("numpy", "numba")


@dataclass(frozen=True)
class Header:
    """What all the runs in one file have in common."""

    format: int
    version: str  # of the package
    cell: str
    code: str  # a digest of the source that simulated it
    algorithm: str
    rule: str | None
    protocol: str | None
    problem: dict[str, Any]  # every value used
    options: dict[str, Any]  # every value that the algorithm used, other than `legacy`
    defaults: dict[str, Any]  # what each option would have been, had it been left out
    description: str  # of the data, if any
    processor: str
    cpu_seconds: float
    # Since format 2. A run of format 1 opens with these defaults.
    legacy: dict[str, Any] = field(default_factory=dict)  # the keys left at their legacy values
    own: list[str] = field(default_factory=list)  # which values are plugins' parameters
    told: dict[str, Any] = field(default_factory=dict)  # the fields of `Size` after `noise`
    bounds_claimed: bool = True
    is_too_small: bool = False  # a log with too few rewards to tell algorithms apart
    tuned: list[str] = field(default_factory=list)  # the keys whose values tuning chose
    metrics: list[str] = field(default_factory=list)  # further columns of the runs
    package: str = ""  # a digest of the package's source, with these components
    modules: list[str] = field(default_factory=list)
    # The digest of each file that plugins read, by its path.
    inputs: dict[str, str | None] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)  # versions
    data_digest: str = ""
    # Since format 3, which also gives each run on a log its sums by fold.
    is_biased: bool = False  # a log that contradicts its propensities
    # Since format 4, which gives the sums by fold on any data.
    conditions: list[str] = field(default_factory=list)  # the options that are part of the problem
    budget: BudgetUse | None = None

    @property
    def size(self) -> Size:
        """What the algorithm knew of the problem in advance, rebuilt from the stored values.

        The first five fields of `Size` (horizon, clients, dim, arms and noise) are stored in
        `problem`, and the optional ones, such as the rewards' unit, in `told`.
        """
        return Size(*(self.problem[name] for name in Size._fields[:5]))._replace(**self.told)


@dataclass(frozen=True)
class StoredRuns:
    """The content of one file, or of several that hold runs of one cell."""

    header: Header
    runs: list[dict[str, Any]]  # seed, layer_pulls, random_regret, random_reward and any audit
    curves: dict[str, Any]  # for each of CURVES, an array (runs, checkpoints)


def save_runs(
    path: Path, header: Header, runs: Mapping[int, Run], metrics: Mapping[int, Any]
) -> None:
    """Write the runs, whole or not at all. `runs` and `metrics` are by seed."""
    table = pa.Table.from_pylist(
        [
            {
                "seed": seed,
                "layer_pulls": run.layer_pulls,
                "random_regret": run.random_regret,
                "random_reward": run.random_reward,
                **(run.audit._asdict() if run.audit else {}),
                **({} if run.largest_weight is None else {"largest_weight": run.largest_weight}),
                **{f"fold_{k}": sums.tolist() for k, sums in (run.fold_sums or {}).items()},
                **metrics[seed],
            }
            for seed, run in runs.items()
        ]
    )
    for name, kind in CURVES.items():
        values = np.array([run.checkpoints[name] for run in runs.values()], kind)
        column = pa.FixedSizeListArray.from_arrays(values.reshape(-1), values.shape[1])
        table = table.append_column(name, column)
    table = table.replace_schema_metadata({_KEY: json.dumps(asdict(header))})
    with atomic_path(path) as partial:
        pq.write_table(
            table, partial, compression="zstd", use_dictionary=False, write_page_checksum=True
        )


def load_runs(path: str | Path) -> StoredRuns:
    """Open a stored batch of runs, in the format of any release.

    Parameters
    ----------
    path : str or Path
        A file `results/<study>/runs/<cell>/<code>/seeds-<first>-<last>.parquet`.

    Returns
    -------
    StoredRuns
        `header` describes the cell, `runs` has a dict for each seed, and `curves` has an array
        of shape (seeds, checkpoints) for each cumulative measure.

    Examples
    --------
    >>> from fedbandits.simulation.store import load_runs
    >>> stored = load_runs("tests/fixtures/format-1/seeds-0-1.parquet")
    >>> stored.curves["regret"].shape
    (2, 200)
    """
    with _opened(path) as (header, parquet):
        table = parquet.read(use_threads=False)
        # Format 1 stored no bits, so there they are worked out from the scalars.
        stored = [name for name in CURVES if name != "bits" or header.format > 1]
        curves = {
            name: table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
            for name in stored
        }
        curves.setdefault("bits", SCALAR_BITS * curves["scalars"])
        return StoredRuns(header, table.drop_columns(stored).to_pylist(), curves)


def load_header(path: str | Path) -> Header:
    """A stored batch's header, without reading its runs."""
    with _opened(path) as (header, _):
        return header


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[Header, Any]]:
    """Yield the header and the Parquet file. Any sign of damage becomes an `InputError`."""
    try:
        with open(path, "rb") as file:
            parquet = pq.ParquetFile(pa.BufferReader(file.read()), page_checksum_verification=True)
        fields = json.loads(parquet.schema_arrow.metadata[_KEY])
        if fields["format"] > FORMAT:
            raise NewerFormatError(
                f"{path} has format {fields['format']}, from fedbandits {fields['version']}; "
                f"this release reads up to format {FORMAT}, so upgrade it"
            )
        yield Header(**fields), parquet
    except NewerFormatError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is cut short, damaged, or no stored run of fedbandits") from error


class NewerFormatError(InputError):
    """The file is sound, but a later release wrote it."""
