"""What can be checked here of other systems, and of the files that describe the package."""

import os
import shutil
import sys
import tomllib

import pytest
import yaml
from commands import ROOT, SMALL, call

import fedbandits as fb

# The libraries are loaded first, since they take this system for the POSIX one that it is.
WITHOUT_POSIX = """
import os, signal, sys
import numba, pandas, typer
for name in ("fcntl", "grp", "pwd", "pty", "resource", "termios"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "sysconf", "uname", "O_ASYNC", "O_NONBLOCK"):
    delattr(os, name)
for name in ("SIGALRM", "SIGIO", "SIGKILL"):
    delattr(signal, name)
"""
COMMAND = [sys.executable, "-c", WITHOUT_POSIX + "from fedbandits.cli import main; main()"]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["fedlinucb", str(ROOT / "examples/thompson.py")])
def test_simulating_needs_nothing_from_posix(algorithm):
    regret = f"fb.simulate(fb.Problem.generate(**{SMALL}), {algorithm!r}).totals['regret']"
    expected = eval(regret)
    code = f"{WITHOUT_POSIX}import fedbandits as fb; print({regret})"
    assert float(call([sys.executable, "-c", code]).stdout) == expected


@pytest.mark.slow
def test_without_posix_a_study_is_planned_but_points_to_wsl(here):
    assert "simulation jobs" in call(COMMAND, "plan", "quick").stdout
    (line,) = call(COMMAND, "reproduce", "quick", status=2).stderr.splitlines()
    assert "WSL" in line
    assert not list(here.iterdir())


@pytest.mark.parametrize(("is_too_old", "asked_for"), [(True, "3.11"), (False, "python3")])
def test_make_has_uv_fetch_python_only_if_it_must(tmp_path, is_too_old, asked_for):
    (tmp_path / "python3").write_text(f"#!/bin/sh\nexit {int(is_too_old)}\n")
    (tmp_path / "python3").chmod(0o755)
    make = [shutil.which("make"), "--dry-run", "--file", ROOT / "Makefile", "quick"]
    outer = [name for name in ("UV", "PYTHON", "MAKEFLAGS") if name in os.environ]
    unset = [word for name in outer for word in ("-u", name)]
    commands = call(["env", *unset, f"PATH={tmp_path}", *make], cwd=tmp_path).stdout
    assert "python3 -m venv .uv\n" in commands
    assert f"--python {asked_for} " in commands


def test_the_files_that_describe_the_package_agree():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    (locked,) = (package for package in packages if package["name"] == "fedbandits")
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert fb.__version__ == project["version"] == locked["version"] == citation["version"]
    for pinned in (each for each in project["dependencies"] if "<" in each):
        assert f"- {pinned}\n" in (ROOT / "environment.yml").read_text()
