"""Sharing out the customers of two tables that serve the same dish.

Reseating one customer at a time shrinks a table of n customers by a random walk, which takes
about n sweeps. So surplus large tables linger, the discount stays high to explain them, and the
log joint climbs for hundreds of sweeps. This move lets such a table dwindle at once.

Pick one table by a random customer and another at random. If they seat m customers in all, give
the first k of them with probability proportional to

    C(m, k) * (1 - d)(2 - d)...(k - 1 - d) * (1 - d)(2 - d)...(m - k - 1 - d),    0 < k < m

where d is the discount. That is the exact conditional, and the chance of picking the two depends
only on m, so it is a Gibbs step. No count of tables changes, and so neither does any base.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.kit.compiled.jit import kernel, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.room import Seated, in_room

MOST_STEPS = 20
"""For one dish in one sweep. Otherwise it gets a step for each table."""


def reshare_tables(state: Seated, rng: Generator) -> None:
    servings = state.seating.servings
    is_open = (servings["tables"] > 1) & (servings["customers"] > servings["tables"] + 1)
    keys = np.sort(servings["key"][is_open])
    in_room(state, 2 * MOST_STEPS, range(len(keys)), _reshare, keys, rng)


@kernel
def _reshare(
    seating: crp.Seating, start: int, stop: int, keys: np.ndarray, rng: Generator
) -> tuple[int, int]:
    """Returns the dish reached, and how many tables changed."""
    changed = 0
    for index in range(start, stop):
        if crp.unused_bins(seating) < 2 * MOST_STEPS:
            return index, changed
        restaurant, dish = divmod(keys[index], 1 << crp.DISH_BITS)
        serving = crp.serving(seating, restaurant, dish)
        own, listed, at = np.empty(serving.tables, np.int64), 0, serving.first_bin
        while at != crp.END:
            own[listed : listed + seating.bins[at].tables] = seating.bins[at].size
            listed, at = listed + seating.bins[at].tables, seating.bins[at].next
        customers, discount = serving.customers, seating.restaurants[restaurant].discount
        for _ in range(min(len(own) - 1, MOST_STEPS)):
            first, point = 0, int(rng.random() * customers)
            while point >= own[first]:
                first, point = first + 1, point - own[first]
            second = (first + 1 + int(rng.random() * (len(own) - 1))) % len(own)
            total = own[first] + own[second]
            size = _draw_share(total, discount, rng.random())
            if size != own[first] and size != own[second]:
                crp.resize_table(seating, restaurant, dish, own[first], size)
                crp.resize_table(seating, restaurant, dish, own[second], total - size)
                own[first], own[second], changed = size, total - size, changed + 2
    return stop, changed


@routine
def _draw_share(total: int, discount: float, u: float) -> int:
    weight, whole = 1.0, 1.0
    for size in range(1, total - 1):
        weight *= _ratio(size, total, discount)
        whole += weight
    weight, point = 1.0, u * whole
    for size in range(1, total - 1):
        if point < weight:
            return size
        point -= weight
        weight *= _ratio(size, total, discount)
    return total - 1


@routine
def _ratio(size: int, total: int, discount: float) -> float:
    """Of the weight of `size` + 1 to that of `size`."""
    return (total - size) * (size - discount) / ((size + 1) * (total - size - 1 - discount))
