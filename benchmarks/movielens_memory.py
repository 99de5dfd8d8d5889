"""Peak memory of building features and events from generated files the size of `ml-20m`.

Run it as `python benchmarks/movielens_memory.py [--ratings N]`. It fails if the peak passes 4 GB.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fedbandits.data import prepared
from fedbandits.data.movielens import film_features, liked_events

RATINGS, USERS, FILMS, TAGGINGS, TAGS = 20_000_263, 138_493, 27_278, 465_564, 38_000
DIM = 25
LIMIT_BYTES = 4e9


def write_data_set(folder: Path, ratings: int) -> None:
    rng = np.random.default_rng(0)
    activity = rng.lognormal(sigma=1.2, size=USERS)
    ids = np.arange(1, FILMS + 1)
    genres = ["|".join(f"genre {g}" for g in rng.choice(19, 2, replace=False)) for _ in ids]
    tables = {
        "movies.csv": {"movieId": ids, "title": [f"Film {i}, The" for i in ids], "genres": genres},
        "tags.csv": {
            "userId": rng.integers(USERS, size=TAGGINGS),
            "movieId": rng.choice(ids, TAGGINGS),
            "tag": [f"tag {number}" for number in rng.integers(TAGS, size=TAGGINGS)],
            "timestamp": rng.integers(10**9, 14 * 10**8, size=TAGGINGS),
        },
        "ratings.csv": {
            "userId": np.arange(USERS).repeat(rng.multinomial(ratings, activity / activity.sum())),
            "movieId": rng.choice(ids, ratings),
            "rating": rng.integers(4, 11, size=ratings) / 2,
            "timestamp": rng.integers(10**9, 14 * 10**8, size=ratings),
        },
    }
    for name, columns in tables.items():
        csv.write_csv(pa.table(columns), folder / name)


def measure(folder: Path, min_ratings: int) -> tuple[int, int, float, int]:
    start = time.perf_counter()
    ratings = liked_events(folder, film_features(folder, DIM), min_ratings)
    prepared.save(ratings, folder / "ratings.npz")
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return len(ratings.offsets) - 1, len(ratings.liked), seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, default=RATINGS)
    ratings = parser.parse_args().ratings
    print("| `min_ratings` | clients | events | seconds | peak memory, MB |\n|--:|--:|--:|--:|--:|")
    fresh_processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        pool.apply(write_data_set, (Path(folder), ratings))
        for min_ratings in (3000, 500, 0):
            clients, events, seconds, peak = pool.apply(measure, (Path(folder), min_ratings))
            print(
                f"| {min_ratings} | {clients:,} | {events:,} | {seconds:.1f} | {peak / 1e6:,.0f} |"
            )
            if peak > LIMIT_BYTES:
                sys.exit("The peak is above 4 GB.")


if __name__ == "__main__":
    main()
