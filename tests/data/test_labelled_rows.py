"""Classification tables, and the features that they share with logs."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from data.tables import assert_same_arrays
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from fedbandits.data import limits
from fedbandits.data.table import read_labels
from fedbandits.data.table.columns import reduction
from fedbandits.data.table.formats import unpack
from fedbandits.errors import InputError

ROWS = 60


@pytest.fixture
def reader():
    return read_labels


def plants(rows=ROWS):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "height": rng.normal(50, 9, rows).round(2),
            "petals": rng.integers(3, 9, rows),
            "thorny": rng.random(rows) < 0.3,
            "colour": rng.choice(["red", "écru", "?"], rows),
            "soil": rng.choice(["clay", "sand", None], rows),
            "kingdom": "plant",
            "stems": 0.1,
            "remarks": np.nan,
            "label": rng.choice([2, 10, 9], rows),
        }
    )


def standardised(frame):
    features = frame.drop(columns="label").fillna({"soil": ""})
    features = pd.get_dummies(features).astype(float)
    features = features.loc[:, features.nunique() > 1]
    return ((features - features.mean()) / features.std(ddof=0)).to_numpy()


def unit_rows(features):
    vectors = np.column_stack([np.ones(len(features)), features])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def all_vectors(decisions):
    return decisions.vectors(np.arange(len(decisions.arms)))


def test_rows_become_standardised_unit_vectors_and_classes_become_arms():
    found = read_labels(plants())
    np.testing.assert_allclose(all_vectors(found), unit_rows(standardised(plants())), atol=1e-12)
    assert found.arms.tolist() == plants()["label"].map({2: 0, 9: 1, 10: 2}).tolist()
    assert (found.arm_count, found.width, found.reward_unit, found.is_timed) == (3, 10, 1, False)
    assert (found.rewards, found.propensities, found.clients) == (None, None, None)
    assert found.indicators.shape == (ROWS, 2)
    for fact in ("60 labelled rows", "d = 10 x 3 = 30", "constant: 'kingdom', 'stems'"):
        assert fact in found.description


def test_digits_have_620_dimensions():
    digits = read_labels(load_digits(as_frame=True).frame, label="target")
    assert digits.width * digits.arm_count == 620


@pytest.mark.parametrize("components", [None, 4])
def test_vectors_have_the_same_bytes_however_the_rows_are_cut(components):
    found = read_labels(load_digits(as_frame=True).frame[:99], "target", components=components)
    order = np.random.default_rng(0).permutation(99)
    parts = [found.vectors(rows) for rows in np.split(order, [0, 1, 3, 10, 75])]
    assert np.concatenate(parts).tobytes() == all_vectors(found)[order].tobytes()


def test_the_order_of_the_rows_changes_no_rows_arm_or_vector():
    forwards, backwards = read_labels(plants()), read_labels(plants()[::-1])
    assert backwards.arms[::-1].tolist() == forwards.arms.tolist()
    np.testing.assert_allclose(all_vectors(backwards)[::-1], all_vectors(forwards), atol=1e-12)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.to_csv(sep=";", decimal=",", index=False).encode("cp1252"),
        lambda frame: gzip.compress(f"Plants\n\n{frame.to_csv(sep='|')}".encode("utf-16")),
        lambda frame: frame.astype({"colour": "category"}).to_parquet(),
    ],
)
def test_every_form_of_the_table_gives_the_same_decisions(read, save):
    assert_same_arrays(read(save(plants())), read_labels(plants()))


def test_time_orders_the_rows_and_clients_are_numbered_in_that_order(read):
    table = "site,time,x,label\na,2024-03-01,1,p\nb,2024-01-01,2,q\nc,2024-01-01,4,r\n"
    found = read(table, columns={"client": "site"})
    assert (found.arms.tolist(), found.clients.tolist()) == ([1, 2, 0], [0, 1, 2])
    assert found.is_timed
    assert all_vectors(found)[:, 1].argsort().tolist() == [2, 0, 1]


TIMES = pd.date_range("2024-01-01", periods=ROWS, freq="7h", tz="UTC")


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("No", np.arange(1, ROWS + 1)[::-1]),
        ("Id", np.arange(ROWS) ** 2),
        ("visitId", np.arange(ROWS) ** 2),
        ("timestamp", 1.7e9 + np.arange(ROWS) * 1.5),
        ("seen", TIMES),
        ("seen", TIMES.astype(str)),
        ("seen", TIMES.strftime("%d/%m/%Y %H:%M")),
    ],
)
def test_a_column_that_only_names_the_rows_is_left_out_with_a_note(header, values):
    found = read_labels(plants().assign(**{header: values}))
    assert_same_arrays(found, read_labels(plants()))
    assert f"Left out {header!r}" in found.description


def test_other_distinct_numbers_are_features_and_so_is_a_row_number_on_request():
    frame = plants().assign(income=np.arange(ROWS) ** 2, id=np.arange(ROWS))
    assert read_labels(frame).width == 11
    assert read_labels(frame, features=["id"]).width == 2


def test_text_with_too_many_values_is_refused_until_it_is_ignored():
    frame = plants().assign(name=[f"plant {row}" for row in range(ROWS)])
    with pytest.raises(InputError, match=r"column 'name': has 60 different texts.*`ignore`"):
        read_labels(frame)
    assert_same_arrays(read_labels(frame, ignore=["name"]), read_labels(plants()))


def test_a_no_break_space_makes_no_new_client_class_or_category(read):
    found = read("client,city,label\na b,a b,a b\na\xa0b,a\xa0b,a\xa0b\nc,c,c\n")
    assert (found.clients.tolist(), found.arms.tolist(), found.width) == ([0, 0, 1], [0, 0, 1], 3)


@pytest.mark.parametrize("twin", ["RED", "red.", "\uff52\uff45\uff44"])
def test_values_that_look_alike_stay_apart_and_the_user_is_told(read, twin):
    found = read(f"colour,label\nred,a\n{twin},b\n")
    assert f"'red' and '{twin}' in 'colour' are different" in found.description


def test_a_scale_that_ends_in_a_word_is_text():
    assert read_labels(plants().assign(doors=["2", "3", "4", "more"] * 15)).width == 14


@pytest.mark.parametrize("row", [0, 7])
@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("height", cell) for cell in ("tall", "inf", "5 cm", "1e305")),
        ("petals", "six"),
        ("label", "label"),
    ],
)
def test_a_bad_cell_is_refused_by_row_and_column(refusal, row, column, cell):
    frame = plants().astype(object)
    frame.loc[row, column] = cell
    assert refusal(frame.to_csv()).startswith(f"events.csv, row {row + 2}, column {column!r}")


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_columns_unit_does_not_matter(size):
    scaled = read_labels(plants().assign(height=plants()["height"] * size))
    np.testing.assert_allclose(all_vectors(scaled), all_vectors(read_labels(plants())), atol=1e-12)


@pytest.mark.parametrize(
    ("changes", "options", "expected"),
    [
        ({}, {"label": "color"}, "Did you mean 'colour'\\? The `label` option"),
        ({}, {"label": "height"}, "holds no classes"),
        ({}, {"label": "kingdom"}, "holds only 'plant'"),
        ({}, {"features": ["stems"]}, "no feature that varies"),
        ({}, {"ignore": ["label"]}, "named twice"),
        ({}, {"ignore": ["hieght"]}, "no column 'hieght' to ignore"),
        ({}, {"columns": {"reward": "height"}}, "unknown role 'reward'"),
        *(({}, {"components": bad}, "components must be") for bad in (0, 2.5, True, "3")),
        ({"x": [[1]] * ROWS}, {}, "column 'x': holds list"),
        ({"x": ["$1", "$2"] * 30}, {}, "row 1 .* column 'x'.*no unit"),
    ],
)
def test_a_table_or_option_that_makes_no_sense_is_refused(changes, options, expected):
    with pytest.raises(InputError, match=expected):
        read_labels(plants().assign(**changes), **options)


def test_arrays_are_not_labelled_rows(refusal):
    buffer = io.BytesIO()
    np.savez(buffer, label=[0, 1])
    assert "an `.npz` holds events" in refusal(buffer.getvalue())


def test_a_table_that_is_too_wide_is_refused_until_it_is_reduced():
    frame = pd.DataFrame(np.random.default_rng(0).random((200, 100))).assign(
        label=[*range(100)] * 2
    )
    assert read_labels(frame, ignore=[0]).width == 100
    with pytest.raises(InputError, match=r"d = 10,100, .* is 10,000.*`components`.*at most 99"):
        read_labels(frame)
    assert read_labels(frame, components=5).width == 6


def test_a_long_file_is_refused_as_too_wide_from_its_head_alone(read, refusal, monkeypatch):
    table = plants(500).to_csv()
    whole = read(table)
    monkeypatch.setattr(unpack, "HEAD_BYTES", 2000)
    assert_same_arrays(read(table), whole)
    monkeypatch.setattr(limits, "MAX_DIMENSION", 29)
    monkeypatch.setattr(unpack.Content, "read", lambda _: pytest.fail("read the whole file"))
    assert "d = 30" in refusal(table)


@pytest.mark.parametrize(("components", "kept"), [(3, 3), (50, 7)])
def test_components_are_the_principal_ones(monkeypatch, components, kept):
    monkeypatch.setattr(reduction, "BLOCK_VALUES", 1)
    frame = plants(2100)
    left, sizes, _ = np.linalg.svd(standardised(frame), full_matrices=False)
    found = read_labels(frame, components=components)
    expected = unit_rows((left * sizes)[:, :kept])
    signs = np.sign((all_vectors(found) * expected).sum(axis=0))
    np.testing.assert_allclose(all_vectors(found), expected * signs, atol=1e-8)
    assert f"{np.sum(sizes[:kept] ** 2) / np.sum(sizes**2):.0%} of the" in found.description


def test_components_have_the_same_bytes_at_any_thread_count():
    frame = pd.DataFrame(np.random.default_rng(0).random((900, 300))).assign(label=[0, 1] * 450)
    found = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.add(all_vectors(read_labels(frame, components=20)).tobytes())
    assert len(found) == 1
