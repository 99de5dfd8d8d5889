import subprocess
import sys
import time

import numpy as np
import pytest
from data.tables import assert_same_arrays

from fedbandits.data import prepared
from fedbandits.data.records import Decisions, Events, Films, Ratings
from fedbandits.errors import InputError

MATRIX, NUMBERS = np.eye(2), np.arange(2)
SITUATIONS = (MATRIX, np.empty((2, 0), np.uint16), MATRIX[0], MATRIX[1])
RECORDS = [
    Events(MATRIX, MATRIX[0], None, NUMBERS, NUMBERS, "São Paulo\nsecond line"),
    Events(MATRIX, MATRIX[0], MATRIX[1], NUMBERS, NUMBERS, ""),
    Events(MATRIX, MATRIX[0], None, NUMBERS, NUMBERS, "", 5.0, MATRIX[1], NUMBERS, True),
    Decisions(*SITUATIONS, NUMBERS, 2, None, None, None, False, 1.0, "labelled rows"),
    Decisions(*SITUATIONS, NUMBERS, 2, MATRIX[0], MATRIX[1], NUMBERS, True, 9.0, "a log"),
    Ratings(MATRIX, NUMBERS, NUMBERS + 1, NUMBERS + 2, NUMBERS + 3, "ratings"),
    Films(NUMBERS, MATRIX, "films"),
]


@pytest.fixture
def path(tmp_path):
    prepared.save(RECORDS[0], tmp_path / "kept.data")
    return tmp_path / "kept.data"


@pytest.mark.parametrize("record", RECORDS)
def test_a_record_comes_back_as_it_was(path, record):
    prepared.save(record, path)
    loaded = prepared.load(path, type(record))
    assert_same_arrays(loaded, record)
    assert loaded.description == record.description
    assert list(path.parent.iterdir()) == [path]


def test_events_that_the_first_release_stored_still_open(tmp_path):
    names = ("features", "rewards", "offsets", "clients", "description")
    entries = {name: getattr(RECORDS[0], name) for name in names}
    np.savez(tmp_path / "old.npz", fedbandits_format=1, kind="Events", **entries)
    assert_same_arrays(prepared.load(tmp_path / "old.npz"), RECORDS[0])


def test_the_bytes_do_not_depend_on_the_clock(path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    prepared.save(prepared.load(path), path)
    assert path.read_bytes() == before


def test_a_file_cut_anywhere_or_with_a_changed_value_is_refused(path):
    whole = path.read_bytes()
    changed = whole.replace(MATRIX.tobytes(), (2 * MATRIX).tobytes())
    for content in [changed, b"<html>", *(whole[:end] for end in range(0, len(whole), 97))]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"kept\.data: is truncated, damaged"):
            prepared.load(path)


def test_a_foreign_or_missing_file_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", features=MATRIX)
    with pytest.raises(InputError, match=r"other\.npz: .* not data stored by fedbandits"):
        prepared.load(tmp_path / "other.npz")
    with pytest.raises(InputError, match="absent: no such file"):
        prepared.load(tmp_path / "absent")


def test_another_kind_or_format_is_refused(path, monkeypatch):
    with pytest.raises(InputError, match="holds Events, not Films"):
        prepared.load(path, Films)
    monkeypatch.setattr(prepared, "FORMAT", 2)
    with pytest.raises(InputError, match="has format 1, and this version reads format 2"):
        prepared.load(path)


def test_what_simulations_import_stays_light():
    script = (
        "import sys\n"
        "from fedbandits.data import arrays, prepared, records\n"
        "from fedbandits.data.movielens import layouts, releases\n"
        "print({'pandas', 'pyarrow', 'sklearn', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
