"""Read a study file, and say exactly where it is wrong."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from fedbandits.errors import InputError, unknown
from fedbandits.study.keys import explain
from fedbandits.study.model import Dataset, Experiment, Study, Sweep

MAX_BYTES = 1_000_000
MAX_NODES = 1_000_000
_PASTED_SPACES = re.compile(r"(^|[:,-])[ \xa0]+|[ \xa0]+(#|\r?$)", re.MULTILINE)


class _Loader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys in silence, and reads 010 as 8 and 1:30 as 90."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)

    def construct_decimal(self, node: yaml.ScalarNode) -> int | str:
        try:
            return int(node.value)
        except ValueError:
            return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_decimal)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the study file {path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path}: a study file may have at most {MAX_BYTES:,} bytes")
    # Text pasted from a web page has no-break spaces where YAML needs plain ones.
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), _decoded(raw))
    content = parse_yaml(text, str(path))
    if not isinstance(content, dict):
        found = "empty" if content is None else "not a mapping"
        raise InputError(f"{path}: should hold keys such as name and experiments, but is {found}")
    return content


def parse_yaml(text: str, origin: str) -> Any:
    try:
        content = yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (indent with spaces, not tabs)" if "'\\t'" in str(error.problem) else ""
        cause = " ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{origin}, line {line}: not valid YAML: {cause}{hint}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}") from None
    _refuse_endless(content, origin)
    return content


def _refuse_endless(content: Any, origin: str) -> None:
    """Aliases can make a small file stand for a huge or circular value."""
    waiting = [content]
    for _ in range(MAX_NODES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)
        if len(waiting) > MAX_NODES:
            break
    raise InputError(f"{origin}: its aliases expand to more than {MAX_NODES:,} values")


def _decoded(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def validated(content: Mapping[str, Any]) -> Study:
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_describe(faults[0])) from None


def _describe(fault: Any) -> str:
    path = [part for part in fault["loc"] if part != "[key]"]
    if fault["type"] == "extra_forbidden":
        message = unknown("key", path[-1], _model_at(path[:-1]).model_fields)
        return f"{_place(path[:-1])}: {message}" if path[:-1] else message
    if isinstance(path[-1], int) and path[-2] != "sweeps":
        path.pop()
    if fault["type"] == "missing":
        return f"{_place(path)}: this key is required"
    if fault["type"] == "string_pattern_mismatch":
        return (
            f"{_place(path)}: the name {fault['input']!r} should be up to 64 letters, digits, "
            "- and _, starting with a letter or digit"
        )
    if fault["type"] in ("model_type", "dict_type"):
        return f"{_place(path)}: should hold indented keys, but is {fault['input']!r:.80}"
    return f"{_place(path)}: {explain(fault)}"


def _model_at(path: list[Any]) -> type[BaseModel]:
    if not path:
        return Study
    if path[0] == "datasets":
        return Dataset
    return Experiment if path[0] == "experiments" and len(path) == 2 else Sweep


def _place(path: list[Any]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
