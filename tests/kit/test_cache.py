"""The compile cache and the two ways of compiling, each in processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pytest

import crpgram
from crpgram.kit.compiled.jit import kernel, record
from crpgram.kit.compiled.weights import draw

KERNELS = """
from crpgram.corpus.limits import MAX_SENTENCE
from crpgram.kit.compiled.jit import kernel
@kernel
def double(x):
    return 2 * (x + MAX_SENTENCE)
"""
PROGRAM = """
from crpgram.families.tsg.added import MAX_SENTENCE, double
from crpgram.kit.compiled import ahead, cache
cache.LISTENERS.append(lambda *given: print("compiling"))
{}
print(double(20) - 2 * MAX_SENTENCE)
"""
TAGGER = """
import sys, numba
numba.__version__ = sys.argv[1]
import crpgram
fit = crpgram.start("nursery", "hmm", sweeps=5, prior="pitman-yor", settings={"tags": 3}).resume()
print("crpgram.kit.compiled.internals" in sys.modules, fit.traces()["log_joint"].round(8).tolist())
"""


def python(*arguments, status=0, limit=None, **variables):
    def restrict():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    done = subprocess.run(
        [sys.executable, "-P", *arguments],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        preexec_fn=limit and restrict,
    )
    assert done.returncode == status, done.stderr
    return (done.stdout + done.stderr).strip()


@pytest.fixture
def run(tmp_path):
    """Runs a kernel of its own in a copy of the package."""
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(crpgram.__file__).parent, tmp_path / "a/crpgram", ignore=ignored)
    (copy / "families/tsg/added.py").write_text(KERNELS)

    def run(home="a", code="", **more):
        places = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path / home)}
        return python("-c", PROGRAM.format(code), **places, **more).split()

    return run


def test_code_is_compiled_again_only_if_it_is_stale_or_damaged(run, tmp_path):
    assert run(limit=2000) == run() == ["compiling", "40"]  # the first finds the disk full
    (file,) = (path for path in tmp_path.rglob("double-*") if not path.suffix)
    file.write_bytes(file.read_bytes()[:300] + bytes(900) + file.read_bytes()[1200:])
    assert run() == ["compiling", "40"]
    other = shutil.copytree(tmp_path / "a", tmp_path / "b") / "crpgram"
    (other / "families/hmm/model.py").write_text("# no kernel of another family can reach this")
    assert run("b") == ["40"]
    with (other / "corpus/limits.py").open("a") as limits:
        limits.write("MAX_SENTENCE += 1")
    assert run("b") == ["compiling", "40"]


def test_another_process_compiles_ahead(run):
    code = """import joblib; joblib.cpu_count = lambda: 2
ahead.compile_together(iter([(double, 1), (double, 1.5)]))
print(ahead._helpers[0].wait())"""
    assert run(code=code)[-2:] == ["0", "40"]  # so the last call had nothing left to compile


def test_plain_numba_can_call_a_routine_that_calls_another():
    assert numba.njit(lambda weights: draw(weights, 0.9))(np.ones(2)) == 1


def test_an_untested_numba_gives_the_same_trace():
    private, public = (python("-c", TAGGER, v).split(" ", 1) for v in (numba.__version__, "9.9.9"))
    assert public == ["False", private[1]]


def test_disabling_the_compiler_gets_one_sentence():
    said = python("-m", "crpgram", "train", "miniscan", status=2, NUMBA_DISABLE_JIT="1")
    assert said.endswith("unset NUMBA_DISABLE_JIT") and "\n" not in said


class Inner(NamedTuple):
    table: np.ndarray
    row: np.void


class Outer(NamedTuple):
    scale: tuple[float, bool]
    inner: Inner
    column: np.ndarray


@kernel
def add_up(outer):
    outer.inner.row.total = outer.inner.table[1, -1] * outer.scale[0] + outer.column.sum()
    outer.column[0] = outer.scale[1]


def test_a_kernel_reads_and_writes_through_the_address_of_a_nested_tuple():
    rows, table = np.zeros(2, record(total=float)), np.arange(6.0).reshape(2, 3)
    outer = Outer((10.0, True), Inner(table, rows[1]), table[:, 1])
    held = sys.getrefcount(table), sys.getrefcount(outer.inner.row)
    add_up(outer._replace(column=np.zeros(9)[::2]))
    table[0, 1] = 7
    add_up(outer)
    assert rows["total"].tolist() == [0, 61] and table[0, 1] == 1
    assert held == (sys.getrefcount(table), sys.getrefcount(outer.inner.row))
