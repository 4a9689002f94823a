"""The compile cache and the two ways of compiling, each in processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import crpgram

PROGRAM = """
from crpgram.kit.compiled import cache, jit
from helper import step
cache.LISTENERS.append(lambda is_kept: print("compiling"))
@jit.kernel
def double(x):
    return 2 * step(x)
print(double(20))
"""
HELPER = "from crpgram.kit.compiled.jit import leaf\n@leaf\ndef step(x):\n    return x + 1\n"
TAGGER = """
import sys, numba
numba.__version__ = sys.argv[1]
import crpgram
fit = crpgram.start("nursery", sweeps=5, prior="pitman-yor", settings={"tags": 3}).resume()
print("crpgram.kit.compiled.internals" in sys.modules, fit.traces()["log_joint"].round(8).tolist())
"""


def python(*arguments, status=0, limit=None, **variables):
    def restrict():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    home = {"PYTHONPATH": str(Path(crpgram.__file__).parents[1]), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | home | variables,
        capture_output=True,
        text=True,
        preexec_fn=limit and restrict,
    )
    assert done.returncode == status, done.stderr
    return (done.stdout + done.stderr).strip()


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "helper.py").write_text(HELPER)
    cache = str(tmp_path / "cache")
    return lambda **more: python(tmp_path / "program.py", NUMBA_CACHE_DIR=cache, **more).split()


def test_stale_or_damaged_code_is_compiled_again(run, tmp_path):
    assert run() == ["compiling", "42"]
    for pattern, damage in (
        ("*.nbi", lambda content: b""),
        ("*.nbc", lambda content: content[:300] + bytes(900) + content[1200:]),
    ):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert run() == ["compiling", "42"]
    assert run() == ["42"]
    (tmp_path / "helper.py").write_text(HELPER.replace("+ 1", "+ 2"))
    assert run() == ["compiling", "44"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_cache_stops_nothing(run):
    assert run(limit=2000)[-1] == run()[-1] == "42"


def test_an_untested_numba_gives_the_same_trace():
    import numba

    private, public = (python("-c", TAGGER, v).split(" ", 1) for v in (numba.__version__, "9.9.9"))
    assert public == ["False", private[1]]


def test_disabling_the_compiler_gets_one_sentence():
    said = python("-m", "crpgram", "train", "miniscan", status=2, NUMBA_DISABLE_JIT="1")
    assert said.endswith("unset NUMBA_DISABLE_JIT") and "\n" not in said
