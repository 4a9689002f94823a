"""Compiling kernels in other processes, while this one compiles those that it needs sooner."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

_asked: set[Any] = set()
_helpers: list[subprocess.Popen[bytes]] = []


def compile_ahead(*calls: tuple[Any, ...]) -> None:
    """Each call is a kernel with arguments of the types that it will get. Slow ones come first."""
    jobs = []
    for kernel, *arguments in calls:
        if kernel not in _asked:
            _asked.add(kernel)
            signature = tuple(map(kernel.typeof_pyval, arguments))
            if not kernel._cache.file(signature).exists():
                jobs.append((kernel.py_func.__module__, kernel.py_func.__name__, signature))
    if not jobs:
        return
    from joblib import cpu_count

    command = [sys.executable, "-P", "-m", __name__]
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for _ in range(min(len(jobs), cpu_count() - 1)):
        with suppress(OSError):  # whatever a helper leaves undone, this process does
            helper = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=os.environ | settings, bufsize=0, **quiet
            )
            _helpers.append(helper)
            assert helper.stdin
            helper.stdin.write(pickle.dumps(jobs))


def _help() -> None:
    """Take each job that nobody has begun, and stop as soon as the asking process has gone."""
    import gc

    gc.disable()
    jobs = pickle.load(sys.stdin.buffer)
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    for module, name, signature in jobs:
        getattr(import_module(module), name).compile(signature, wait=False)
    os._exit(0)


if __name__ == "__main__":
    _help()
