"""Arrays that kernels fill, and Python makes larger or brings back from a saved run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np


def grown(rows: np.ndarray, size: int) -> np.ndarray:
    """The array if it has that many rows; otherwise a copy, at least twice as long, that has."""
    if size <= len(rows):
        return rows
    larger = np.zeros((max(size, 2 * len(rows)), *rows.shape[1:]), rows.dtype)
    larger[: len(rows)] = rows
    return larger


def carry_on(
    work: Callable[[int], Any], make_room: Callable[[], Any], start: int, stop: int
) -> Any:
    """Have a kernel work from `start` to `stop`, making room whenever it returns early.

    `work(position)` returns the position that it reached. If it returns a tuple, the other
    entries are amounts, such as moves accepted, and their totals are returned.
    """
    totals: list[Any] = []
    while True:
        result = work(start)
        start, *amounts = result if isinstance(result, tuple) else (result,)
        totals = [sum(pair) for pair in zip(totals, amounts, strict=True)] if totals else amounts
        if start >= stop:
            return totals
        make_room()


def recast(rows: np.ndarray, layout: np.dtype[np.void]) -> np.ndarray:
    """A copy in another layout, field by field. A field that the rows lack is 0.

    This is how stored records and a kernel's records stay free of each other's changes.
    """
    if rows.dtype == layout:
        return rows.copy()
    copy = np.zeros(rows.shape, layout)
    for name in set(layout.names or ()) & set(rows.dtype.names or ()):
        copy[name] = rows[name]
    return copy
