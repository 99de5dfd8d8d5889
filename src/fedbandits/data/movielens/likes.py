"""Events from ratings: each film that a frequent rater liked, in time order."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fedbandits.data.movielens.layouts import locate
from fedbandits.data.movielens.parsing import RawRatings, read_ratings
from fedbandits.data.movielens.releases import CREDIT
from fedbandits.data.records import Films, Ratings
from fedbandits.data.wording import counted
from fedbandits.errors import InputError

LIKED_ABOVE = 3


def liked_events(source: str | Path, films: Films, min_ratings: int) -> Ratings:
    """One event for each rating above 3 by a user with more than `min_ratings` ratings."""
    if min_ratings < 0:
        raise InputError(f"min_ratings must be 0 or more, not {min_ratings}.")
    dataset = locate(source)
    ratings = read_ratings(dataset, films.ids)
    label = dataset.label(dataset.layout.ratings)

    users, counts = np.unique(ratings.users, return_counts=True)
    frequent = users[counts > min_ratings]
    if not len(frequent):
        raise InputError(
            f"{label}: no user has more than min_ratings = {min_ratings:,} ratings. "
            f"The most that any has is {counts.max():,}."
        )
    liked = np.flatnonzero(np.isin(ratings.users, frequent) & (ratings.stars > LIKED_ABOVE))
    if not len(liked):
        raise InputError(
            f"{label}: no user with more than {min_ratings:,} ratings gave one above {LIKED_ABOVE}."
        )
    # Ties go by user and film, so the order of the file's rows does not matter.
    liked = liked[np.lexsort((ratings.films[liked], ratings.users[liked], ratings.times[liked]))]
    clients, user_of_client = pd.factorize(ratings.users[liked])
    rated, offsets = _rated_by_client(ratings, user_of_client, films)

    lines = [
        f"MovieLens: {counted(len(liked), 'event')}, {counted(len(user_of_client), 'client')}, "
        "played in time order.",
        f"Clients are the users with more than {counted(min_ratings, 'rating')}, of "
        f"{counted(len(users), 'user')}; events are their ratings above {LIKED_ABOVE}.",
    ]
    if idle := len(frequent) - len(user_of_client):
        lines.append(f"Left out {counted(idle, 'such user')} with no rating above {LIKED_ABOVE}.")
    lines += [
        films.description,
        f"SHA-256 of {' + '.join(dataset.layout.files)}: {dataset.sha256()}.",
        CREDIT,
    ]
    return Ratings(
        items=films.features,
        liked=np.searchsorted(films.ids, ratings.films[liked]),
        clients=clients,
        rated=rated,
        offsets=offsets,
        description="\n".join(lines),
        client_names=tuple(map(str, user_of_client)),
    )


def _rated_by_client(
    ratings: RawRatings, user_of_client: NDArray[np.int32], films: Films
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every film that each client rated, as `(rated, offsets)`.

    Client `c` rated the films `rated[offsets[c]:offsets[c + 1]]`, which are sorted positions in
    `films`.
    """
    kept = np.isin(ratings.users, user_of_client)
    by_user = np.argsort(user_of_client)
    film_count = len(films.ids)
    # Each pair of a client and a film becomes one number, so that one sort in place orders both.
    pairs = by_user[np.searchsorted(user_of_client[by_user], ratings.users[kept])]
    pairs *= film_count
    pairs += np.searchsorted(films.ids, ratings.films[kept])
    pairs.sort()
    pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    offsets = np.searchsorted(pairs, np.arange(len(user_of_client) + 1) * film_count)
    pairs %= film_count
    return pairs, offsets
