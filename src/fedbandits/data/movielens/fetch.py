"""Download a MovieLens zip, and keep it only if it passes its checks."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from fedbandits.data.movielens.layouts import locate
from fedbandits.data.movielens.releases import MD5S, NAMES, official_url
from fedbandits.errors import InputError, unknown
from fedbandits.files import atomic_path

RETRIES = 2
TIMEOUT_SECONDS = 60


def download(name: str, target: str | Path, url: str | None = None, md5: str | None = None) -> Path:
    """Save the zip of data set `name` as the file `target`, unless that has the right hash.

    `url` replaces the official address, and `md5` the listed hash.
    """
    if name not in NAMES:
        raise InputError(unknown("MovieLens data set", name, NAMES))
    target = Path(target)
    url = url or official_url(name)
    md5 = md5 or MD5S[name]
    if target.is_dir():
        raise InputError(f"{target}: is a folder. Give the path of the zip to write.")
    if md5 and target.is_file() and pooch.file_hash(target, "md5") == md5.lower():
        return target
    label = f"{name}.zip"
    # Pooch's progress messages would name the temporary folder.
    pooch.get_logger().setLevel("WARNING")
    try:
        with atomic_path(target) as partial, TemporaryDirectory(dir=target.parent) as folder:
            hashes = {label: f"md5:{md5}" if md5 else None}
            cache = pooch.Pooch(Path(folder), "", hashes, {label: url}, retry_if_failed=RETRIES)
            archive = cache.fetch(label, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
            # Hashing reads each file to its end, where the zip's CRC is checked.
            locate(archive, label).sha256()
            # A copy gets the usual permissions, whereas only its owner may read pooch's file.
            shutil.copyfile(archive, partial)
    except (OSError, ValueError) as error:
        raise InputError(
            f"could not download {name} from {url}: {str(error).rstrip('.')}.\n"
            f"Get {label} another way, and use that local copy: give the path of the zip, "
            "or of its unpacked folder, with --config data_path=<path>."
        ) from error
    return target
