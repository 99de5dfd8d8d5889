"""The package works without its checkout."""

import os
import shutil
import sys

import pytest
from commands import ROOT, call

pytestmark = [
    pytest.mark.install,
    pytest.mark.skipif(not os.environ.get("FEDBANDITS_TEST_INSTALL"), reason="opt-in"),
]


def test_the_wheel_in_an_empty_folder_with_a_space(tmp_path):
    uv = [shutil.which(os.environ.get("UV", "uv"))]
    home, work = tmp_path / "my venv", tmp_path / "my work"
    work.mkdir()
    call(uv, "build", "--out-dir", tmp_path / "dist", cwd=ROOT)
    call(uv, "venv", "--python", sys.executable, home, cwd=ROOT)
    (wheel,) = tmp_path.glob("dist/*.whl")
    call(uv, "pip", "install", "--no-compile-bytecode", "--python", home, wheel, cwd=ROOT)
    command = [home / "bin/fedbandits"]

    assert "trade-off" in call(command, "plan", cwd=work).stdout
    assert "simulate" in call(command, "reproduce", "--cores", 2, "--", "-n", cwd=work).stdout
    call(command, "init", cwd=work)
    flags = "--configfile", "study.yaml", "--config", "seeds=2"
    assert "async-comm-bound" in call(command, "reproduce", "--cores", 2, *flags, cwd=work).stdout
    assert "data:image/png" in (work / "results/my-study/report.html").read_text()
    assert "only in" in call(command, "compare", "results/my-study", cwd=work, status=1).stdout
