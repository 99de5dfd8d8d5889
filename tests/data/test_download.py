"""Downloads, from a loopback server that each test starts."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from data.movielens_files import write_movielens

from fedbandits.data.movielens import download
from fedbandits.errors import InputError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.end_headers()
        is_dropped = self.server.requests <= self.server.drops
        self.wfile.write(self.server.body[:100] if is_dropped else self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between retries
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body = write_movielens(tmp_path / "served", zipped=True).read_bytes()
        server.status, server.withheld, server.drops, server.requests = 200, 0, 0, 0
        server.url = f"http://127.0.0.1:{server.server_port}/data.zip"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "cache" / "films.zip"


def test_a_data_set_with_no_listed_hash_is_saved(server, target):
    assert download("ml-latest-small", target, server.url) == target
    assert target.read_bytes() == server.body
    assert list(target.parent.iterdir()) == [target]


def test_a_dropped_connection_is_retried(server, target):
    server.drops = 1
    download("ml-latest-small", target, server.url)
    assert (server.requests, target.read_bytes()) == (2, server.body)


def test_the_zip_has_the_mode_of_any_new_file(server, target, tmp_path):
    (tmp_path / "usual").touch()
    download("ml-latest-small", target, server.url)
    assert target.stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_checked_copy_is_kept_and_a_damaged_one_is_replaced(server, target):
    md5 = hashlib.md5(server.body).hexdigest()
    download("ml-20m", target, server.url, md5)
    download("ml-20m", target, server.url, md5.upper())
    assert server.requests == 1
    target.write_bytes(server.body[:100])
    download("ml-20m", target, server.url, md5)
    assert target.read_bytes() == server.body


@pytest.mark.parametrize(
    ("name", "fault", "expected"),
    [
        ("ml-latest-small", {"status": 404}, "404"),
        ("ml-latest-small", {"withheld": 1000}, "IncompleteRead"),
        ("ml-latest-small", {"body": b"<html>Sign in</html>"}, "is an HTML page"),
        ("ml-latest-small", {"body": b"PK\x03\x04 cut short"}, "truncated"),
        ("ml-20m", {}, "expected md5:cd245b17a1ae2cc31bb14903e1204af3"),
        ("ml-32m", {}, "expected md5:d472be332d4daa821edc399621853b57"),
    ],
)
def test_a_failure_leaves_nothing_and_points_to_a_local_copy(server, target, name, fault, expected):
    vars(server).update(fault)
    with pytest.raises(InputError, match=expected) as caught:
        download(name, target, server.url)
    assert server.url in str(caught.value)
    assert "local copy" in str(caught.value)
    assert list(target.parent.iterdir()) == []


def test_a_misspelt_name_is_refused_before_any_request(server, target):
    with pytest.raises(InputError, match="Did you mean 'ml-100k'"):
        download("ml100k", target, server.url)
    assert server.requests == 0
