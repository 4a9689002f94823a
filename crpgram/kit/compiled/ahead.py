"""Compiling several kernels at once, in this process and in helpers that it starts."""

from __future__ import annotations

import gc
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from crpgram.errors import InputError
from crpgram.kit.compiled.cache import writable_home

_asked: set[Any] = set()
_helpers: list[subprocess.Popen[bytes]] = []


def compile_together(calls: Iterator[tuple[Any, ...]]) -> None:
    """Each call is a kernel, and arguments of the types that it will get.

    Helpers work from the front and this process from the back, so neighbours should share
    routines. If the first is compiled already, the others are not looked at.
    """
    if (first := next(calls))[0] in _asked or multiprocessing.parent_process():  # cores are busy
        return
    _asked.add(first[0])
    if first[0]._cache.file(_signature(first)).exists():
        return
    from joblib import cpu_count

    jobs = [(c[0].__module__, c[0].__name__, _signature(c)) for c in (first, *calls)]
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    options: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options |= {"stdin": subprocess.PIPE, "bufsize": 0, "env": os.environ | settings}
    with suppress(OSError, InputError):  # whatever a helper leaves undone, this process does
        writable_home()
        for _ in range(min(len(jobs) // 2, cpu_count() - 1)):
            _helpers.append(
                helper := subprocess.Popen([sys.executable, "-Pm", __name__], **options)
            )
            assert helper.stdin
            helper.stdin.write(pickle.dumps(jobs))
        _take(jobs[:0:-1] if _helpers else [])


def _signature(call: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(map(call[0].typeof_pyval, call[1:]))


def _take(jobs: list[tuple[str, str, Any]]) -> None:
    """Do each job that no other process has begun."""
    for module, name, signature in jobs:
        getattr(import_module(module), name).compile(signature, wait=False)


if __name__ == "__main__":
    gc.disable()
    given = pickle.load(sys.stdin.buffer)
    # Standard input closes when the asking process has gone.
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    _take(given)
    os._exit(0)
