"""Find the workflow's own files, in a checkout or inside an installed wheel."""

from pathlib import Path

from fedbandits.files import PACKAGE

ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]
REFERENCE = PACKAGE / "reference"


def root_around(rules: str) -> Path:
    """The project's top folder, given its `workflow/rules` folder.

    In a checkout it is the checkout, so that the notebooks that the user has edited are run.
    """
    root = Path(rules).absolute().parent.parent
    return root if (root / "notebooks").is_dir() else ROOT


def local_or_bundled(given: Path, folder: str, suffix: str = "") -> Path:
    """The path `given` if it exists, or else the file of that name in the package's `folder`.

    So `smoke` and `config/smoke.yaml` both find the packaged study.
    """
    bundled = ROOT / folder / f"{given.name.removesuffix(suffix)}{suffix}"
    is_bundled = given.parent in (Path(), Path(folder)) and bundled.exists()
    return bundled if is_bundled and not given.exists() else given
