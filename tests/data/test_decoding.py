import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fedbandits.data.decoding import decoded

WESTERN = ["São Paulo", "ÉÀ", "€", "\xa0", "“q”", "±", "½ ²", "°C", "007", '"', "|", "\n"]
OTHERS = ["東京", "Москва", "😀", "\N{MINUS SIGN}4"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(data=st.data())
def test_text_that_is_nothing_like_prose_comes_back_as_it_was(encoding, data):
    words = st.sampled_from(WESTERN if encoding == "cp1252" else WESTERN + OTHERS)
    text = "event,client\n" + "".join(f"1,{word}\n" for word in data.draw(st.lists(words)))
    assert decoded(text.encode(encoding))[0] == text


def test_only_an_encoding_that_nothing_proves_is_named():
    assert decoded("name: Café".encode()) == ("name: Café", None)
    assert decoded(b"name: 5 \x80") == ("name: 5 €", "Windows-1252")
    assert decoded(b"name: Caf\xe9\x81") == ("name: Café\x81", "Latin-1")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["가격,x\n1,2\n", "Имя,x\nЖ,1", "x,y\n1,東京"])
def test_utf_16_with_no_mark_may_begin_or_end_in_another_script(encoding, text):
    assert decoded(text.encode(encoding)) == (text, None)


def test_an_empty_file_is_empty_text_and_nothing_is_logged(caplog):
    assert decoded(b"") == decoded(b"\xef\xbb\xbf") == ("", None)
    assert not caplog.records
