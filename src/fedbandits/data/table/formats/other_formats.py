"""Name the formats that hold data like ours, but that we do not read."""

import re

import filetype

from fedbandits.errors import InputError

_BINARY = {
    rb"\x80[\x02-\x05]": "a pickle",
    rb"\x93NUMPY": "a single NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"ARROW1|FEA1": "an Arrow or Feather file",
    rb"RD[AX][23]\n|X\n\0\0": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
}
# A note above a table may begin with a pipe too, so any second line must also hold one.
_VOWPAL_WABBIT = r"\s*((shared|[-+\d][-+\d.:, ]*('\S+)?) )?\|.*[^|\s](\s*$| *[\r\n]\s*.*\|)"
_TEXT = {
    r"\s*\{.*\}\s*\n\s*\{": "JSON lines",
    r'\s*(\{\s*"|\[\s*[\[{])': "JSON",
    _VOWPAL_WABBIT: "Vowpal Wabbit text",
    r"\s*[-+\d][-+\d.,]*( qid:\d+)?( +\d+:[-+\d.eE]+)+\s": "LIBSVM text",
    r"\s*<\?xml": "XML",
}
_ARFF = re.compile(rb"(?i)(%[^\r\n]*|\s)*+@relation\b")


def refuse_other_binary(label: str, head: bytes) -> None:
    """Refuse a file that begins as a known binary format does, and name that format."""
    # Text can begin as a binary format does (`BMI` as a bitmap), but it has no zero bytes.
    if b"\0" not in head[:512]:
        return
    for pattern, name in _BINARY.items():
        if re.match(pattern, head):
            raise other_format(label, name)
    if extension := filetype.guess_extension(head):
        raise other_format(label, f"a .{extension} file")


def refuse_arff(label: str, text: bytes) -> None:
    """Refuse Weka's ARFF format, which is known by its first line after any comments."""
    if _ARFF.match(text):
        raise other_format(label, "ARFF text")


def refuse_other_text(label: str, start: str) -> None:
    """Refuse text in a known format. Call this only if no line names the required columns."""
    for pattern, name in _TEXT.items():
        if re.match(pattern, start):
            raise other_format(label, name)


def other_format(label: str, name: str) -> InputError:
    """The error for a file in the format `name`, with advice on converting it."""
    advice = {
        "a .tar file": "Unpack it, and give the table.",
        "a .xls file": "Save the sheet as CSV.",
        "a workbook": "Save the sheet as CSV.",
    }.get(name, "Convert it to a table with a header, or load it as a pandas DataFrame.")
    return InputError(f"{label}: is not a CSV, TSV, Parquet or `.npz` file, but {name}. {advice}")
