"""The ways in which people and programs save a text table."""

import pytest
from data.tables import TABLE, assert_same_arrays

from fedbandits.data.table.formats import delimited

HEADER, BODY = TABLE.split("\n", 1)
SEMICOLONS = TABLE.replace(",", ";")
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in TABLE.splitlines())
FORMS = {
    "tabs": TABLE.replace(",", "\t"),
    "pipes": TABLE.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": QUOTED.replace(".", ","),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "byte-order mark": TABLE.encode("utf-8-sig"),
    "utf-16": TABLE.encode("utf-16"),
    "utf-16 with no mark": TABLE.encode("utf-16-be"),
    "utf-32": TABLE.encode("utf-32"),
    "windows encoding": TABLE.encode("cp1252"),
    "windows line ends": TABLE.replace("\n", "\r\n"),
    "old mac line ends": TABLE.replace("\n", "\r"),
    "no last line end": TABLE.rstrip(),
    "capitals and spaces": " Event ,CLIENT, Reward,price,novelty\n" + BODY,
    "line break in a header": TABLE.replace("price", '"price\n(EUR)"'),
    "spaces": TABLE.replace(",", " , "),
    "quotes": QUOTED,
    "spaces and quotes": QUOTED.replace(",", ", "),
    "empty rows": TABLE.replace("\n", "\n\n,,,,\n"),
    "rows of spaces": TABLE.replace("\n", "\n  \n,,\n"),
    "title that begins as a bitmap does": "BMI study\n" + TABLE,
    "title": 'Offers by event, "spring\n\n' + TABLE,
    "empty last column": TABLE.replace("\n", ",\n"),
    "separator after each row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after the header": HEADER + ",\n" + BODY,
    "other spellings": TABLE.replace("-0.4", "\N{MINUS SIGN}4E-1").replace("0.9", "+.9"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_table_saved_another_way_gives_the_same_events(read, form):
    assert_same_arrays(read(FORMS[form]), read(TABLE))


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "Skipped 2 lines above the header"),
        ("windows encoding", "read as Windows-1252"),
        ("decimal commas", "decimal comma"),
        ("empty last column", "Left out column 6"),
    ],
)
def test_the_user_is_told_what_was_assumed(read, form, note):
    assert note in read(FORMS[form]).description


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_refusal_names_the_line_that_an_editor_shows(refusal, line_end):
    lines = ["Title", "", "event,client,reward,x", '1,"a', 'b",1,0', "", ",,,", "2,a,oops,0"]
    assert "row 8, column 'reward': 'oops'" in refusal(line_end.join(lines))


def test_ids_and_rows_hold_across_the_blocks_of_a_long_file(read, refusal, monkeypatch):
    table = "event;client;reward;x\n" + "".join(f"{i % 97};c{i % 97};{i};0\n" for i in range(500))
    whole = read(table)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    assert_same_arrays(read(table), whole)
    assert "row 503, column 'x': '0,5'" in refusal(table + "1;c1;0.5;0\n1;c1;0;0,5\n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not a CSV, TSV, Parquet"),
        (b"SQLite format 3\0" + bytes(99), "but a .sqlite file"),
        (TABLE.encode("utf-16")[:-1], "truncated or damaged text"),
        (TABLE.replace(",", " "), "A value that holds ' ' must be in quotes"),
        (BODY, "row 1: there is no event column"),
        (TABLE + "4,paris,0.5", "row 7: '4,paris,0.5' has 3 fields, and the header has 5"),
        (TABLE.replace("0.9", "0,9"), "row 3: '1,paris,0,9,0.70,0.10' has 6 fields"),
        (TABLE + TABLE, "row 7, column 'novelty': repeats the header"),
        (TABLE.replace("0.9", "$0.9"), "Write it like -1.5, with no unit"),
        (TABLE.replace("2,São", '2,"São', 1), "row 4: a quote is not closed"),
        ('event,reward,x,client\n1,1,0,"a\n2,1,0,b\n', "row 2: a quote is not closed"),
    ],
)
def test_broken_text_is_refused_with_its_cause(refusal, content, expected):
    assert expected in refusal(content)


def rewards_table(*rewards, separator=";"):
    rows = [["event", "client", "reward", "x"], *(["1", "a", reward, "0"] for reward in rewards)]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("rewards", "decimal", "expected"),
    [
        (["1,234"], ",", [1.234]),
        (["1,234"], ".", [1234]),
        (["1.234"], ",", [1234]),
        (["1,234", "0,5"], None, [1.234, 0.5]),
        (["1.234", "0.5"], None, [1.234, 0.5]),
        (["1.234,5", "1\u00a0234,5"], None, [1234.5, 1234.5]),
        (["1,234.5"], None, [1234.5]),
        (["True", "FALSE"], None, [1, 0]),
    ],
)
def test_numbers_are_read_under_the_mark_that_is_proved_or_given(read, rewards, decimal, expected):
    assert read(rewards_table(*rewards), decimal=decimal).rewards.tolist() == expected


@pytest.mark.parametrize(
    ("rewards", "separator"),
    [(["1,234"], ";"), (["1.234"], ";"), (["1,234"], "\t"), (["1.234", "0,5"], ";")],
)
def test_an_ambiguous_number_is_refused_naming_the_option(refusal, rewards, separator):
    message = refusal(rewards_table(*rewards, separator=separator))
    assert f"row 2, column 'reward': '{rewards[0]}' is ambiguous" in message
    assert "`decimal`" in message


def test_a_number_with_the_other_mark_is_refused(refusal):
    assert "Use one mark throughout" in refusal(rewards_table("0.5", "0,5"))
    assert "not a number with a decimal comma" in refusal(rewards_table("0.5"), decimal=",")


def times_table(*times):
    rows = (f"{event};a;{time};{event};0\n" for event, time in enumerate(times))
    return "event;client;time;reward;x\n" + "".join(rows)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10", "9"),
        ("10,5", "9,5"),
        ("1700000000000000001", "1700000000000000000"),
        ("2024-01-02T00:00:00", "2024-01-01 23:59:59.5"),
        ("2024-01-01T10:00:00Z", "2024-01-01T11:00:00+02:00"),
        ("2024-01-01T00:00:00.000000002", "2024-01-01T00:00:00.000000001"),
        ("9999-12-31", "2024-01-01"),
        ("9999-12-31T23:59:59Z", "2024-01-01T00:00:00+02:00"),
        ("01/02/2024", "31/01/2024"),
        ("2/1/2024 9:00 AM", "1/31/2024 1:00 PM"),
        ("01.02.2024 08:00", "31.01.2024 09:00"),
        ("1 Feb 2024", "31 Jan 2024"),
        ("01/03/2024", "01/02/2024"),
        ("10:00", "9:30"),
    ],
)
def test_times_are_ordered_as_times_and_not_as_text(read, later, earlier):
    assert read(times_table(later, earlier)).rewards.tolist() == [1, 0]


def test_dates_whose_order_is_ambiguous_need_a_format(read, refusal):
    table = times_table("01/02/2024", "02/01/2024")
    message = refusal(table)
    assert "row 2, column 'time': '01/02/2024' is ambiguous" in message
    assert "'%d/%m/%Y' or '%m/%d/%Y'" in message
    assert read(table, time_format="%d/%m/%Y").rewards.tolist() == [1, 0]
    assert read(table, time_format="%m/%d/%Y").rewards.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("times", "time_format", "expected"),
    [
        (["2024-01-01", "2024-02-30"], None, "row 3, column 'time': '2024-02-30' is not a time"),
        (["2024-01-01", "now"], None, "row 3, column 'time': 'now' is not a time"),
        (["31/01/2024", "01/31/2024"], None, "row 3, column 'time'"),
        (["2024-01-01 10:00", "2024-01-01 10:00Z"], None, "only one has a time zone"),
        (["Monday"], None, "`time_format`"),
        (["1", ""], None, "row 3, column 'time': is empty"),
        (["2024-01-01"], "%d/%m/%Y", "is not a time of the form '%d/%m/%Y'"),
        (["2024-01-01"], "%Q", "is not valid"),
        (["2024-01-01"], "YYYY-MM-DD", "has no field"),
    ],
)
def test_an_unreadable_time_is_refused(refusal, times, time_format, expected):
    assert expected in refusal(times_table(*times), time_format=time_format)
