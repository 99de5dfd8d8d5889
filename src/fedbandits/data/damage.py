"""Recognise files that are damaged, or that are not data at all."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from fedbandits.errors import InputError

# Reading a damaged file raises one of these. `zipfile` raises RuntimeError for an encrypted
# member, and for a compression method that it lacks.
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)

_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype|!--|html|head|body)[\s>]", re.IGNORECASE
)


@contextmanager
def reading(label: str) -> Iterator[None]:
    """Turn a failure to read or unpack a file into a refusal that names it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{label}: no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{label}: is a folder, not a file.") from None
    except PermissionError:
        raise InputError(f"{label}: permission to read it was denied.") from None
    except DAMAGE as error:
        raise InputError(
            f"{label}: cannot be read, and may be truncated or damaged ({error})."
        ) from error


def refuse_web_page(label: str, head: bytes) -> None:
    """Refuse a file whose first bytes, `head`, are those of an HTML page."""
    if _WEB_PAGE.match(head):
        raise InputError(
            f"{label}: is an HTML page, not data. "
            "A download may have saved an error or a sign-in page."
        )
