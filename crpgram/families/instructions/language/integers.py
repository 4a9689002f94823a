"""Whole numbers as meanings. A number is held as four items, wherever symbols would stand.

Their prior is uniform in the logarithm, which favours no number base:

    P(n) = log((n + 2) / (n + 1)) / log(largest + 2),  for n from 0 to largest
"""

from __future__ import annotations

from typing import Any

import numpy as np

from crpgram.kit.compiled.jit import leaf

LIMBS, BITS = 4, 15


@leaf
def read_number(items: Any, start: int) -> int:
    number = 0
    for limb in range(LIMBS):
        number = (number << BITS) + int(items[start + limb])
    return number


@leaf
def write_number(items: Any, start: int, number: int) -> None:
    for limb in range(LIMBS):
        items[start + LIMBS - 1 - limb] = (number >> (BITS * limb)) & (2**BITS - 1)


def limbs(number: int) -> tuple[int, ...]:
    return tuple(number >> (BITS * limb) & (2**BITS - 1) for limb in reversed(range(LIMBS)))


@leaf
def number_prob(number: int, largest: int) -> float:
    return np.log1p(1 / (number + 1)) / np.log(largest + 2.0)


@leaf
def draw_number(largest: int, u: float) -> int:
    return min(int((largest + 2.0) ** u) - 1, largest)
