"""The package as a wheel, and the exact versions of all that it needs."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterable, Mapping
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fedbandits import __version__, bundle
from fedbandits.files import PACKAGE

WHEEL = f"fedbandits-{__version__}-py3-none-any.whl"
_SOURCE = ("**/*.py", "**/templates/*.jinja", "py.typed", "reference/*/summary.csv")
_WORKFLOW = (
    "workflow/Snakefile",
    "workflow/*/*.smk",
    "workflow/*/*.rst",
    "profiles/default/*.yaml",
)


def wheel(notebooks: Iterable[str]) -> bytes:
    """The package as it runs here, with its workflow and these kinds of notebook.

    It is zipped by hand, since an install has no project file to build from.
    """
    files = {}
    for path in (path for pattern in _SOURCE for path in PACKAGE.glob(pattern)):
        if not path.is_relative_to(PACKAGE / "bundle"):
            files[f"fedbandits/{path.relative_to(PACKAGE)}"] = path.read_bytes()
    patterns = [*_WORKFLOW, *(f"notebooks/{kind}.ipynb" for kind in notebooks)]
    for path in (path for pattern in patterns for path in bundle.ROOT.glob(pattern)):
        files[f"fedbandits/bundle/{path.relative_to(bundle.ROOT)}"] = path.read_bytes()

    info = f"fedbandits-{__version__}.dist-info"
    about = f"Metadata-Version: 2.1\nName: fedbandits\nVersion: {__version__}\n"
    files[f"{info}/METADATA"] = about.encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = b"[console_scripts]\nfedbandits = fedbandits.cli:main\n"
    record = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*sorted(record), f"{info}/RECORD,,\n"]).encode()
    return zipped(files)


def _hash(content: bytes) -> str:
    """A SHA-256 as a wheel's RECORD spells it."""
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip of these contents by name. It has no times, so the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            # A zip keeps Unix permissions, here rw-r--r--, in the upper 16 bits.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    """The version here of everything that fedbandits and these other libraries depend on."""
    versions: dict[str, str] = {}
    seen = set()
    waiting = [(canonicalize_name(name), "") for name in ("fedbandits", *libraries)]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) in seen:
            continue
        seen.add((name, extra))
        versions[name] = metadata.version(name)
        for needed in map(Requirement, metadata.requires(name) or []):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(needed.name), each) for each in ("", *needed.extras)]
    del versions["fedbandits"]  # the wheel is its exact version
    return dict(sorted(versions.items()))
