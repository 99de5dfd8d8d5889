"""Film features: TF-IDF of genres and tags, SVD, columns standardised, rows of norm 1."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

from fedbandits.data.movielens.layouts import locate
from fedbandits.data.movielens.parsing import read_terms
from fedbandits.data.records import Films
from fedbandits.data.wording import counted
from fedbandits.errors import InputError

MAX_DIM = 1000
ROUNDING_NOISE = 1e-9


def film_features(source: str | Path, dim: int) -> Films:
    """`dim` features for every film in `source`, a MovieLens folder or zip.

    Where the terms span fewer than `dim` directions, as the 18 genres of the layouts without
    tags do, the remaining features are zero and the description says so.
    """
    if not 1 <= dim <= MAX_DIM:
        raise InputError(f"dim must be between 1 and {MAX_DIM:,}, not {dim}.")
    dataset = locate(source)
    terms = read_terms(dataset)
    ids = sorted(terms)
    documents = [[term.strip().casefold() for term in terms[i] if term.strip()] for i in ids]
    if not any(documents):
        raise InputError(f"{dataset.label(dataset.layout.films)}: no film has a genre or a tag.")

    weights = TfidfVectorizer(analyzer=list).fit_transform(documents)
    # Sorting gives films with the same terms exactly the same features.
    weights.sort_indices()
    # One thread keeps the result reproducible, as BLAS orders its sums by its thread count.
    with threadpool_limits(limits=1):
        _, _, directions = randomized_svd(
            weights, min(dim, *weights.shape), n_oversamples=25, n_iter=20, random_state=0
        )
    informative = _unit_rows(_standardised(weights @ directions.T))
    used = informative.shape[1]
    if used == 0:
        raise InputError(f"{dataset.label(dataset.layout.films)}: all films have the same terms.")

    description = (
        f"{counted(len(ids), 'film')} with {counted(dim, 'feature')}, from the TF-IDF of "
        f"{weights.shape[1]:,} {'genres and tags' if dataset.layout.tags else 'genres'}."
    )
    if used < dim:
        description += f" These span {counted(used, 'direction')}, so the other features are zero."
    features = np.zeros((len(ids), dim))
    features[:, :used] = informative
    return Films(np.array(ids, dtype=np.int64), features, description)


def _standardised(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Standardise the columns that vary. A constant one would turn into rounding noise."""
    varying = scores[:, scores.std(axis=0) > ROUNDING_NOISE]
    return np.asarray((varying - varying.mean(axis=0)) / varying.std(axis=0))


def _unit_rows(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale each row to norm 1. A row that is only rounding noise becomes zeros."""
    norms = np.linalg.norm(scores, axis=1, keepdims=True)
    return np.asarray(scores / np.where(norms > ROUNDING_NOISE, norms, np.inf))
