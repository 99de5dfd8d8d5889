"""What a finished study read: its plugins, the files that they read, and its data."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from fedbandits import plugins
from fedbandits.data.origin import files_of, origin_of
from fedbandits.errors import InputError
from fedbandits.pipeline.cache import fingerprints, receipts
from fedbandits.pipeline.frozen_plan import FrozenPlan
from fedbandits.plugins import tracking
from fedbandits.plugins.contents import changed
from fedbandits.simulation.store import load_header

RUN_AGAIN = "run the study again, and then archive it"


class Inputs(NamedTuple):
    """Paths are absolute."""

    code: dict[Path, bytes]  # the plugins, and every file that they read
    data: dict[str, list[Path]]  # each data set's files, if they are local
    installed: list[Path]  # the files of plugins that are installed packages
    libraries: dict[str, str]  # the versions that simulated, and those that plugins imported


def inputs_of(study: FrozenPlan) -> Inputs:
    """Everything that the study read. It is refused if any of that has changed since."""
    for name, cell in study.cells.items():
        arguments = cell["arguments"]
        # A cell's `package` is the digest of the fedbandits source that simulated it.
        package = fingerprints.of_run(arguments["modules"], arguments["data"] is not None)
        if package != arguments["package"]:
            raise InputError(f"fedbandits has changed since {name} was simulated; {RUN_AGAIN}")

    code = {Path(path): text.encode("latin-1") for path, text in study.plugin_source.items()}
    read: set[str] = set()
    for path, has_changed in receipts.read_by_claims(study).items():
        if has_changed and os.path.abspath(path) not in study.plugin_source:
            raise InputError(f"{path}, which a claim read, has changed since; {RUN_AGAIN}")
        read.add(path)
    libraries: dict[str, str] = {}
    # The header of each file of runs lists the files and libraries that those runs used.
    for batch in study.jobs:
        header = load_header(batch)
        for path in changed(header.inputs, study.plugin_source):
            raise InputError(f"{path}, which a plugin read, has changed since; {RUN_AGAIN}")
        read |= header.inputs.keys()
        for library, version in header.libraries.items():
            if libraries.setdefault(library, version) != version:
                raise InputError(
                    f"the runs were simulated with two versions of {library}; delete "
                    f"{study.results}/runs, {RUN_AGAIN}"
                )
    files = [file for path in sorted(read) for file in _files_at(Path(os.path.abspath(path)))]
    # Files of installed packages are only listed. The user's others are packed with the plugins.
    installed = [path for path in files if not tracking.is_users(str(path))]
    code |= {file: file.read_bytes() for file in {*files} - {*code, *installed}}
    data = {name: _data_files(name, study) for name in study.data}
    return Inputs(code, data, installed, libraries)


def _files_at(path: Path) -> list[Path]:
    """The file itself, all the files in a folder, or none where a plugin found nothing."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]


def _data_files(name: str, study: FrozenPlan) -> list[Path]:
    """The local files of the study's data set `name`.

    It is refused if they have changed since the run.
    """
    arguments = study.data[name]["arguments"]
    if arguments["origin"] is None:  # it is downloaded, or comes with scikit-learn
        return []
    source = Path(os.path.abspath(arguments["source"]))
    files = files_of(source, bool(arguments["options"]["movielens"])) if source.exists() else []
    if not files or origin_of(files) != arguments["origin"]:
        raise InputError(f"{source} is no longer the data that the study played; {RUN_AGAIN}")
    return files


def with_relative_paths(value: Any, known: set[Path]) -> Any:
    """A copy of a study file's content, with each absolute path to a `known` file made relative.

    That lets an archived study run elsewhere. A plugin's `file.py:Class` keeps its class.
    """
    if isinstance(value, dict):
        return {key: with_relative_paths(each, known) for key, each in value.items()}
    if isinstance(value, list):
        return [with_relative_paths(each, known) for each in value]
    if not isinstance(value, str):
        return value
    path, name = plugins.split_file(value) or (value, None)
    path = os.path.expanduser(path)
    if not (os.path.isabs(path) and Path(os.path.abspath(path)) in known):
        return value
    return os.path.relpath(path) + (f":{name}" if name else "")
