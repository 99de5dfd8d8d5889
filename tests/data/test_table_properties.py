"""Properties of the table reader, on generated tables."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
from data.tables import TABLE, assert_same_arrays
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fedbandits.data.table import read_events
from fedbandits.errors import InputError

quick = settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
ids = st.sampled_from(["007", "7", "NA", "nan", "1e3"]) | st.text(
    "ab1é€,;|\t\"' .\n", min_size=1, max_size=5
).map(lambda name: name.strip() or "x")
numbers = st.floats(-1e6, 1e6)


@st.composite
def frames(draw):
    dim = draw(st.integers(1, 3))
    rows = []
    for event in draw(st.lists(ids, min_size=1, max_size=5, unique=True)):
        client, time = draw(ids), draw(st.integers(-3, 3))
        for _ in range(draw(st.integers(1, 3))):
            rows.append([event, client, time, *(draw(numbers) for _ in range(dim + 1))])
    headers = ["event", "client", "time", "reward", *(f"x{i}" for i in range(dim))]
    return pd.DataFrame(draw(st.permutations(rows)), columns=headers)


@st.composite
def saved(draw, frame):
    """The frame as a text file, and the decimal mark used."""
    decimal = draw(st.sampled_from(".,"))
    buffer = io.StringIO()
    writer = csv.writer(
        buffer,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    )
    writer.writerows(draw(st.sampled_from([[], [["Offers, 2024"], []]])))
    writer.writerow(map(draw(st.sampled_from([str, str.upper, " {} ".format])), frame.columns))
    for event, client, *values in frame.itertuples(index=False):
        writer.writerow([event, client, *(repr(value).replace(".", decimal) for value in values)])
        writer.writerows(draw(st.sampled_from([[], [[]], [[""] * frame.shape[1]], [[" "]]])))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    compress = draw(st.sampled_from([bytes, gzip.compress]))
    return compress(buffer.getvalue().encode(encoding)), decimal


@quick
@given(frames(), st.data())
def test_a_table_saved_any_way_gives_the_same_events(read, frame, data):
    expected = read_events(frame)
    content, decimal = data.draw(saved(frame))
    assert_same_arrays(read(frame.to_parquet()), expected)
    assert_same_arrays(read(content, decimal=decimal), expected)
    outcome = _outcome(read, content)
    if isinstance(outcome, str):
        assert "is ambiguous" in outcome
    else:
        assert_same_arrays(outcome, expected)


@quick
@given(frames())
def test_events_agree_with_a_plain_grouping_of_the_rows(frame):
    groups = [rows for _, rows in frame.groupby("event", sort=False)]
    groups.sort(key=lambda rows: rows["time"].iloc[0])
    ordered = pd.concat(groups)
    features = ordered.filter(like="x").to_numpy()
    clients = pd.Series([rows["client"].iloc[0] for rows in groups])

    events = read_events(frame, scale_columns=False)
    assert events.rewards.tolist() == ordered["reward"].tolist()
    assert np.diff(events.offsets).tolist() == [len(rows) for rows in groups]
    assert events.clients.tolist() == pd.factorize(clients)[0].tolist()
    scale = max(1, np.linalg.norm(features, axis=1).max())
    np.testing.assert_allclose(events.features, features / scale, rtol=2e-6, atol=1e-300)


@settings(quick, max_examples=300)
@given(
    st.integers(0, len(TABLE)),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text('",;.\n\r \0-e1', max_size=4).map(str.encode),
)
def test_a_damaged_table_is_read_or_refused_but_never_crashes(read, start, length, patch):
    content = TABLE.encode()
    outcome = _outcome(read, content[:start] + patch + content[start + length :])
    if isinstance(outcome, str):
        assert "events.csv" in outcome
    else:
        assert np.linalg.norm(outcome.features, axis=1).max() <= 1 + 1e-6
        assert outcome.offsets[-1] == len(outcome.rewards)


def _outcome(read, content):
    try:
        return read(content)
    except InputError as error:
        return str(error)
