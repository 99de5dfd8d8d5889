"""Turn the bytes of a table or a study file into text."""

from charset_normalizer import CharsetMatch, from_bytes

_NARROW = ["utf_8", "cp1252", "latin_1"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Nothing in a file proves these two encodings, so the user is told when one is assumed.
_GUESSES = {"cp1252": "Windows-1252", "latin_1": "Latin-1"}


def decoded(data: bytes) -> tuple[str, str | None]:
    """The text without its byte-order mark, and the encoding's name if that is a guess."""

    def documented_order(reading: CharsetMatch) -> tuple[bool, int, int]:
        # `best()` ranks by likeness to prose, and takes some valid UTF-8 for Windows-1252.
        start = data[:32].decode(reading.encoding, "ignore")
        rank = _NARROW.index(reading.encoding) if reading.encoding in _NARROW else len(_NARROW)
        return "\0" in start, rank, -sum(map(str.isascii, start))

    # Latin-1 reads any bytes, so at this threshold there is always a reading.
    readings = from_bytes(
        data, cp_isolation=_NARROW + _WIDE, threshold=100, preemptive_behaviour=False
    )
    reading = min(readings, key=documented_order)
    return str(reading).removeprefix("\ufeff"), _GUESSES.get(reading.encoding)
