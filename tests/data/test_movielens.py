import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from data.movielens_files import LAYOUTS, Sample, make_sample, write_movielens, zip_of
from data.tables import assert_same_arrays
from threadpoolctl import threadpool_limits

from fedbandits.data.movielens import film_features, liked_events, parsing
from fedbandits.data.movielens.layouts import source_files
from fedbandits.errors import InputError
from fedbandits.files import sha256_of

SAMPLE = make_sample()


def build(source, dim=5, min_ratings=40):
    return liked_events(source, film_features(source, dim), min_ratings)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_events_are_the_likes_of_frequent_raters_in_time_order(
    tmp_path, monkeypatch, layout, zipped
):
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 1000)
    ratings = build(write_movielens(tmp_path, layout, zipped=zipped))

    counts = Counter(user for user, *_ in SAMPLE.ratings)
    assert 40 in counts.values()  # exactly `min_ratings` is not enough
    likes = sorted(
        (time, user, film)
        for user, film, stars, time in SAMPLE.ratings
        if stars > 3 and counts[user] > 40
    )
    users = list(dict.fromkeys(user for _, user, _ in likes))
    ids = np.array(sorted(SAMPLE.genres))
    assert ids[ratings.liked].tolist() == [film for *_, film in likes]
    assert ratings.clients.tolist() == [users.index(user) for _, user, _ in likes]
    assert [ids[rows].tolist() for rows in np.split(ratings.rated, ratings.offsets[1:-1])] == [
        sorted(film for rater, film, *_ in SAMPLE.ratings if rater == user) for user in users
    ]


def test_every_layout_gives_the_same_arrays_whatever_the_order_of_its_rows(tmp_path):
    untagged = replace(SAMPLE, tags=[])
    expected = build(write_movielens(tmp_path, "ml-20m", untagged))
    backwards = Sample(dict(reversed(SAMPLE.genres.items())), SAMPLE.ratings[::-1], [])
    for layout in LAYOUTS:
        assert_same_arrays(build(write_movielens(tmp_path, layout, backwards)), expected)


def test_features_follow_the_recipe(tmp_path):
    terms = {film: list(genres) for film, genres in SAMPLE.genres.items()}
    for _, film, tag, _ in SAMPLE.tags:
        terms[film].append(tag.lower())
    vocabulary = sorted({term for own in terms.values() for term in own})
    counts = np.array([[own.count(term) for term in vocabulary] for own in terms.values()])
    weights = counts * (1 + np.log((1 + len(counts)) / (1 + (counts > 0).sum(axis=0))))
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
    scores = np.linalg.svd(weights)[0][:, :6]
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    expected = scores / np.linalg.norm(scores, axis=1, keepdims=True)

    features = film_features(write_movielens(tmp_path), 6).features
    np.testing.assert_allclose(features @ features.T, expected @ expected.T, atol=1e-8)
    assert features[1].tobytes() == features[2].tobytes()  # both are just Drama


def test_features_have_the_same_bytes_at_any_thread_count(tmp_path):
    source = write_movielens(tmp_path, sample=make_sample(films=3000))
    found = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.add(film_features(source, 20).features.tobytes())
    assert len(found) == 1


def test_more_features_than_genres_are_zero_and_the_user_is_told(tmp_path):
    films = film_features(write_movielens(tmp_path, "ml-100k"), 25)
    assert films.features.any(axis=0).tolist() == [True] * 18 + [False] * 7
    np.testing.assert_allclose(np.linalg.norm(films.features, axis=1), 1)
    assert "span 18 directions" in films.description


def test_a_folder_and_its_zip_give_the_same_hash_and_credit(tmp_path):
    folder = write_movielens(tmp_path)
    description = build(folder).description
    assert sha256_of(folder / f"{n}.csv" for n in ("ratings", "movies", "tags")) in description
    assert "Harper and Konstan, 2015, doi:10.1145/2827872" in description
    assert build(zip_of(folder)).description == build(tmp_path).description == description
    assert source_files(zip_of(folder)) == [zip_of(folder)]


def test_a_folder_is_identified_by_the_files_that_released_cell_ids_hashed(tmp_path):
    hashed = ["a/movies.dat", "a/u.data", "a/u.item", "ratings.csv", "ratings.old", "tags.dat"]
    for name in [*hashed, "README.txt", "links.csv", "a/u.user", "a/b/ratings.csv", "tags.d/x"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert source_files(tmp_path) == [tmp_path / name for name in hashed]


def test_a_repeated_rating_is_rated_once_and_a_user_with_no_likes_is_reported(tmp_path):
    ratings = [(1, 4, 5, 1), (1, 4, 5, 2), (2, 4, 1, 1)]
    found = build(write_movielens(tmp_path, sample=replace(SAMPLE, ratings=ratings)), min_ratings=0)
    assert (found.liked.tolist(), found.rated.tolist()) == ([1, 1], [1])
    assert "Left out 1 such user" in found.description


@pytest.mark.parametrize(
    ("layout", "name", "line", "expected"),
    [
        ("ml-20m", "ratings.csv", "1,4,,9", ", column 'rating': is empty"),
        ("ml-20m", "ratings.csv", "1,4,NaN,9", ", column 'rating': 'NaN' is not a finite number"),
        ("ml-20m", "ratings.csv", "1,5,4.0,9", ", column 'movieId': film 5 has no features"),
        ("ml-20m", "ratings.csv", "1,4", ": '1,4' has 2 fields"),
        ("ml-20m", "movies.csv", "4,Again,Drama", ", column 'movieId': film 4 is listed twice"),
        ("ml-20m", "tags.csv", "1,5,odd,9", ", column 'movieId': film 5 is not in movies.csv"),
        ("ml-1m", "ratings.dat", "x::4::5::9", ", column 'userId': 'x' is not a whole number"),
        ("ml-100k", "u.item", "2|Cut short|", ": '2|Cut short|' has 3 fields"),
    ],
)
def test_a_bad_line_is_refused_naming_file_and_row(
    tmp_path, monkeypatch, layout, name, line, expected
):
    monkeypatch.setattr(parsing, "BLOCK_BYTES", 1000)
    folder = write_movielens(tmp_path, layout)
    content = (folder / name).read_bytes() + b"\n" + line.encode()
    (folder / name).write_bytes(content)
    row = len(content.splitlines())
    with pytest.raises(InputError, match=re.escape(f"{name}, row {row}{expected}")):
        build(folder)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("ratings.csv", b"<!DOCTYPE html><html>", "ratings.csv: is an HTML page"),
        ("ratings.csv", b"movieId,userId,rating,timestamp\n4,1,5,9\n", "row 1: the header is"),
        ("ratings.csv", b"", "ratings.csv: holds no ratings"),
        ("movies.csv", b"movieId,title,genres\n1,\xe9,Drama\n", "movies.csv: is not UTF-8"),
        ("tags.csv", None, "has ratings.csv but no tags.csv"),
        ("ratings.csv", None, "is not a MovieLens data set"),
        ("u.data", b"", "holds several data sets"),
    ],
)
def test_a_wrong_or_missing_file_is_refused(tmp_path, name, content, expected):
    folder = write_movielens(tmp_path)
    (folder / name).unlink(missing_ok=True)
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=expected):
        build(folder)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda whole: whole[: len(whole) // 2], "truncated"),
        (lambda whole: whole[:200] + bytes(50) + whole[250:], ""),
        (lambda _: b"<html><body>Certificate expired", "is an HTML page"),
        (lambda _: b"userId,movieId", "is not a zip"),
    ],
)
def test_a_damaged_zip_is_refused_naming_the_file(tmp_path, damage, expected):
    archive = write_movielens(tmp_path, zipped=True)
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(InputError, match=rf"ml-latest-small\.zip.*{expected}"):
        build(archive)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"min_ratings": 500}, "The most that any has is 68"),
        ({"min_ratings": -1}, "min_ratings must be 0 or more"),
        ({"dim": 0}, "dim must be between 1 and"),
    ],
)
def test_impossible_settings_are_refused(tmp_path, settings, expected):
    with pytest.raises(InputError, match=expected):
        build(write_movielens(tmp_path), **settings)


def test_the_manual_gives_the_terms_of_use_and_how_the_task_differs_from_its_source():
    manual = " ".join((Path(__file__).parents[2] / "docs/own-data.md").read_text("utf-8").split())
    for fact in ("commercial use", "shared research results", "every rating as a like"):
        assert fact in manual
