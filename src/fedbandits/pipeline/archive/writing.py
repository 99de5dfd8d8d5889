"""Put a study's inputs, its results and the package into one zip file, with a README."""

import contextlib
import hashlib
import json
import os
import platform
import shlex
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from packaging.utils import canonicalize_name

from fedbandits.errors import InputError
from fedbandits.files import sha256_of
from fedbandits.pipeline.archive import package
from fedbandits.pipeline.archive.inputs import RUN_AGAIN, Inputs, inputs_of, with_relative_paths
from fedbandits.pipeline.cache.manifest import Manifest
from fedbandits.pipeline.cache.receipts import are_tables_behind
from fedbandits.pipeline.frozen_plan import FrozenPlan, figure_kinds
from fedbandits.report.markdown import escaped

_STUDY_FILE = "archived-study.yaml"
# What the workflow keeps only to avoid work, or to find faults.
_WORKING_FILES = ("runs", "tuning", "data", "logs", "notebooks", "plan.json", "config.json")


def archive(results: Path, with_data: bool, output: Path) -> tuple[bytes, list[str]]:
    """The zip of the study in the folder `results`, and a line for each thing that it leaves out.

    It is refused if `output`, where the caller will write it, is a file that the study reads.
    """
    results = Path(os.path.abspath(results))
    output = Path(os.path.abspath(output))
    if results.parent.name != "results" or not (results / "plan.json").is_file():
        raise InputError(
            f"{results} is no study's folder in results/; give the one that `reproduce` wrote, "
            "where it wrote it"
        )
    with contextlib.chdir(results.parents[1]):
        study = _finished_study(results.name)
        inputs = inputs_of(study)
        if output in {*inputs.code, *(path for files in inputs.data.values() for path in files)}:
            raise InputError(f"--output: the study reads {output}; give another name")
        files, left_out = _contents(study, inputs, with_data)
    sums = [f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files)]
    return package.zipped(files | {"SHA256SUMS": "".join(sums).encode()}), left_out


def _finished_study(name: str) -> FrozenPlan:
    """The study's saved plan. It is refused unless the tables are that plan's, and unedited."""
    try:
        study = FrozenPlan.saved(name)
    except (TypeError, KeyError, ValueError):
        raise InputError(f"results/{name}/plan.json is of another release; {RUN_AGAIN}") from None
    if study.name != name:
        raise InputError(
            f"results/{name} was made as results/{study.name}; archive it under that name"
        )
    manifest = Manifest(study.results)
    for table in study.tables():
        if not manifest.made(Path(table)):
            raise InputError(f"{table} is missing, or has been edited; {RUN_AGAIN}")
    if are_tables_behind(Path(study.results)):
        raise InputError(f"the last run of {name} did not finish; {RUN_AGAIN}")
    return study


def _contents(
    study: FrozenPlan, inputs: Inputs, with_data: bool
) -> tuple[dict[str, bytes], list[str]]:
    """The archive's files by name, and a line for each thing that is left out.

    The study's files keep their places relative to each other and to the current folder.
    """
    data = [path for paths in inputs.data.values() for path in paths]
    root = Path(os.path.commonpath([Path.cwd(), *inputs.code, *data]))

    def place_of(path: Path) -> str:
        """Where this file goes inside the archive."""
        return str("study" / path.relative_to(root))

    files = {place_of(path): content for path, content in inputs.code.items()}
    files[place_of(Path.cwd() / _STUDY_FILE)] = _study_file(study, {*inputs.code, *data})
    absent_data = {}
    for path in data:
        if with_data:
            files[place_of(path)] = path.read_bytes()
        else:
            absent_data[place_of(path)] = sha256_of([path])
    results, left_out = _results(study)
    files |= results
    left_out += [f"{path}: data, which goes in only with --with-data" for path in absent_data]
    left_out += [
        f"the edits to {place_of(path)} since the study ran: it is packed as it was then"
        for path, content in inputs.code.items()
        if not path.is_file() or path.read_bytes() != content
    ]
    left_out += [f"{path.name}: part of an installed plugin" for path in inputs.installed]

    files[package.WHEEL] = package.wheel(set(figure_kinds(study.outline).values()))
    files["requirements.txt"] = _requirements(inputs.libraries)
    work = Path(place_of(Path.cwd()))
    files["README.md"] = _readme(
        title=study.outline["title"],
        name=study.name,
        python=inputs.libraries["Python"],
        system=f"{platform.system()} on {platform.machine()}",
        commits=json.loads(files["results/compute.json"]).get("commits", {}),
        wheel=package.WHEEL,
        study_file=_STUDY_FILE,
        work=str(work),
        top=os.path.relpath(".", work),
        search_path=os.pathsep.join(_search_path(inputs)),
        absent_data=absent_data,
        left_out=left_out,
    )
    return files, left_out


def _study_file(study: FrozenPlan, known: set[Path]) -> bytes:
    """The study file to put in an archive: as it ran, with relative paths, and never publishing.

    `known` are the plugin and data files that the study read. It is JSON, which is YAML too.
    """
    folders = {Path(os.path.abspath(spec["arguments"]["source"])) for spec in study.data.values()}
    content = with_relative_paths(study.content, known | folders)
    content["folder"] = os.path.relpath(study.content["folder"])
    if not any(path.is_relative_to(os.path.abspath(content["folder"])) for path in known):
        del content["folder"]  # nothing was read from beside the study file
    content["publish"] = False
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def _results(study: FrozenPlan) -> tuple[dict[str, bytes], list[str]]:
    """The tables, figures and reports to archive, by name, and lines on what is left out."""
    folder = Path(study.results)
    manifest = Manifest(folder)
    outputs = {Path(path) for path in study.derived()} - {folder / "published.json"}
    files = {}
    left_out = [f"{', '.join(_WORKING_FILES)} in {folder}: the workflow makes them again"]
    for path in sorted(folder.rglob("*")):
        top = path.relative_to(folder).parts[0]
        if not path.is_file() or top in (*_WORKING_FILES, "published.json") or top[0] == ".":
            continue
        if path in outputs and manifest.made(path):
            files[str("results" / path.relative_to(folder))] = path.read_bytes()
        else:
            left_out.append(f"{path}: the study did not make it as it is")
    if "results/compute.json" not in files:
        raise InputError(f"{folder}/compute.json is missing, or has been edited; {RUN_AGAIN}")
    return files, left_out


def _requirements(simulated_with: dict[str, str]) -> bytes:
    """The archive's requirements.txt, which pins every dependency at its installed version.

    It is refused if those differ from `simulated_with`, the versions that made the runs.
    """
    libraries = {name: version for name, version in simulated_with.items() if name != "Python"}
    versions = package.installed_versions(libraries)
    for name, version in libraries.items():
        if (installed := versions[canonicalize_name(name)]) != version:
            raise InputError(
                f"the runs were simulated with {name} {version}, and this is {installed}; delete "
                f"the study's runs/ folder, {RUN_AGAIN}"
            )
    return "".join(f"{name}=={version}\n" for name, version in versions.items()).encode()


def _search_path(inputs: Inputs) -> list[str]:
    """The entries of PYTHONPATH through which the study may have found a module of the user's."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [
        os.path.relpath(entry)
        for entry in entries
        if any(path.is_relative_to(os.path.abspath(entry)) for path in inputs.code)
    ]


def _readme(**values: Any) -> bytes:
    """The archive's README, from its template filled with these values."""
    loader = PackageLoader("fedbandits.pipeline.archive")
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
    templates.filters |= {"text": escaped, "quoted": shlex.quote}
    return (templates.get_template("README.md.jinja").render(**values) + "\n").encode()
