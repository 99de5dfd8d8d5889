"""Read the films, tags and ratings of any MovieLens layout, as tables with known columns."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fedbandits.data.movielens.layouts import ML_100K, Dataset
from fedbandits.data.table.columns.decimals import read_numbers
from fedbandits.data.table.formats.delimited import Delimited
from fedbandits.data.table.sheet import Column, Sheet, first_true
from fedbandits.data.wording import quoted
from fedbandits.errors import InputError

BLOCK_BYTES = 1 << 23
RATING_COLUMNS = ["userId", "movieId", "rating", "timestamp"]
FILM_COLUMNS = ["movieId", "title", "genres"]
TAG_COLUMNS = ["userId", "movieId", "tag", "timestamp"]
NO_GENRE = {"", "(no genres listed)", "unknown"}
FLAGGED_GENRES = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime",
    "Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery",
    "Romance", "Sci-Fi", "Thriller", "War", "Western",
)  # fmt: skip
ITEM_COLUMNS = ["movieId", "title", "release", "video release", "address", *FLAGGED_GENRES]


class RawRatings(NamedTuple):
    """The columns of a ratings file, with MovieLens ids for users and films."""

    users: NDArray[np.int32]
    films: NDArray[np.int32]
    stars: NDArray[np.float32]
    times: NDArray[np.int64]


def read_terms(dataset: Dataset) -> dict[int, list[str]]:
    """Each film's genres, then its tags, once for each time that a user gave one."""
    layout = dataset.layout
    terms: dict[int, list[str]] = {}
    headers = ITEM_COLUMNS if layout is ML_100K else FILM_COLUMNS
    for sheet in _sheets(dataset, layout.films, layout.film_separator, headers):
        columns = {column.header: column for column in sheet.columns}
        ids = columns["movieId"]
        if layout is ML_100K:
            flags = np.column_stack([_integers(sheet, columns[genre]) for genre in FLAGGED_GENRES])
            genres = [list(compress(FLAGGED_GENRES, row)) for row in flags]
        else:
            genres = pc.split_pattern(columns["genres"].cells, "|").to_pylist()
        for row, film in enumerate(_integers(sheet, ids).tolist()):
            if film in terms:
                raise sheet.refusal(row, ids, f"film {film} is listed twice.")
            terms[film] = [genre for genre in genres[row] if genre not in NO_GENRE]
    if not terms:
        raise InputError(f"{dataset.label(layout.films)}: lists no films.")
    for sheet in _sheets(dataset, layout.tags, ",", TAG_COLUMNS) if layout.tags else ():
        _user, ids, tag, _time = sheet.columns
        tags = tag.cells.to_pylist()
        for row, film in enumerate(_integers(sheet, ids).tolist()):
            if film not in terms:
                raise sheet.refusal(row, ids, f"film {film} is not in {layout.films}.")
            terms[film].append(tags[row])
    return terms


def read_ratings(dataset: Dataset, known_films: NDArray[np.int64]) -> RawRatings:
    """Read all the ratings, and refuse one of a film that is not in `known_films`."""
    layout = dataset.layout
    name = layout.ratings
    blocks = []
    for sheet in _sheets(dataset, name, layout.rating_separator, RATING_COLUMNS, BLOCK_BYTES):
        user, film, rating, time = sheet.columns
        users = _integers(sheet, user, "int32")
        films = _integers(sheet, film, "int32")
        if not (known := np.isin(films, known_films)).all():
            row = int(known.argmin())
            cause = f"has no features. It must be in the {layout.films} that they came from."
            raise sheet.refusal(row, film, f"film {films[row]} {cause}")
        stars = read_numbers(sheet, rating, ".").astype(np.float32)
        blocks.append((users, films, stars, _integers(sheet, time)))
    if not blocks:
        raise InputError(f"{dataset.label(name)}: holds no ratings.")
    return RawRatings(*map(np.concatenate, zip(*blocks, strict=True)))


def _sheets(
    dataset: Dataset, name: str, separator: str, headers: list[str], block_bytes: int = -1
) -> Iterator[Sheet]:
    """Read the MovieLens file `name` as tables of text cells, in blocks of whole lines.

    A block has about `block_bytes`, and -1 reads the whole file. Only the CSV releases have a
    header and quotes.
    """
    label = dataset.label(name)
    is_csv = separator == ","
    line = 1
    with dataset.open(name) as file:
        if is_csv and (top := file.readline().decode("utf-8-sig", "replace").strip()):
            if top.replace('"', "") != (header := ",".join(headers)):
                raise InputError(f"{label}, row 1: the header is {quoted(top)}, not {header!r}.")
            line += 1
        while block := file.read(block_bytes) + file.readline():
            try:
                text = block if block.isascii() else block.decode(dataset.layout.encoding).encode()
            except UnicodeDecodeError:
                raise InputError(f"{label}: is not UTF-8. Use the file as published.") from None
            # Arrow can split only on a single character.
            if separator == "::":
                text = text.replace(b"::", b"\t")
            delimiter = separator.replace("::", "\t")
            sheet = Delimited(
                label,
                text,
                delimiter,
                headers,
                lines_above=0,
                first_line=line,
                has_quoting=is_csv,
                has_header=is_csv,
            ).sheet()
            if sheet.rows:
                yield sheet
            line += text.count(b"\n")


def _integers(sheet: Sheet, column: Column, kind: str = "int64") -> NDArray[np.integer]:
    """The column as integers of the type `kind`. Any other cell is refused by its row."""
    try:
        return np.asarray(column.cells.cast(kind))
    except pa.ArrowInvalid:
        digits = len(str(np.iinfo(kind).max)) - 1
        fits = pc.match_substring_regex(column.cells, rf"^\d{{1,{digits}}}$")
        row = first_true(pc.invert(fits)) or 0
        cause = f"is not a whole number of at most {digits} digits."
        raise sheet.refusal(row, column, f"{column.shown(row)} {cause}") from None
