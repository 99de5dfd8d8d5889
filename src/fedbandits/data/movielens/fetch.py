"""Download a MovieLens zip, and keep it only if it passes its checks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pooch

from fedbandits.data.movielens.layouts import locate
from fedbandits.data.movielens.releases import MD5S, NAMES, official_url
from fedbandits.errors import InputError, unknown
from fedbandits.files import atomic_path

TIMEOUT_SECONDS = 60


def download(name: str, target: str | Path, url: str | None = None, md5: str | None = None) -> Path:
    """Save the zip of data set `name` as the file `target`, unless that has the right hash.

    `url` replaces the official address, and `md5` the listed hash.
    """
    if name not in NAMES:
        raise InputError(unknown("MovieLens data set", name, NAMES))
    target, url, md5 = Path(target), url or official_url(name), md5 or MD5S[name]
    if target.is_dir():
        raise InputError(f"{target}: is a folder. Give the path of the zip to write.")
    if md5 and target.is_file() and pooch.file_hash(target, "md5") == md5.lower():
        return target
    try:
        with atomic_path(target) as partial, _quiet_pooch():
            pooch.retrieve(
                url,
                known_hash=None,
                fname=partial.name,
                path=partial.parent,
                downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
            )
            _check(partial, f"{name}.zip", md5)
    except (OSError, ValueError) as error:
        raise InputError(
            f"could not download {name} from {url}: {str(error).rstrip('.')}.\n"
            f"Get {name}.zip another way, and use that local copy: give the path of the zip, "
            "or of its unpacked folder, with --config data_path=<path>."
        ) from error
    return target


def _check(archive: Path, label: str, md5: str | None) -> None:
    # First the contents: "an HTML page" says more than "another hash".
    locate(archive, label).sha256()  # reads each file to its end, where the zip checks its CRC
    if md5 and (found := pooch.file_hash(archive, "md5")) != md5.lower():
        raise InputError(f"{label}: its MD5 is {found}, not the expected {md5}.")


@contextmanager
def _quiet_pooch() -> Iterator[None]:
    """Pooch's log names the temporary file and gives advice meant for programmers."""
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)
