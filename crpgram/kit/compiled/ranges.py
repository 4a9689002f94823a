"""Checks on what a saved run holds, since a kernel follows any index that it is given.

Each raises `ValueError`, which loading reports as damage to the run.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def holds(condition: Any, what: str) -> None:
    """The condition is true, in every entry if it is an array."""
    if not np.all(condition):
        raise ValueError(f"it has impossible {what}")


def within(values: Any, low: Any, stop: Any, what: str, shape: Any = None) -> None:
    """The values are integers from `low` to just below `stop`, and have this shape if given.

    A limit may be an array, with an entry for each value.
    """
    values = np.asarray(values)
    holds(values.dtype.kind in "iub" or not values.size, what)
    holds(shape is None or values.shape == tuple(np.atleast_1d(shape)), what)
    holds((low <= values) & (values < stop), what)


def offsets(starts: Any, total: int, what: str, runs: int | None = None) -> None:
    """The values cut `total` entries into consecutive runs: they rise from 0 to `total`."""
    within(starts, 0, total + 1, what, len(starts) if runs is None else runs + 1)
    holds(starts[0] == 0 and starts[-1] == total and np.all(np.diff(starts) >= 0), what)
