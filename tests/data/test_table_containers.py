"""Compressed files, Parquet, DataFrames and `.npz`, and the limits on their size."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from data.tables import TABLE, assert_same_arrays
from pyarrow import parquet

from fedbandits.data import limits
from fedbandits.data.arrays import check_arrays
from fedbandits.data.table import read_events
from fedbandits.data.table.formats import unpack
from fedbandits.errors import InputError

ARRAYS = {
    "contexts": np.full((3, 2, 4), 0.25),
    "rewards": np.arange(6.0).reshape(3, 2),
    "clients": np.array([4, 0, 4]),
    "means": np.ones((3, 2)),
    "noise_levels": np.array([0.1, 0, 0.3]),
    "rounds": np.array([0, 0, 1]),
}


def frame():
    return pd.read_csv(io.StringIO(TABLE))


def zipped(content, names=("events.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return buffer.getvalue()


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


COMPRESSORS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "lz4": lambda content: pa.compress(content, "lz4", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_compression_is_recognised_whatever_the_extension(read, compression):
    for content in (TABLE.encode(), frame().to_parquet()):
        assert_same_arrays(read(COMPRESSORS[compression](content)), read(TABLE))


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_a_truncated_archive_is_refused_naming_the_file(refusal, compression):
    message = refusal(COMPRESSORS[compression](TABLE.encode())[:-12])
    assert message.startswith("events.csv: ")
    assert "truncated" in message


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\n<!DOCTYPE html>\n<html><body>Sign in</body></html>", "is an HTML page"),
        (frame().to_parquet()[:-20], "truncated or damaged Parquet"),
        (frame().to_parquet(compression=None).replace(b"paris", b"par\xffs"), "damaged Parquet"),
        (npz(**ARRAYS)[:-20], "truncated"),
        (zipped(TABLE, ["a.csv", "b.csv"]), "holds 2 files ('a.csv', 'b.csv')"),
        (zipped("", ["[Content_Types].xml", "xl/workbook.xml"]), "Save the sheet as CSV"),
        (npz(contexts=ARRAYS["contexts"]), "has no array 'rewards', 'clients'"),
        (npz(**ARRAYS | {"clients": np.array([{}, {}, {}])}), "not a whole array of numbers"),
        (npz(**ARRAYS | {"contexts": np.ones((3, 2, 4))}), "the largest norm is 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_file_that_holds_no_events_is_refused_naming_it(refusal, content, expected):
    message = refusal(content)
    assert message.startswith("events.csv: ")
    assert expected in message


def test_a_tar_archive_is_refused_as_one(refusal):
    member = tarfile.TarInfo("events.csv")
    member.size = len(TABLE.encode())
    assert "but a .tar file" in refusal(gzip.compress(member.tobuf() + TABLE.encode()))


def test_a_changed_reward_fails_parquets_page_checksum(read, refusal):
    whole = frame().to_parquet(compression=None, write_page_checksum=True, write_statistics=False)
    assert_same_arrays(read(whole), read(TABLE))
    message = refusal(whole.replace(np.float64(0.9).tobytes(), np.float64(0.8).tobytes()))
    assert message.startswith("events.csv: ")
    assert "damaged" in message


def test_the_year_9999_plays_last_in_parquet_as_spark_writes_it(read):
    times = [datetime(9999, 12, 31), datetime(2024, 1, 1)]
    table = {"event": [1, 2], "client": [1, 1], "time": times, "reward": [1, 0], "x": [0, 0]}
    buffer = io.BytesIO()
    parquet.write_table(pa.table(table), buffer, use_deprecated_int96_timestamps=True)
    assert read(buffer.getvalue()).rewards.tolist() == [0, 1]


def test_a_path_that_is_no_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: no such file"):
        read_events(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_events(tmp_path)


def test_an_npz_keeps_its_client_numbers_and_lists_what_is_not_used(read, refusal):
    events = read(npz(**ARRAYS, theta=np.zeros(4)))
    assert_same_arrays(events, check_arrays(**ARRAYS))
    assert "Not used: 'theta'" in events.description
    assert "are for tables" in refusal(npz(**ARRAYS), features=["x"])
    assert "are for tables" in refusal(npz(**ARRAYS), reward_unit=5)


FRAMES = {
    "plain": frame,
    "categories": lambda: frame().astype({"client": "category", "event": "category"}),
    "nullable": lambda: frame().convert_dtypes(),
    "objects": lambda: frame().astype(object),
    "text": lambda: frame().astype(str),
    "decimals": lambda: frame().assign(price=[Decimal(str(x)) for x in frame()["price"]]),
    "named index": lambda: frame().set_index(["event", "client"]),
    "unnamed index": lambda: frame().set_axis([9, 3, 5, 1, 2]),
    "empty row": lambda: frame().reindex([0, 1, 99, 2, 3, 4]),
    "times": lambda: frame().assign(time=pd.to_datetime(frame()["event"], unit="D", utc=True)),
    "dates": lambda: frame().assign(time=pd.to_datetime(frame()["event"], unit="D").dt.date),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_dataframe_and_its_parquet_give_the_events_of_the_csv(read, form):
    table = FRAMES[form]()
    assert_same_arrays(read_events(table), read(TABLE))
    assert_same_arrays(read(table.to_parquet()), read(TABLE))


def test_reading_leaves_the_dataframe_as_it_was():
    table = frame().assign(price=100.0)
    assert "Scaled" in read_events(table).description
    assert table.equals(frame().assign(price=100.0))


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("price", [0, 0, np.nan, 0, 0], r"row 3 \(index 'c'\), column 'price': an empty or NaN"),
        ("price", [0, 0, "free", 0, 0], r"row 3 \(index 'c'\), column 'price': 'free'"),
        ("price", ["0", "0", None, " 0", "0"], r"row 3 \(index 'c'\), column 'price'"),
        ("price", [[0.1]] * 5, "column 'price': holds list"),
        ("client", ["a", "a", None, "b", "c"], "row 3 .* column 'client': is empty"),
        ("client", pd.cut(range(5), 2), "column 'client': holds struct"),
        ("client", [[1]] * 5, "column 'client': holds list"),
        ("reward", [1, None, None, 0, 1], "Every arm needs a reward"),
        ("seen", pd.Timestamp("2024-01-01"), "column 'seen': holds timestamp"),
    ],
)
def test_a_bad_value_in_a_dataframe_is_refused(column, values, expected):
    with pytest.raises(InputError, match=expected):
        read_events(frame().set_axis(list("abcde")).assign(**{column: values}))


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zipped])
def test_a_table_beyond_the_limit_is_refused_from_its_head_alone(refusal, monkeypatch, compress):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    monkeypatch.setattr(unpack, "HEAD_BYTES", 1 << 16)
    monkeypatch.setattr(unpack.Content, "read", lambda _: pytest.fail("read the whole file"))
    values = np.random.default_rng(0).random(50_000)
    table = "event,client,reward,x\n" + "".join(f"1,a,0,{value:.9f}\n" for value in values)
    message = refusal(compress(table.encode()))
    assert "rows, and the limit is 1,000" in message
    estimate = int(message.split("about ")[1].split()[0].replace(",", ""))
    assert 5_000 < estimate < 55_000


@pytest.mark.parametrize(
    ("limit", "unit"),
    [
        ("MAX_ROWS", "rows"),
        ("MAX_COLUMNS", "columns"),
        ("MAX_VALUES", "of"),
        ("MAX_BYTES", "bytes"),
    ],
)
def test_each_limit_holds_for_each_kind_of_file(refusal, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 3)
    for content in (TABLE, frame().to_parquet(), npz(**ARRAYS)):
        message = refusal(content)
        assert f" {unit}" in message
        assert "the limit is 3." in message
