"""After an upgrade in place, no machine code that was compiled from the older source runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import ntkg

CALLER = """
from ntkg.compiled import compiled
from ntkg.part.callee import inner


@compiled
def outer():
    return inner()
"""
CALLEE = "from ntkg.compiled import compiled\n\n\n@compiled\ndef inner():\n    return {}\n"


def test_a_change_to_a_callee_reaches_its_cached_caller(tmp_path):
    part = tmp_path / "ntkg" / "part"
    part.mkdir(parents=True)
    for name in ("__init__.py", "compiled.py"):
        shutil.copy(Path(ntkg.__file__).with_name(name), part.parent)
    (part / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def result_and_cache_hits():
        code = "from ntkg.part.caller import outer; print(outer(), len(outer.stats.cache_hits))"
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (part / "callee.py").write_text(CALLEE.format(1))
    assert result_and_cache_hits() == ["1", "0"]
    assert result_and_cache_hits() == ["1", "1"]
    (part / "callee.py").write_text(CALLEE.format(20))
    assert result_and_cache_hits() == ["20", "0"]


def test_without_a_home_the_cache_goes_to_a_private_temporary_folder(tmp_path):
    (tmp_path / "home").touch()  # nothing can be made under a file, even by root
    environment = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    environment["PYTHONPATH"] = str(Path(ntkg.__file__).parents[1])
    code = "import numba; from ntkg.data.timeline import span; "
    code += "print(span.stats.cache_path, numba.config.CACHE_DIR)"

    def cache_folders():
        return subprocess.check_output(
            [sys.executable, "-c", code], env=environment, text=True
        ).split()

    (ours,) = cache_folders()  # and the host's own setting stays empty
    private = tmp_path / f"ntkg-compiled-{os.getuid()}"
    assert Path(ours).is_relative_to(private)
    private.chmod(0o777)  # others could have put code there
    assert cache_folders() == ["None"]
