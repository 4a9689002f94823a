"""The Pitman-Yor restaurant's probabilities, from its counts alone.

    P(dish) = (customers(dish) - d * tables(dish) + (alpha + d * tables) * P0(dish))
              / (customers + alpha)

With d = 0 this is the Chinese restaurant process. With alpha = 0 too, the first draw is reused for
ever (`mem`). With alpha infinite nothing is cached, which is the fixed prior P0. With d = -w and
alpha = K w there are at most K tables: a finite mixture, whose weights have a Dirichlet(w) prior.
"""

from __future__ import annotations

import math

import numpy as np

from crpgram.kit.compiled.jit import Records, kernel, leaf


@leaf
def table_weights(
    alpha: float, discount: float, customers: float, tables: float, eaters: float, serving: float
) -> tuple[float, float, float]:
    """The weights of joining a dish's tables and of opening a table, and the total of all weights.

    The restaurant has `customers` at `tables`. Of those, `eaters` at `serving` eat the dish.
    """
    if customers == 0 or alpha == np.inf:
        return 0.0, 1.0, 1.0
    return eaters - discount * serving, alpha + discount * tables, customers + alpha


@kernel
def predictives(
    restaurants: Records, where: np.ndarray, eaters: np.ndarray, serving: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chance of joining each dish, in its restaurant `where`; and of a new table in each."""
    cached, new = np.empty(len(where)), np.ones(len(restaurants))
    for dish in range(len(where)):
        row = restaurants[where[dish]]
        old, opening, total = table_weights(
            row.concentration, row.discount, row.customers, row.tables, eaters[dish], serving[dish]
        )
        cached[dish], new[where[dish]] = old / total, opening / total
    return cached, new


@leaf
def log_openings(alpha: float, discount: float, customers: int, tables: int) -> float:
    """The log of alpha (alpha + d)... for tables, over alpha (alpha + 1)... for customers.

    A seating's probability is this times each table's `log_joinings`.
    """
    if customers == 0 or alpha == np.inf:
        return 0.0
    if customers <= 1e-7 * alpha:  # a ratio of gammas would lose its digits
        total = -(customers - 1) * np.log(alpha + customers / 2)
    else:
        total = math.lgamma(alpha + 1.0) - math.lgamma(alpha + customers)
    if tables == 1:
        return total
    if discount < 0:
        for earlier in range(1, tables):
            total += np.log(alpha + discount * earlier)
        return total
    if discount * tables <= 1e-7 * alpha:
        return total + (tables - 1) * np.log(alpha + discount * tables / 2)
    ratio = alpha / discount
    rising = math.lgamma(ratio + tables) - math.lgamma(ratio + 1.0)
    return total + (tables - 1) * np.log(discount) + rising


@leaf
def log_joinings(size: int, discount: float) -> float:
    """The log of (1 - d)(2 - d)...(size - 1 - d), the weights that filled one table."""
    return math.lgamma(size - discount) - math.lgamma(1.0 - discount)


def log_marginal(alpha: float, discount: float, eaters: np.ndarray, log_bases: np.ndarray) -> float:
    """The log probability of a restaurant's dishes, in a given order, summed over all seatings."""
    if alpha == np.inf:
        return float(eaters @ log_bases)
    count = int(eaters.sum())
    if discount == 0:  # the formula above, one customer at a time
        earlier = np.arange(count) - np.repeat(np.cumsum(eaters) - eaters, eaters)
        log_new = math.log(alpha) + np.repeat(log_bases, eaters)
        weights = np.where(earlier, np.logaddexp(np.log(np.maximum(earlier, 1)), log_new), log_new)
        return float(weights.sum() - np.log(alpha + np.arange(count)).sum())
    by_tables = np.zeros(1)
    for weights in sorted(log_weights_by_tables(discount, eaters, log_bases), key=len):
        by_tables = _log_convolve(by_tables, weights)
    openings = [log_openings(alpha, discount, count, t) for t in range(len(eaters), count + 1)]
    return float(np.logaddexp.reduce(by_tables + openings))


def log_weights_by_tables(
    discount: float, eaters: np.ndarray, log_bases: np.ndarray
) -> list[np.ndarray]:
    """For each dish with n eaters, the log of S(n, t) P0^t, for t from 1 to n tables.

    The generalised Stirling number S sums the tables' joinings over the ways to seat them.
    """
    wanted, row = set(eaters.tolist()), np.zeros(1)
    stirling = {1: row}
    for n in range(1, max(wanted)):
        joins = row + np.log(n - discount * np.arange(1, n + 1))
        row = np.logaddexp(np.r_[joins, -np.inf], np.r_[-np.inf, row])
        if n + 1 in wanted:
            stirling[n + 1] = row
    return [stirling[n] + b * np.arange(1, n + 1) for n, b in zip(eaters, log_bases, strict=True)]


def _log_convolve(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    short, long = sorted((first, second), key=len)
    result = np.full(len(short) + len(long) - 1, -np.inf)
    for shift, value in enumerate(short):
        window = result[shift : shift + len(long)]
        np.logaddexp(window, long + value, out=window)
    return result
