"""Codes, ids, repeated headers, sparse first rows, and features that give the answer away."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.datasets import load_digits, load_iris

from fedbandits.data.table import read_labels, read_log
from fedbandits.data.table.sheet import arrow_reader
from fedbandits.errors import InputError


@pytest.fixture
def reader():
    return read_labels


def pets(rows=60):
    rng = np.random.default_rng(0)
    labels = rng.choice(["cat", "dog", "owl"], rows)
    return pd.DataFrame({"weight": rng.integers(30, 60, rows) / 10, "label": labels})


def with_codes():
    return pets().assign(reason=["1", "7", "8", "2", "1", "7", "8", "2", "1", "1,2"] * 6)


def test_a_refused_column_of_codes_is_read_with_the_option_that_the_refusal_names(read, refusal):
    text = with_codes().to_csv(index=False)
    assert "`categories` option (--category)" in refusal(text)
    assert "`categories` option (--category)" in refusal(
        text.replace('"1,2"', "2; 6", 1).replace('"1,2"', "3")
    )
    table = read(text, categories=["Reason"])
    assert table.indicators[:10, 0].tolist() == [0, 3, 4, 2, 0, 3, 4, 2, 0, 1]
    assert table.numbers.shape == (60, 1)


def test_categories_must_be_features(refusal):
    text = pets().to_csv(index=False)
    assert "Did you mean 'weight'?" in refusal(text, categories=["wieght"])
    assert "lists 'label', which is no feature" in refusal(text, categories=["label"])
    assert "must be a list" in refusal(text, categories="weight")


def test_pandas_category_type_makes_categories_unless_all_are_numbers():
    frame = with_codes().replace({"1,2": "2; 6"}).astype({"reason": "category"})
    frame.loc[10:, "reason"] = "1"
    assert "5 standardised indicators: 'reason'" in read_labels(frame).description
    frame["reason"] = pd.Categorical([1, 2, 3] * 20)
    assert "though typed as categories: 'reason'" in read_labels(frame).description
    assert read_labels(frame, categories=["reason"]).width == 5


def test_a_label_that_is_a_quantity_is_named_as_the_cause():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((1500, 30))).assign(label=rng.integers(500, size=1500) / 4)
    with pytest.raises(InputError, match="group its values") as caught:
        read_labels(frame)
    assert "components" not in str(caught.value)
    assert "Warning: 'label' holds" in read_labels(frame, features=[0]).description
    assert "Warning" not in read_labels(frame.assign(label=np.arange(1500) % 100)).description


@pytest.mark.parametrize(
    ("header", "is_id"),
    [("userid", True), ("USERID", True), ("top_itemid", True), ("paid", False), ("lipid", False)],
)
def test_an_id_is_left_out_though_its_words_run_together(header, is_id):
    table = read_labels(pets().assign(**{header: np.arange(60) ** 2}))
    assert table.width == (2 if is_id else 3)


@pytest.mark.parametrize("joint", ["", "\N{BYTE ORDER MARK}"])
def test_files_that_were_joined_with_their_headers_are_refused(refusal, joint):
    text = joint.join(["a,b,label\n" + "1,2,x\n2,1,y\n" * 3] * 3)
    assert "row 8, column 'label': repeats the header. Remove all 2 such rows." in refusal(text)


def test_a_class_may_have_the_name_of_its_column(read):
    assert read("a,spam\n1,spam\n2,ham\n4,spam\n", label="spam").arm_names == ("ham", "spam")


@pytest.mark.parametrize(
    ("top", "label", "rows"),
    [
        (",,x\n,,y\n", 3, 62),
        (",,rare\n\n", 3, 61),
        ("My pets,,\n,,\n,,x\n", 3, 61),
        (",My pets,\n", 3, 60),
        ("x,,\n", 1, 61),
        ("My pets,,\n", 1, 60),
    ],
)
def test_first_rows_with_gaps_are_data_and_titles_are_not(read, top, label, rows):
    body = "0.5,0.25,x\n0.75,0.5,y\n" if label == 3 else "x,0.5,0.25\ny,0.75,0.5\n"
    assert len(read(top + body * 30, header=False, label=label).arms) == rows


@pytest.mark.parametrize(
    "leak",
    [
        lambda labels: 1 * (labels == "cat"),
        lambda labels: labels.str.upper(),
        lambda labels: labels.map({"cat": 4.5, "dog": 1, "owl": 2}),
    ],
)
def test_a_copy_of_the_label_is_warned_of(leak):
    frame = pets().assign(copy=lambda frame: leak(frame["label"]))
    assert "the label alone decides the values of 'copy'," in read_labels(frame).description
    assert "Warning" not in read_labels(frame, ignore=["copy"]).description


def test_a_copy_of_a_logs_click_is_warned_of():
    log = pets().rename(columns={"label": "arm"}).assign(reward=[0, 1, 0] * 20)
    described = read_log(log.assign(clicked=log["reward"] > 0)).description
    assert "the reward alone decides the values of 'clicked'," in described


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_features_that_only_predict_the_label_well_are_no_leak(load):
    assert "Warning" not in read_labels(load(as_frame=True).frame, "target").description


def test_arrow_reads_from_memory_of_its_own():
    data = b"1,2\n3,4\n"
    buffer = arrow_reader(data).read_buffer()
    assert buffer.to_pybytes() == data
    assert buffer.address != pa.py_buffer(data).address
