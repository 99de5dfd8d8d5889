"""What a worker can be asked to do.

Each step imports its own libraries, to start quickly.
"""

from typing import Any

from fedbandits.errors import FedbanditsError
from fedbandits.pipeline import fingerprints
from fedbandits.pipeline import publish as publishing
from fedbandits.pipeline.dispatch import Answer


def download(*, source: str, options: dict[str, Any], output: str) -> None:
    from fedbandits.data import movielens

    movielens.download(options["movielens"], output, options["url"], options["md5"])


def film_features(*, source: str, options: dict[str, Any], output: str) -> None:
    from fedbandits.data import movielens, prepared

    prepared.save(movielens.film_features(source, options["dim"]), output)


def liked_events(*, source: str, options: dict[str, Any], films: str, output: str) -> Answer:
    from fedbandits.data import movielens, prepared, records

    ratings = movielens.liked_events(
        source, prepared.load(films, records.Films), options["min_ratings"]
    )
    prepared.save(ratings, output)
    return Answer([ratings.description])


def read_table(*, source: str, options: dict[str, Any], output: str) -> Answer:
    from fedbandits.data import prepared, table

    reading = {key: options[key] for key in ("columns", "features", "decimal", "time_format")}
    events = table.read_events(source, **reading)
    prepared.save(events, output)
    return Answer([events.description])


def simulate(*, modules: list[str], plugin_files: list[str], **batch: Any) -> Answer:
    from fedbandits.simulation.job import simulate_batch

    if fingerprints.of_run(modules, plugin_files, batch["data"] is not None) != batch["code"]:
        raise FedbanditsError("the code was edited while the study ran; run the same command again")
    return Answer([f"{batch['played']}: {note}" for note in simulate_batch(**batch)])


def gather(**arguments: Any) -> None:
    from fedbandits.analysis.gather import gather

    gather(**arguments)


def conclude(**arguments: Any) -> None:
    from fedbandits.analysis.conclude import conclude

    conclude(**arguments)


def draw(**arguments: Any) -> None:
    from fedbandits.pipeline.notebooks import run_notebook

    run_notebook(**arguments)


def report(**arguments: Any) -> None:
    from fedbandits.report.render import write_report

    write_report(**arguments)


publish = publishing.publish
install_redrawn = publishing.install_redrawn
