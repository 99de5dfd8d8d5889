"""Turn the bytes of a table or a study file into text."""

import logging
from json import detect_encoding

# For an empty file, the library would log that it replaced characters.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

# Nothing in a file proves these two encodings, so the user is told when one is assumed.
_GUESSES = {"cp1252": "Windows-1252", "latin-1": "Latin-1"}


def decoded(data: bytes) -> tuple[str, str | None]:
    """The text without its byte-order mark, and the encoding's name if that is a guess."""
    # The import is late because it would slow the start of every command.
    from bs4.dammit import UnicodeDammit

    # UTF-16 with no byte-order mark shows in the zero byte of its last or first character.
    character = data[-2:] if 0 in data[-2:] else data[:2]
    # After any byte-order mark, try UTF-8 or UTF-16 as that character suggests, then the guesses.
    reading = UnicodeDammit(data, user_encodings=[detect_encoding(character), *_GUESSES])
    return reading.unicode_markup or "", _GUESSES.get(str(reading.original_encoding))
