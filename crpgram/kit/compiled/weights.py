"""Drawing by weight, and adding weights that are kept as logs. `u` is uniform on [0, 1)."""

from __future__ import annotations

from typing import Any

import numpy as np

from crpgram.kit.compiled.jit import kernel, leaf, routine


@routine
def pick(weights: Any, point: float) -> int:
    """The index at which the running total passes `point`. It never has weight 0."""
    last = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            last = index
            point -= weights[index]
            if point < 0:
                break
    return last


@leaf
def draw(weights: Any, u: float) -> int:
    """An index, in proportion to its weight."""
    total = 0.0
    for index in range(len(weights)):
        total += weights[index]
    return pick(weights, u * total)


draw_from_array = kernel(draw)
"""For Python to call on a long array."""


@leaf
def log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -np.inf else high + np.log(1.0 + np.exp(low - high))
