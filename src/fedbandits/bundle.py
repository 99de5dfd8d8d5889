"""Find the workflow's own files, in a checkout or inside an installed wheel."""

from pathlib import Path

from fedbandits.files import PACKAGE

ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
REFERENCE = PACKAGE / "reference"


def root_around(rules: str) -> Path:
    """The checkout that holds the folder `rules`, so that its edited notebooks are the ones run."""
    root = Path(rules).absolute().parent.parent
    return root if (root / "notebooks").is_dir() else ROOT


def own_or_bundled(given: Path, folder: str, suffix: str = "") -> Path:
    """`given` if it exists; else the bundled one, named as `smoke` or `config/smoke.yaml`."""
    bundled = ROOT / folder / f"{given.name.removesuffix(suffix)}{suffix}"
    is_bundled = given.parent in (Path(), Path(folder)) and bundled.exists()
    return bundled if is_bundled and not given.exists() else given
