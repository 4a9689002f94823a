"""Keeping compiled code on disk, so that it is never stale, damaged or in the way.

Numba's own cache notices an edit to a kernel's file alone, belongs to one installation, and
crashes on a damaged file. Here a file is named by all that its code depends on, and begins with
a checksum. Where it cannot be read or written, the kernel is just compiled.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from crpgram.bundled import source_digest
from crpgram.errors import InputError

LISTENERS: list[Callable[[str, bool], None]] = []
"""Each is told the name of a kernel that has to be compiled, and whether it can be kept."""


class Cache:
    """One kernel's machine code. It stands in for Numba's cache, whose methods it has."""

    def __init__(self, kernel: Any, rebuild: Callable[..., Any] = CompileResult._rebuild) -> None:
        self._kernel, self._compile, self._rebuild = kernel, kernel.compile, rebuild
        kernel._cache, kernel.compile = self, self.compile

    def file(self, signature: Any) -> Path:
        function, config = self._kernel.py_func, numba.config
        machine = sys.implementation.cache_tag, self._kernel.targetctx.codegen().magic_tuple()
        build = numba.__version__, config.BOUNDSCHECK, str(config.OPT), machine
        key = hashlib.sha256(f"{function.__module__} {signature} {build}".encode()).hexdigest()
        folder = _home() / source_digest(function.__module__)
        return folder / f"{function.__name__}-{key[:24]}"

    def compile(self, signature: Any, wait: bool = True) -> Any:
        """Load the kernel or compile it. If another process is at that, wait or leave it."""
        if _read(file := self.file(signature)):
            return self._compile(signature)
        # Numba's lock comes first, as it does when one kernel calls another, or threads would jam.
        with global_compiler_lock, _turn(file, wait) as (is_mine, is_kept):
            for listener in LISTENERS * (is_mine and not _read(file)):
                listener(self._kernel.py_func.__name__, is_kept)
            return self._compile(signature) if is_mine else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (content := _read(self.file(signature))):
            return None
        rtsys.initialize(context)  # all of the compiler that running needs
        return self._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses in this process
            return
        content, file = dumps(result._reduce()), self.file(signature)
        draft = file.with_suffix(f".{uuid.uuid4().hex}")
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(file)
        except OSError:
            with suppress(OSError):
                draft.unlink()


def writable_home() -> Path:
    with suppress(OSError):
        _home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=_home()).close()
        return _home()
    raise InputError("compiled code cannot be kept here; set NUMBA_CACHE_DIR", str(_home()))


def _home() -> Path:
    chosen = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or os.path.expanduser("~/.cache"), "crpgram")


def _read(file: Path) -> bytes:
    """Nothing, unless the file is there and whole."""
    with suppress(OSError):
        whole = file.read_bytes()
        return whole[32:] if hashlib.sha256(whole[32:]).digest() == whole[:32] else b""
    return b""


@contextmanager
def _turn(file: Path, wait: bool) -> Iterator[tuple[bool, bool]]:
    """Whether it is this process's turn to compile the file, and whether that can be written."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(file.with_suffix(".lock"), blocking=wait))
            found = True, True
        except (OSError, NotImplementedError) as error:
            found = not isinstance(error, Timeout), False
        yield found
