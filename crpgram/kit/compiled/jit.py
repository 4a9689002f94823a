"""The decorators that compile functions with Numba."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from crpgram.errors import InputError
from crpgram.kit.compiled.cache import Cache

TESTED_VERSIONS = ("0.68.",)
"""Numba's private interface is used only on these. Others give the same results, more slowly."""

if numba.config.DISABLE_JIT:
    raise InputError("crpgram's samplers run only when compiled; unset NUMBA_DISABLE_JIT")
if IS_TESTED := numba.__version__.startswith(TESTED_VERSIONS):
    from crpgram.kit.compiled import internals

Function = TypeVar("Function", bound=Callable[..., Any])

Records = Any
"""An array of records. Compiled code reads its fields as attributes, Python by name."""

Record = Any
"""One element of such an array."""


def record(**fields: Any) -> np.dtype[np.void]:
    """The type of a record with these fields."""
    return np.dtype(list(fields.items()))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may allocate, and it releases the GIL."""
    jit = internals.kernel if IS_TESTED else numba.njit(error_model="numpy", nogil=True)
    compiled = jit(function)
    if function.__module__.startswith("crpgram."):  # nothing would notice an edit to other code
        Cache(compiled, *[internals.rebuild] if IS_TESTED else [])
    return cast(Function, compiled)


def routine(function: Function, inline: bool = False) -> Function:
    """Compile a function for compiled callers. Called from Python, it runs as plain Python.

    It may not allocate: reference counting is off, since it costs more than a Gibbs step.
    """
    if IS_TESTED:
        internals.register_routine(function, inline)
    else:
        register_jitable(error_model="numpy", forceinline=inline)(function)
    return function


def leaf(function: Function) -> Function:
    """As `routine`, for a function short enough to inline."""
    return routine(function, inline=True)
