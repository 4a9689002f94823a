"""Whether a stored seating is one that `dump_seating` could have made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.seating import BIN, DISH_BITS, END, RESTAURANT, SERVING


def check_seating(
    saved: Sequence[np.ndarray], restaurants: int | None = None, dishes: Any = 1 << DISH_BITS
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Returns what `served` would, for a family to set against its own variables.

    `dishes` is how many there are, in all or for each restaurant.
    """
    rows, taken, bins = map(recast, saved, (RESTAURANT, SERVING, BIN))
    holds(rows.ndim == taken.ndim == bins.ndim == 1, "seating")
    holds(restaurants in (None, len(rows)) and len(bins).bit_count() == 1, "seating")
    holds((rows["discount"] >= 0) & (rows["discount"] < 1), "discounts")
    holds(rows["concentration"] >= -rows["discount"], "concentrations")
    taken = taken.compress(taken["customers"] != 0)  # of records, far quicker than indexing
    taken = taken.take(np.argsort(taken["key"]))
    restaurant, dish = taken["key"] >> DISH_BITS, taken["key"] & ((1 << DISH_BITS) - 1)
    within(restaurant, 0, len(rows), "restaurants")
    within(dish, 0, np.broadcast_to(dishes, len(rows))[restaurant], "dishes")
    holds(np.diff(taken["key"]) > 0, "dishes")
    for name, counts in zip(("customers", "tables"), _tally(taken, bins, restaurant), strict=True):
        holds(taken[name] == counts, name)
        holds(rows[name] == np.bincount(restaurant, counts, len(rows)), name)
    return restaurant, dish, taken["customers"], taken["tables"]


def _tally(taken: np.ndarray, bins: np.ndarray, restaurant: np.ndarray) -> np.ndarray:
    """Each dish's customers and tables, by following its list of bins."""
    within(taken["first_bin"], 1, len(bins), "bins")
    within(bins["next"], 0, len(bins), "bins")
    links = np.bincount(np.r_[taken["first_bin"], bins["next"]], minlength=len(bins))
    holds(links[1:] == 1, "bins")  # so no two lists share a bin, and none that we follow loops
    size, after = bins["size"], bins["size"][bins["next"]]
    holds(np.where(size == 0, after == 0, (size > after) & (bins["tables"] > 0)), "table sizes")
    holds(size[END] == 0 and bins["tables"][END] == np.sum(size == 0) - 1, "bins")
    customers, tables = counts = np.zeros((2, len(taken)), np.int64)
    owners, at = np.arange(len(taken)), taken["first_bin"]
    while len(owners):
        here = bins.take(at)
        holds((here["size"] > 0) & (here["restaurant"] == restaurant[owners]), "bins")
        customers[owners] += here["size"].astype(np.int64) * here["tables"]
        tables[owners] += here["tables"]
        owners, at = owners[here["next"] != END], here["next"][here["next"] != END]
    return counts
