"""Tables as they come: with gaps, no header, spaces, ids, or a reward column for each arm."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from commands import ROOT
from data.tables import TABLE, assert_same_arrays
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler, normalize

import fedbandits as fb
from fedbandits.data import prepared
from fedbandits.data.table import read_events, read_labels, read_log

FEATURES = ["size", "colour", "weight"]


@pytest.fixture
def reader():
    return read_labels


@pytest.fixture
def fruit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)).round(2), columns=FEATURES)
    return frame.assign(label=np.where(frame["size"] > 0, "ripe", "green"))


@pytest.fixture
def holey(fruit):
    fruit.loc[[0, 7, 8], "size"] = np.nan
    fruit.loc[[8, 30], "weight"] = np.nan
    return fruit


@pytest.mark.parametrize("mark", ["", "NA", "NaN", "?", " n/a "])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}])
def test_gaps_are_filled_as_scikit_learn_fills_them(read, holey, mark, form):
    rows = read(holey.to_csv(index=False, na_rep=mark, **form))
    filled = SimpleImputer(add_indicator=True).fit_transform(holey[FEATURES])
    # Each indicator follows its own column.
    standard = StandardScaler().fit_transform(filled[:, [0, 3, 1, 2, 4]])
    expected = normalize(np.c_[np.ones(60), standard])
    np.testing.assert_allclose(rows.vectors(range(60)), expected, atol=1e-12)
    assert "Filled 5 gaps" in rows.description
    assert "3 in 'size', 2 in 'weight'" in rows.description
    assert_same_arrays(rows, read_labels(holey))


def test_rows_with_gaps_can_be_dropped_or_refused(read, refusal, holey):
    text = holey.to_csv(index=False)
    dropped = read(text, missing="drop")
    assert_same_arrays(dropped, read_labels(holey.dropna()))
    assert "Left out 4 rows with a gap" in dropped.description
    assert "3 in 'size', 2 in 'weight'. The first is at row 2" in refusal(text, missing="refuse")


@pytest.mark.parametrize(("classes", "mark"), [(["a", "b"], ""), (["1", "2"], "?")])
def test_a_row_with_no_label_is_left_out_and_counted(read, fruit, classes, mark):
    fruit["label"] = classes * 30
    expected = read_labels(fruit.drop(index=[3, 4]))
    fruit.loc[[3, 4], "label"] = mark
    rows = read(fruit.to_csv(index=False))
    assert_same_arrays(rows, expected)
    assert "Left out 2 rows with no label" in rows.description


def test_a_refusal_names_the_files_own_row_after_others_are_left_out(refusal, fruit):
    fruit = fruit.astype(str)
    fruit.loc[3, "label"] = ""
    fruit.loc[10, "size"] = "big"
    assert refusal(fruit.to_csv(index=False)).startswith("events.csv, row 12, column 'size'")


def test_a_logged_row_with_no_reward_is_left_out_and_blanks_for_0_are_warned_of():
    log = pd.DataFrame({"arm": list("ababab"), "reward": [1, 0, None, 1, 0, 1]})
    assert read_log(log).rewards.tolist() == [1, 0, 1, 0, 1]
    assert "Left out 1 row with no reward" in read_log(log).description
    assert "Warning" not in read_log(log).description
    assert "Warning: every reward that is left" in read_log(log.replace(0, np.nan)).description


def test_event_tables_refuse_gaps():
    events = pd.read_csv(io.StringIO(TABLE))
    events.loc[1, "price"] = np.nan
    with pytest.raises(fb.InputError, match=r"row 2.*'price'"):
        read_events(events)


@pytest.mark.parametrize("title", ["", "|batch 3 of the survey\n", "# a, b, c, d\n"])
@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("label", [-1, "-1", 4])
def test_a_file_with_no_header_keeps_its_first_row(read, fruit, title, separator, label):
    text = title + fruit.to_csv(index=False, header=False, sep=separator)
    assert_same_arrays(read(text, header=False, label=label), read_labels(fruit))


@pytest.mark.parametrize("label", ["label", "ripe", -1])
def test_a_first_row_of_data_is_refused_naming_the_option(refusal, fruit, label):
    assert "--no-header" in refusal(fruit.to_csv(index=False, header=False), label=label)


@pytest.mark.parametrize(
    "names", [[0, 1, 2, 3], [2021, 2022, 2023, "class"], [0.5, 0.1, 0.9, "label"]]
)
def test_a_header_of_numbers_still_loads(read, fruit, names):
    text = fruit.set_axis(names, axis=1).to_csv(index=False)
    assert_same_arrays(read(text, label=names[-1]), read_labels(fruit))


@pytest.mark.parametrize("as_words", [False, True])
def test_a_header_is_never_read_as_a_row(refusal, fruit, as_words):
    if as_words:
        fruit[FEATURES] = np.where(fruit[FEATURES] > 0, "high", "low")
    message = refusal(fruit.to_csv(index=False), header=False, label=-1)
    assert "row 1: reads as the names of columns" in message


def test_columns_may_be_aligned_with_spaces(read, fruit):
    assert_same_arrays(read(fruit.to_string(index=False)), read_labels(fruit))


def test_a_header_that_pandas_numbered_is_never_read_as_a_row(refusal, fruit):
    text = fruit.set_axis(range(4), axis=1).to_csv(index=False)
    assert "row 1: reads as the names of columns" in refusal(text, header=False, label=-1)


def test_the_header_that_numpy_writes_may_begin_with_its_hash(read, fruit):
    text = "# " + fruit.to_csv(index=False, sep=" ")
    assert_same_arrays(read(text), read_labels(fruit))


@pytest.mark.parametrize(
    "line",
    ['{} {}   {}\t"{}"', '{} {}\t{} "{}"', "{}\t{}\t{}\t{}", "{},{},{},{}", "{}; {}; {}; {}"],
)
def test_with_no_header_spaces_in_a_cell_are_told_from_those_between_cells(read, fruit, line):
    fruit["label"] = fruit["label"].map({"ripe": "grade 1", "green": "grade 2"})
    text = "\n".join(line.format(*row) for row in fruit.to_numpy())
    assert_same_arrays(read(text, header=False, label=-1), read_labels(fruit))


def test_arff_is_named_under_any_number_of_comments(refusal):
    assert "ARFF" in refusal("% a note, with a comma\n" * 300 + "@RELATION fruit\n@data\n1,a\n")


@pytest.mark.parametrize("name", ["user_id", "userId", "User ID", "id"])
def test_a_numeric_id_is_left_out_unless_it_is_listed(fruit, name):
    with_id = fruit.assign(**{name: np.arange(60) % 7})
    assert_same_arrays(read_labels(with_id), read_labels(fruit))
    assert f"Left out '{name}'" in read_labels(with_id).description
    assert read_labels(with_id, features=[name, *FEATURES]).width == 5


@pytest.mark.parametrize("name", ["paid", "ACID", "id_checks"])
def test_other_names_with_those_letters_are_features(fruit, name):
    assert read_labels(fruit.assign(**{name: np.arange(60) % 7})).width == 5


@pytest.mark.parametrize("features", [[], ["size"]])
def test_each_arm_pays_from_its_own_column(fruit, features):
    table = fruit[[*features, "label"]].assign(
        time=range(60), b=fruit["colour"] * 10, a=fruit["weight"]
    )
    problem = fb.Problem.from_labels(table, rewards=["a", "b"], clients=2)
    assert (problem.arm_names, problem.dim) == (["a", "b"], 2 * (1 + len(features)))
    run = fb.simulate(problem, "linucb", noise_scale=1, record_pulls=True)
    paid = table[["a", "b"]].to_numpy()
    earned = paid[np.arange(60), run.pulls["arm"]].sum()
    assert run.totals["reward"] == pytest.approx(earned)
    assert run.totals["regret"] == pytest.approx(paid.max(axis=1).sum() - earned)


def test_names_follow_the_order_of_play_and_are_stored(tmp_path, fruit):
    table = fruit.assign(client=["north", "007", "east"] * 20, time=-np.arange(60))
    prepared.save(read_labels(table), tmp_path / "stored.npz")
    problem = fb.Problem.from_record(prepared.load(tmp_path / "stored.npz"))
    (block,) = problem.blocks()
    right_arms = block.rewards.reshape(60, 2).argmax(axis=1)
    assert [problem.client_names[client] for client in block.clients] == [*table["client"]][::-1]
    assert [problem.arm_names[arm] for arm in right_arms] == [*table["label"]][::-1]
    events = fb.Problem.from_table(pd.read_csv(io.StringIO(TABLE)))
    assert events.client_names == ["paris", "São Paulo"]


def test_the_description_says_how_many_clients_got_rows(fruit):
    problem = fb.Problem.from_labels(fruit, clients=20, skew=0.01)
    (block,) = problem.blocks()
    assert f"only {len(set(block.clients))} of the 20 clients got rows" in problem.description


def test_the_docs_say_by_name_what_each_hospital_earns(here, capsys, holey):
    table = holey.rename(columns={"label": "num"}).assign(dataset=["Bern", "Oslo"] * 30)
    table.to_csv("heart-disease.csv", index=False)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/own-data.md").read_text(), re.S)
    (code,) = [block for block in blocks if "hospital" in block]
    names = {}
    exec(code, names)
    assert names["earned"].isin([0, 1]).all()
    assert re.fullmatch(r"(\w+ \{'Bern': [\d.]+, 'Oslo': [\d.]+\}\n){2}", capsys.readouterr().out)


def test_a_long_table_reads_in_order_of_time_as_it_does_when_sorted(fruit):
    table = fruit.sample(10_000, replace=True, random_state=0)
    table["time"] = np.random.default_rng(0).permutation(10_000)
    table["crate"] = np.where(table["weight"] > 0, "large", "small")
    rows = read_labels(table)
    by_time = table.sort_values("time")
    np.testing.assert_array_equal(rows.numbers, by_time[FEATURES])
    np.testing.assert_array_equal(rows.indicators[:, 0], by_time["crate"] == "small")
