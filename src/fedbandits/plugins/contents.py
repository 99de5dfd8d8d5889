"""Digests of users' files, as far as they can change a run."""

import ast
import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from fedbandits.files import sha256_of


def digest_of_file(path: str) -> str | None:
    try:
        if path.endswith(".py"):
            return digest_of_content(path, Path(path).read_bytes())
        return sha256_of([Path(path)])[:16]
    except OSError:
        return None


def digest_of_content(path: str, content: bytes) -> str:
    if path.endswith(".py"):
        content = without_claims(content.replace(b"\r\n", b"\n"))
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def without_claims(source: bytes) -> bytes:
    """The source without its claims, so that editing a claim reruns no simulation."""
    try:
        tree = ast.parse(source if b"claim" in source else b"")
    except (SyntaxError, ValueError):
        return source
    lines = source.split(b"\n")
    used = {n.id for n in ast.walk(tree) if isinstance(n, ast.Name)}
    for node in reversed(tree.body):
        if isinstance(node, ast.FunctionDef) and node.name not in used:
            marks = [ast.unparse(mark) for mark in node.decorator_list]
            if any(re.match(r"(\w+\.)?claim(\(|$)", mark) for mark in marks):
                first = node.decorator_list[0].lineno - 1
                while first and not lines[first - 1].strip():
                    first -= 1
                del lines[first : node.end_lineno]
    return b"\n".join(lines)


def changed(inputs: Mapping[str, str | None], frozen: Mapping[str, str]) -> list[str]:
    """The files whose digests are no longer those in `inputs`.

    A file that is in `frozen` is judged by its source there, and not by what is on disk.
    """

    def current_digest(path: str) -> str | None:
        planned = frozen.get(os.path.abspath(path))
        if planned is None:
            return digest_of_file(path)
        return digest_of_content(path, planned.encode("latin-1"))

    return [path for path, digest in inputs.items() if current_digest(path) != digest]
