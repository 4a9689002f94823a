"""Exact answers: the probability of given derivations, and all those of a tiny treebank."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from crpgram.errors import InputError
from crpgram.families.tsg.data import Data, Trees, label_records
from crpgram.families.tsg.fragments import number
from crpgram.families.tsg.grammar import Sample
from crpgram.families.tsg.state import Hyperparameters
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.formulas import log_marginal, log_openings, log_weights_by_tables

MOST_SITES = 15
MOST_STATES = 100_000


class _Dishes(NamedTuple):
    """The distinct fragments of some derivations."""

    places: np.ndarray
    labels: np.ndarray
    customers: np.ndarray
    log_bases: np.ndarray


def derive(trees: Trees, cuts: np.ndarray, stop: np.ndarray) -> Records:
    """A copy of the nodes with these marks, and their fragments numbered and scored."""
    nodes = trees.nodes.copy()
    nodes["cut"] = cuts
    number(nodes, label_records(trees.labels, stop))
    return nodes


def log_derivations(nodes: Records, values: Hyperparameters) -> float:
    """The log probability of the derivations given their roots, summed over all seatings."""
    dishes, total = _dishes(nodes), 0.0
    order = np.argsort(dishes.labels, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(dishes.labels[order])) + 1):
        label, customers = dishes.labels[group[0]], dishes.customers[group]
        alpha, discount = values.concentration[label], values.discount[label]
        total += log_marginal(alpha, discount, customers, dishes.log_bases[group])
    return total


def log_mixture(nodes: Records, beta: float) -> float:
    """The same under the workbook's first model, which is not exchangeable: order matters.

    Each fragment, in preorder, comes from the base with probability beta and from the cache
    otherwise. While a label's cache is empty, it comes from the base.
    """
    total, totals, dishes = 0.0, dict[int, int](), dict[int, int]()
    for label, dish, log_base in nodes[nodes["cut"]][["label", "fragment", "log_base"]].tolist():
        customers, same = totals.get(label, 0), dishes.get(dish, 0)
        cached = (1 - beta) * same / max(customers, 1)
        log_new = log_base + (math.log(beta) if customers else 0.0)
        total += np.logaddexp(math.log(cached), log_new) if cached else log_new
        totals[label], dishes[dish] = customers + 1, same + 1
    return float(total)


def enumerate_samples(data: Data, values: Hyperparameters) -> tuple[list[Plain], np.ndarray]:
    """Every derivation of the treebank, with the log of its joint probability with the trees."""
    sites = np.flatnonzero(data.sites)
    if len(sites) > MOST_SITES:
        raise InputError(
            f"the trees have 2^{len(sites)} derivations, too many to enumerate; "
            f"the limit is 2^{MOST_SITES}"
        )
    samples, log_weights, cuts = [], [], data.trees.nodes["cut"].copy()
    for marks in product((False, True), repeat=len(sites)):
        cuts[sites] = marks
        for places, extra, log_weight in _seatings(derive(data.trees, cuts, values.stop), values):
            samples.append(tuple(Sample(np.packbits(cuts), *values, places, extra)))
            log_weights.append(data.log_roots + log_weight)
            if len(samples) > MOST_STATES:
                raise InputError(
                    f"the trees have over {MOST_STATES:,} seatings, too many to enumerate"
                )
    return samples, np.array(log_weights)


def _seatings(
    nodes: Records, values: Hyperparameters
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """Each way to give the dishes tables. Without a discount, one stands for them all."""
    if not values.discount.any():
        yield np.zeros(0, np.int32), np.zeros(0, np.int32), log_derivations(nodes, values)
        return
    dishes = _dishes(nodes)
    alpha, discount = values.concentration[0], values.discount[0]
    weights = log_weights_by_tables(discount, dishes.customers, dishes.log_bases)
    totals = np.bincount(dishes.labels, dishes.customers).astype(int)
    openings = [[log_openings(alpha, discount, n, t) for t in range(n + 1)] for n in totals]
    for extra in product(*map(range, dishes.customers)):
        tables = np.bincount(dishes.labels, np.add(extra, 1)).astype(int)
        total = sum(row[count] for row, count in zip(openings, tables, strict=True))
        total += sum(row[count] for row, count in zip(weights, extra, strict=True))
        yield dishes.places, np.array(extra), total


def _dishes(nodes: Records) -> _Dishes:
    roots = np.flatnonzero(nodes["cut"])
    _, first, customers = np.unique(nodes["fragment"][roots], return_index=True, return_counts=True)
    places = roots[first]
    return _Dishes(places, nodes["label"][places], customers, nodes["log_base"][places])
