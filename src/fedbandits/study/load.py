"""Read a study file, and say exactly where it is wrong."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.resolver import VersionedResolver

from fedbandits.data.decoding import decoded
from fedbandits.errors import InputError, unknown
from fedbandits.registry.keys import explain
from fedbandits.study.dataset import Dataset
from fedbandits.study.schema import Experiment, PaperFigure, Study, Sweep

MAX_BYTES = 1_000_000
MAX_NODES = 1_000_000
_PASTED_SPACES = re.compile(r"(^|[:,-])[ \xa0]+|[ \xa0]+(#|\r?$)", re.MULTILINE)
_TRUTH = re.compile(r"yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF")
_PLAIN_NUMBER = re.compile(
    r"[-+]?(0(_?[0-7])*|[1-9](_?\d)*|\.(?i:inf|nan))|([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?"
)
_TEXT_KEYS = ("name", "title", "description", "data_path", "folder")
_TAG = "tag:yaml.org,2002:"


class _ScalarResolver(VersionedResolver):
    """Decides the type of an unquoted value.

    `yes` is true. A date or `1e3` may be a title, so it stays text until the schema reads it.
    """

    processing_version = (1, 2)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        """Choose the YAML type of a value, with two changes for unquoted ones (`implicit[0]`).

        `yes`, `no`, `on` and `off` are booleans. What only starts like a number, such as a date or
        `1e3`, stays text.
        """
        if kind is ScalarNode and implicit[0]:
            if _TRUTH.fullmatch(value):
                value = "true"  # only picks the boolean tag; the node keeps its own text
            elif re.match(r"[-+.\d]", value) and not _PLAIN_NUMBER.fullmatch(value):
                return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


def read_yaml(path: Path) -> dict[str, Any]:
    """The keys of a study file, unchecked."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the study file {path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path}: a study file may have at most {MAX_BYTES:,} bytes")
    # Text pasted from a web page has no-break spaces where YAML needs plain ones.
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), decoded(raw)[0])
    content = parse_yaml(text, str(path))
    if not isinstance(content, dict):
        found = "empty" if content is None else "not a mapping"
        raise InputError(f"{path}: should hold keys such as name and experiments, but is {found}")
    return content


def parse_yaml(text: str, origin: str) -> Any:
    """Parse YAML text. An error names `origin`, and the line."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Resolver = _ScalarResolver
    try:
        if (root := yaml.compose(_spaced(text))) is None:
            return None
        for mapping in _mappings(root, origin):
            _normalise_keys(mapping)
        return yaml.constructor.construct_document(root)
    except InputError:
        raise
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (indent with spaces, not tabs)" if "'\\t'" in str(error.problem) else ""
        cause = " ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{origin}, line {line}: not valid YAML: {cause}{hint}") from None
    except (YAMLError, ValueError, RecursionError, AssertionError) as error:
        raise InputError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}") from None


def _spaced(text: str) -> str:
    """Put a space after each colon that ends a key, as ruamel misreads `{dim:[1, 2]}`."""
    words = [token for token in YAML(typ="safe", pure=True).scan(text) if token.id == "<scalar>"]
    # Find unquoted words that end in a colon just before a bracket, a brace or a comma. Going from
    # the last keeps the earlier positions valid.
    for end in reversed([word.end_mark.index for word in words if word.plain]):
        if re.fullmatch(r":[][{},]", text[end - 1 : end + 1]):
            text = f"{text[:end]} {text[end:]}"
    return text


def _mappings(root: Any, origin: str) -> list[MappingNode]:
    """Every mapping in the document, once. Refuses aliases that expand too far, or for ever."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, MappingNode):
            nodes.extend(value for _, value in node.value)
        elif isinstance(node, SequenceNode):
            nodes.extend(node.value)
        if len(nodes) > MAX_NODES:
            raise InputError(f"{origin}: its aliases expand to more than {MAX_NODES:,} values")
    return [node for node in dict.fromkeys(nodes) if isinstance(node, MappingNode)]


def _normalise_keys(mapping: MappingNode) -> None:
    """Keep keys as text, refuse repeated ones, and join all the `<<` merges into one.

    Beside `<<`, ruamel would allow a repeated key, and it refuses a second `<<`.
    """
    entries = {}
    bases: list[MappingNode] = []
    for key, value in mapping.value:
        if key.tag == f"{_TAG}merge":
            # In a merged list the first mapping wins, so a later `<<` goes in front.
            bases[:0] = value.value if isinstance(value, SequenceNode) else [value]
        elif not isinstance(key, ScalarNode) or key.value in entries:
            cause = f"the key {key.value!r} is given twice"
            problem = cause if isinstance(key, ScalarNode) else "a key should be a single word"
            raise MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        else:
            entries[key.value] = (ScalarNode(f"{_TAG}str", key.value), value)
    merge = ScalarNode(f"{_TAG}merge", "<<"), SequenceNode(f"{_TAG}seq", bases)
    mapping.value = [merge, *entries.values()]


def changes_in(texts: Sequence[str]) -> dict[str, Any]:
    """The keys that `--config KEY=VALUE` replaces."""
    return {
        key: text if key in _TEXT_KEYS else parse_yaml(text, f"--config {key}")
        for key, text in pairs("--config", texts).items()
    }


def pairs(flag: str, texts: Sequence[str] | None) -> dict[str, str]:
    """The names and values in a flag's texts, each of the form `NAME=VALUE`."""
    for text in texts or []:
        if "=" not in text:
            raise InputError(f"{flag}: expected NAME=VALUE, not {text!r}")
    return dict(text.split("=", 1) for text in texts or [])


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, key by key in nested mappings."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def validated(content: Mapping[str, Any]) -> Study:
    """The study that these keys describe, or an error that names the first wrong key."""
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(_describe(faults[0])) from None


def _describe(fault: Any) -> str:
    """One of pydantic's errors as a message that starts with the key's place in the file."""
    # pydantic adds the step `[key]` where a mapping's key is wrong, and not its value.
    path = [part for part in fault["loc"] if part != "[key]"]
    if fault["type"] == "extra_forbidden":
        message = unknown("key", path[-1], _model_at(path[:-1]).model_fields)
        return f"{_place(path[:-1])}: {message}" if path[:-1] else message
    # A single value is read as a list of one, so a place in a list of values would mislead.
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
    """The model that checks the mapping at this path of keys."""
    if not path:
        return Study
    if path[0] in ("datasets", "figures"):
        return Dataset if path[0] == "datasets" else PaperFigure
    return Experiment if path[0] == "experiments" and len(path) == 2 else Sweep


def _place(path: list[Any]) -> str:
    """A path of keys as text, such as `experiments.e.sweeps[0].dim`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
