"""Digests of users' files, as far as they can change a run."""

import ast
import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from fedbandits.code_digests import meaning_of
from fedbandits.files import sha256_of

_CLAIM_DECORATOR = re.compile(r"(\w+\.)?claim(\(|$)")


def digest_of_file(path: str) -> str | None:
    """A digest of a file, or of all the files in a folder. It is None if there is none to read."""
    try:
        if os.path.isdir(path):
            return _digest_of_folder(Path(path))
        if path.endswith(".py"):
            return digest_of_content(path, Path(path).read_bytes())
        return sha256_of([Path(path)])[:16]
    except OSError:
        return None


def _digest_of_folder(folder: Path) -> str:
    """A digest of the names and contents of a folder's files, at any depth."""
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    digests = [
        (file.relative_to(folder).as_posix(), digest_of_file(str(file)))
        for file in files
        if "__pycache__" not in file.parts
    ]
    return hashlib.sha256(repr(digests).encode()).hexdigest()[:16]


def digest_of_content(path: str, content: bytes) -> str:
    """A digest of a file's bytes. In Python source, comments, docstrings and claims are ignored."""
    if path.endswith(".py"):
        content = _meaning_of_source(content.replace(b"\r\n", b"\n"))
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _meaning_of_source(source: bytes) -> bytes:
    """Bytes that change only if the code does. Source that does not parse stands for itself."""
    try:
        return meaning_of(ast.parse(without_claims(source)))
    except (SyntaxError, ValueError, RecursionError):
        return source


@cache
def without_claims(source: bytes) -> bytes:
    """The source without its `@claim` functions, so that editing a claim reruns no simulation.

    A claim that other code in the file refers to is kept.
    """
    if b"claim" not in source:
        return source
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return source
    lines = source.split(b"\n")
    used_names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for node in reversed(tree.body):
        if isinstance(node, ast.FunctionDef) and node.name not in used_names:
            decorators = map(ast.unparse, node.decorator_list)
            if any(map(_CLAIM_DECORATOR.match, decorators)):
                del lines[node.decorator_list[0].lineno - 1 : node.end_lineno]
    return b"\n".join(lines)


def changed(inputs: Mapping[str, str | None], frozen: Mapping[str, str]) -> list[str]:
    """The paths in `inputs` whose files no longer have the digests recorded there.

    `frozen` has plugins' source as it was when the study was planned. Those files are judged by
    that source, and not by what is on disk.
    """

    def current_digest(path: str) -> str | None:
        """A file's digest, from its source as the study was planned, or else from the disk."""
        planned = frozen.get(os.path.abspath(path))
        if planned is None:
            return digest_of_file(path)
        return digest_of_content(path, planned.encode("latin-1"))

    return [path for path, digest in inputs.items() if current_digest(path) != digest]
