"""Which files a study takes a plugin's results to depend on."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import call

from fedbandits.plugins.contents import changed, digest_of_content

PLUGIN = """
import os, sqlite3, subprocess, tempfile
from pathlib import Path
import numpy as np, pandas as pd, pyarrow.parquet as pq
from fedbandits.plugins import depends_on

np.memmap("mapped")[0]
pd.read_parquet("frame.parquet")
pq.ParquetFile("file.parquet").read()
pd.read_parquet("parts")
sqlite3.connect("base.db").execute("select * from t")
subprocess.run(["cat", depends_on("declared")], capture_output=True)
Path("optional").exists()

try:
    open("default-after-failure")
except FileNotFoundError:
    Path("default-after-failure").write_text("1")
if not os.path.exists("default-after-test"):
    Path("default-after-test").write_text("1")
Path("default-after-test").read_text()
if not Path("default-by-renaming").is_file():
    Path("partial").write_text("1")
    os.replace("partial", "default-by-renaming")

if not os.path.exists("out"):
    os.makedirs("out")
if not os.path.exists("out/log"):
    Path("out/log").write_text("header")
print("line", file=open("out/log", "a"))
Path("scratch").write_text("1")
Path("scratch").read_text()
with tempfile.NamedTemporaryFile() as file:
    file.write(b"1")

Path("counter").write_text(Path("counter").read_text() + "1")
np.memmap("mapped-counter")[0] += 1
"""
WORKER = """
import json
from fedbandits.plugins import load_module, tracking
tracking.start({})
load_module("mine.py")
print(json.dumps([tracking.inputs(), tracking.warnings()]))
"""


@pytest.mark.slow
def test_every_way_to_read_is_tracked_and_no_output_is(here):
    Path("mine.py").write_text(PLUGIN)
    Path("parts").mkdir()
    for name in ("mapped", "declared", "counter", "mapped-counter"):
        Path(name).write_text("1")
    for name in ("frame.parquet", "file.parquet", "parts/0.parquet"):
        pd.DataFrame({"x": np.ones(1)}).to_parquet(name)
    with closing(sqlite3.connect("base.db")) as base:
        base.execute("create table t (x)")

    inputs, warnings = json.loads(call([sys.executable, "-c", WORKER]).stdout)
    assert changed(inputs, {}) == []
    files = ["mapped", "frame.parquet", "file.parquet", "base.db", "declared", "optional"]
    files += ["default-after-failure", "default-after-test", "default-by-renaming"]
    outputs = ["out/log", "scratch", "counter", "mapped-counter"]
    for name in [*files, *outputs, "parts/1.parquet"]:
        Path(name).write_text("edited")
    assert set(changed(inputs, {})) == {*files, "parts"}
    assert [warning.split()[7] for warning in warnings] == ["counter,", "mapped-counter,"]


def test_comments_and_docstrings_are_no_part_of_a_plugins_digest():
    def digest(source, name="mine.py"):
        return digest_of_content(name, source.encode())

    plain = "def bonus():\n    return 1\n"
    explained = '"""Mine."""\n# Why.\ndef bonus():\n    """The bonus."""\n\n    return (1)  # one\n'
    assert digest(explained) == digest(plain)
    assert digest(plain.replace("1", "1.0")) != digest(plain)
    assert digest(explained, "notes.txt") != digest(plain, "notes.txt")
    assert digest("x = (") != digest("y = (")
