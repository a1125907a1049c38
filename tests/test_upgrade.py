"""After an upgrade in place, no machine code that was compiled from the older source runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ntkg

CALLER = """
from numba import njit

from ntkg.part.callee import inner


@njit(cache=True)
def outer():
    return inner()
"""
CALLEE = "from numba import njit\n\n\n@njit(cache=True)\ndef inner():\n    return {}\n"


def test_a_change_to_a_callee_reaches_its_cached_caller(tmp_path):
    part = tmp_path / "ntkg" / "part"
    part.mkdir(parents=True)
    shutil.copy(Path(ntkg.__file__), part.parent)
    (part / "caller.py").write_text(CALLER)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def result_and_cache_hits():
        code = "from ntkg.part.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (part / "callee.py").write_text(CALLEE.format(1))
    assert result_and_cache_hits() == ["1", "0"]
    assert result_and_cache_hits() == ["1", "1"]
    (part / "callee.py").write_text(CALLEE.format(20))
    assert result_and_cache_hits() == ["20", "0"]
