"""Whether the counts in a saved run are those that its variables, or its corpus, imply."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.seating import DISH_BITS, RESTAURANT


def check_customers(
    served: Sequence[np.ndarray], restaurants: np.ndarray, dishes: np.ndarray
) -> None:
    """What is `served` is eaten by just these customers, each at a restaurant with a dish."""
    keys, eaters = np.unique(_keys(restaurants, dishes), return_counts=True)
    holds(np.array_equal(_keys(*served[:2]), keys), "dishes")
    holds(served[2] == eaters, "customers")


def check_served(rows: np.ndarray, served: Sequence[np.ndarray], dishes: np.ndarray) -> None:
    """A sample's restaurants, with what `served` gave. `dishes` is how many each one has."""
    where, dish, customers, tables = served
    check_restaurants(rows, len(dishes))
    within(where, 0, len(rows), "restaurants", len(where))
    within(dish, 0, dishes[where], "dishes", len(where))
    holds(np.diff(_keys(where, dish)) > 0, "dishes")
    within(customers, 1, np.inf, "customers", len(where))
    within(tables, 1, customers + 1, "tables", len(where))
    for name, counts in (("customers", customers), ("tables", tables)):
        holds(rows[name] == np.bincount(where, counts, len(rows)), name)


def check_restaurants(rows: np.ndarray, count: int) -> None:
    holds(rows.shape == (count,) and rows.dtype.names == RESTAURANT.names, "restaurants")
    check_parameters(rows["concentration"], rows["discount"], count)
    within(rows["tables"], rows["customers"] > 0, rows["customers"] + 1, "tables")


def check_parameters(concentration: np.ndarray, discount: np.ndarray, count: int) -> None:
    holds(concentration.shape == (count,) and np.all(concentration >= 0), "concentrations")
    holds(discount.shape == (count,) and np.all((discount >= 0) & (discount < 1)), "discounts")


def check_probabilities(values: np.ndarray, shape: Any, what: str) -> None:
    holds(values.dtype == float and values.shape == tuple(np.atleast_1d(shape)), what)
    holds((values >= 0) & (values <= 1 + 1e-9), what)


def _keys(restaurants: np.ndarray, dishes: np.ndarray) -> np.ndarray:
    return (restaurants.astype(np.int64) << DISH_BITS) | dishes
