"""`make` under a Python that is too old, and with a .venv that is too old or broken."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# It passes for the given version, and its `-m venv` makes an environment that installs nothing.
STAND_IN = """#!{python}
import pathlib, shutil, sys
sys.version_info = {version}
if sys.argv[1] == "-c":
    exec(sys.argv[2])
venv = pathlib.Path(sys.argv[-1])
if "--clear" in sys.argv:
    shutil.rmtree(venv, ignore_errors=True)
(venv / "bin").mkdir(parents=True, exist_ok=True)
for name in ("python", "python3"):
    if not (venv / "bin" / name).exists():
        shutil.copy(__file__, venv / "bin" / name)
for name in ("pip", "ntkg"):
    (venv / "bin" / name).write_text("#!/bin/sh\\necho " + name + " under {version[1]}")
    (venv / "bin" / name).chmod(0o755)
"""


@pytest.fixture
def checkout(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "Makefile", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    for folder, version in {"old": (3, 9), "new": (3, 12)}.items():
        python = tmp_path / folder / "python3"
        python.parent.mkdir()
        python.write_text(STAND_IN.format(python=sys.executable, version=version))
        python.chmod(0o755)
    return tmp_path


def make_demo(checkout, first_on_path, *options):
    environment = {"PATH": f"{checkout / first_on_path}:{os.environ['PATH']}"}
    command = ["make", "demo", *options]
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("options", [[], ["PYTHON=no-such-python"]])
def test_an_old_python_is_refused_and_the_next_try_works(checkout, options):
    refused = make_demo(checkout, "old", *options)
    assert refused.returncode and "3.11 or later" in refused.stderr and "PYTHON=" in refused.stderr
    assert not (checkout / ".venv").exists()
    assert "ntkg under 12" in make_demo(checkout, "old", "PYTHON=new/python3").stdout
    assert make_demo(checkout, "old").stdout == ".venv/bin/ntkg demo\nntkg under 12\n"


def test_a_venv_that_is_too_old_is_rebuilt(checkout):
    subprocess.run(["old/python3", "-m", "venv", ".venv"], cwd=checkout, check=True)
    assert "ntkg under 12" in make_demo(checkout, "new").stdout


@pytest.mark.parametrize("lost", ["python", "pip"])
def test_a_broken_venv_is_rebuilt(checkout, lost):
    make_demo(checkout, "new")
    (checkout / ".venv/bin" / lost).unlink()
    assert "pip under 12" in make_demo(checkout, "new").stdout
    assert (checkout / ".venv/bin" / lost).exists()
