"""The MovieLens data sets that can be downloaded by name."""

CREDIT = "MovieLens data by GroupLens: Harper and Konstan, 2015, doi:10.1145/2827872."

# The MD5 of each zip, as third parties list it. `ml-latest-small` may change, so it has none.
MD5S: dict[str, str | None] = {
    "ml-latest-small": None,
    "ml-100k": "0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "c4d9eecfca2ab87c1945afe126590906",
    "ml-20m": "cd245b17a1ae2cc31bb14903e1204af3",
    "ml-25m": "6b51fb2759a8657d3bfcbfc42b592ada",
    "ml-32m": "d472be332d4daa821edc399621853b57",
}
NAMES = tuple(MD5S)


def official_url(name: str) -> str:
    return f"https://files.grouplens.org/datasets/movielens/{name}.zip"
