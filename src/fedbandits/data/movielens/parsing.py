"""Parse the films, tags and ratings of any MovieLens layout."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from fedbandits.data.movielens.layouts import ML_100K, Dataset
from fedbandits.data.wording import counted, quoted
from fedbandits.errors import InputError

BLOCK_BYTES = 1 << 24
RATING_COLUMNS = ("userId", "movieId", "rating", "timestamp")
FILM_COLUMNS = ("movieId", "title", "genres")
TAG_COLUMNS = ("userId", "movieId", "tag", "timestamp")
NO_GENRE = {"", "(no genres listed)", "unknown"}
FLAGGED_GENRES = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime",
    "Documentary", "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery",
    "Romance", "Sci-Fi", "Thriller", "War", "Western",
)  # fmt: skip
ITEM_COLUMNS = ("movieId", "title", "release", "video release", "address", *FLAGGED_GENRES)


class RawRatings(NamedTuple):
    users: NDArray[np.int32]
    films: NDArray[np.int32]
    stars: NDArray[np.float32]
    times: NDArray[np.int64]


def read_terms(dataset: Dataset) -> dict[int, list[str]]:
    """Each film's genres, then its tags, once for each time that a user gave one."""
    terms = _read_genres(dataset)
    if name := dataset.layout.tags:
        for place, (_, film, tag, _) in _rows(dataset, name, ",", TAG_COLUMNS):
            film_id = _whole(place, "movieId", film)
            if film_id not in terms:
                raise InputError(
                    f"{place}, column 'movieId': film {film_id} is not in {dataset.layout.films}."
                )
            terms[film_id].append(tag)
    return terms


def _read_genres(dataset: Dataset) -> dict[int, list[str]]:
    layout = dataset.layout
    columns = ITEM_COLUMNS if layout is ML_100K else FILM_COLUMNS
    genres: dict[int, list[str]] = {}
    for place, fields in _rows(dataset, layout.films, layout.film_separator, columns):
        film_id = _whole(place, "movieId", fields[0])
        if film_id in genres:
            raise InputError(f"{place}, column 'movieId': film {film_id} is listed twice.")
        if layout is ML_100K:
            flags = zip(FLAGGED_GENRES, fields[-len(FLAGGED_GENRES) :], strict=True)
            names = [genre for genre, flag in flags if _whole(place, genre, flag)]
        else:
            names = fields[-1].split("|")
        genres[film_id] = [name for name in names if name not in NO_GENRE]
    if not genres:
        raise InputError(f"{dataset.label(layout.films)}: lists no films.")
    return genres


def read_ratings(dataset: Dataset) -> RawRatings:
    if next(_rating_rows(dataset), None) is None:
        raise InputError(f"{dataset.label(dataset.layout.ratings)}: holds no ratings.")
    try:
        table = pa.concat_tables(_rating_blocks(dataset))
    except pa.ArrowInvalid as error:
        _refuse_first_bad_rating(dataset, str(error))
    ratings = RawRatings(*(table[name].to_numpy() for name in RATING_COLUMNS))
    if not np.isfinite(ratings.stars).all():
        _refuse_first_bad_rating(dataset, "a rating is not finite")
    return ratings


def _rating_blocks(dataset: Dataset) -> Iterator[pa.Table]:
    layout = dataset.layout
    # Arrow splits on one character, so `::` leaves an empty column between two real ones.
    gap = ":gap:" if layout.rating_separator == "::" else ":"
    types = [pa.int32(), pa.int32(), pa.float32(), pa.int64()]
    options = (
        arrow_csv.ReadOptions(column_names=gap.join(RATING_COLUMNS).split(":")),
        arrow_csv.ParseOptions(delimiter=layout.rating_separator[0]),
        arrow_csv.ConvertOptions(
            column_types=dict(zip(RATING_COLUMNS, types, strict=True)),
            include_columns=RATING_COLUMNS,
            null_values=[],
        ),
    )
    with dataset.open(layout.ratings) as file:
        if layout.has_header:
            file.readline()
        while block := file.read(BLOCK_BYTES) + file.readline():
            yield arrow_csv.read_csv(pa.BufferReader(block), *options)


def place_of_rating(dataset: Dataset, index: int) -> str:
    return next(islice(_rating_rows(dataset), index, None))[0]


def _refuse_first_bad_rating(dataset: Dataset, fallback: str) -> NoReturn:
    """Read the file again, slowly, to name the line that the fast reader stopped at."""
    for place, fields in _rating_rows(dataset):
        for column, text in zip(RATING_COLUMNS, fields, strict=True):
            if column != "rating":
                _whole(place, column, text)
            elif not _is_finite(text):
                raise InputError(f"{place}, column 'rating': {quoted(text)} is not a number.")
    raise InputError(f"{dataset.label(dataset.layout.ratings)}: {fallback}.")


def _rating_rows(dataset: Dataset) -> Iterator[tuple[str, list[str]]]:
    return _rows(dataset, dataset.layout.ratings, dataset.layout.rating_separator, RATING_COLUMNS)


def _rows(
    dataset: Dataset, name: str, separator: str, columns: tuple[str, ...]
) -> Iterator[tuple[str, list[str]]]:
    """The place and the fields of each row below the header."""
    label = dataset.label(name)
    for line, fields in _split_lines(dataset, name, separator):
        place = f"{label}, row {line}"
        if line == 1 and dataset.layout.has_header:
            if tuple(fields) != columns:
                found = quoted(",".join(fields))
                raise InputError(f"{place}: the header is {found}, not {','.join(columns)!r}.")
        elif len(fields) == len(columns):
            yield place, fields
        elif any(fields):
            raise InputError(
                f"{place}: has {counted(len(fields), 'field')}, not {len(columns)}. "
                "The file may be truncated."
            )


def _split_lines(dataset: Dataset, name: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    label, encoding = dataset.label(name), dataset.layout.encoding
    with dataset.open(name) as file, io.TextIOWrapper(file, encoding, newline="") as lines:
        if separator != ",":  # the older layouts have no quoting
            for number, line in enumerate(lines, start=1):
                yield number, line.rstrip("\r\n").split(separator)
            return
        reader = csv.reader(lines)
        try:
            for fields in reader:
                yield reader.line_num, fields
        except UnicodeDecodeError:
            raise InputError(f"{label}: is not UTF-8. Use the file as it was published.") from None
        except csv.Error as error:
            raise InputError(f"{label}, row {reader.line_num}: {error}.") from None


def _whole(place: str, column: str, text: str) -> int:
    if not (text.isdecimal() and len(text) <= 18):
        raise InputError(f"{place}, column {column!r}: {quoted(text)} is not a whole number.")
    return int(text)


def _is_finite(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
