"""MovieLens as a bandit task, after Li and Wang (2022)."""

from fedbandits.data.movielens.features import film_features
from fedbandits.data.movielens.fetch import download
from fedbandits.data.movielens.layouts import source_files
from fedbandits.data.movielens.likes import liked_events

__all__ = ["download", "film_features", "liked_events", "source_files"]
