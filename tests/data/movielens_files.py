"""Small made-up data sets in each MovieLens layout."""

import csv
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

LAYOUTS = ("ml-latest-small", "ml-1m", "ml-100k")
# In the order of the flags of `u.item`, which begin with one for "unknown".
GENRES = (
    "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller",
    "War", "Western",
)  # fmt: skip
TAGS = ("funny", "Funny", "dark, slow", 'so-called "classic"', "NA", "café", "twist", "space")


@dataclass(frozen=True)
class Sample:
    genres: dict[int, list[str]]  # by film id
    ratings: list[tuple[int, int, int, int]]  # user, film, stars, time
    tags: list[tuple[int, int, str, int]]  # user, film, tag, time


def make_sample(users: int = 12, films: int = 150, seed: int = 0) -> Sample:
    """User `u`, from 1, rates `20 + 4 u` films, and likes those of one genre above all."""
    rng = np.random.default_rng(seed)
    ids = [3 * number + 1 for number in range(films)]
    genres = {
        film: [GENRES[i] for i in sorted(rng.choice(len(GENRES), rng.integers(1, 4), False))]
        for film in ids
    }
    genres[ids[0]] = []
    genres[ids[1]] = genres[ids[2]] = ["Drama"]
    for film in ids[3::3]:
        genres[film] = sorted({*genres[film], "Comedy"})
    ratings = []
    for user in range(1, users + 1):
        for film in rng.choice(ids, min(20 + 4 * user, films // 2), replace=False).tolist():
            liked = rng.random() < (0.9 if "Comedy" in genres[film] else 0.15)
            stars = rng.integers(4, 6) if liked else rng.integers(1, 4)
            ratings.append((user, film, int(stars), 900_000_000 + int(rng.integers(500))))
    tags = [(1, int(rng.choice(ids[3:])), str(rng.choice(TAGS)), 10**9) for _ in range(films // 2)]
    return Sample(genres, ratings, tags)


def write_movielens(
    parent: Path, layout: str = LAYOUTS[0], sample: Sample | None = None, zipped: bool = False
) -> Path:
    """Write the folder `parent / layout`. Return it, or a zip of it beside it."""
    sample = sample or make_sample()
    folder = parent / layout
    folder.mkdir(parents=True, exist_ok=True)
    {"ml-1m": _write_1m, "ml-100k": _write_100k}.get(layout, _write_csv)(folder, sample)
    return zip_of(folder) if zipped else folder


def zip_of(folder: Path) -> Path:
    target = folder.with_name(f"{folder.name}.zip")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, f"{folder.name}/{path.name}")
    return target


def _title(film: int) -> str:
    return f'"Misérables" {film}: Return, The (1995)'


def _write_csv(folder: Path, sample: Sample) -> None:
    films = [
        (film, _title(film), "|".join(genres) or "(no genres listed)")
        for film, genres in sample.genres.items()
    ]
    ratings = [(user, film, float(stars), time) for user, film, stars, time in sample.ratings]
    for name, header, rows in (
        ("movies.csv", "movieId,title,genres", films),
        ("ratings.csv", "userId,movieId,rating,timestamp", ratings),
        ("tags.csv", "userId,movieId,tag,timestamp", sample.tags),
    ):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header.split(","), *rows])


def _write_1m(folder: Path, sample: Sample) -> None:
    films = [(film, _title(film), "|".join(genres)) for film, genres in sample.genres.items()]
    _write_joined(folder / "movies.dat", "::", films)
    _write_joined(folder / "ratings.dat", "::", sample.ratings)


def _write_100k(folder: Path, sample: Sample) -> None:
    films = [
        (film, _title(film), "01-Jan-1995", "", "", int(not own), *(int(g in own) for g in GENRES))
        for film, own in sample.genres.items()
    ]
    _write_joined(folder / "u.item", "|", films)
    _write_joined(folder / "u.data", "\t", sample.ratings)


def _write_joined(path: Path, separator: str, rows: list) -> None:
    lines = (separator.join(map(str, row)) + "\n" for row in rows)
    path.write_bytes("".join(lines).encode("latin-1"))
