import pytest

from fedbandits.data.table import read_events
from fedbandits.errors import InputError


@pytest.fixture
def reader():
    return read_events


@pytest.fixture
def read(reader, tmp_path):
    """Save text or bytes as `events.csv`, and read that."""

    def read(content, **options):
        path = tmp_path / "events.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(path, **options)

    return read


@pytest.fixture
def refusal(read, tmp_path):
    """The message with which the content is refused, without the file's folder."""

    def refusal(content, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        return str(caught.value).replace(f"{tmp_path}/", "")

    return refusal
