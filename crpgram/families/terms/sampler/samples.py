"""What is kept of a state, and the one grammar that several samples average to."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from crpgram.families.terms.prior.contexts import Contexts
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import NOWHERE, OWN
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records, record
from crpgram.kit.crp import seating as crp

SERVED = record(restaurant=np.int32, dish=np.int32, customers=np.int32, tables=np.int32)
ORDER = record(head=np.int32, frame=np.int32, is_silent=np.bool_, order=np.int64, uses=np.int32)


def take_sample(data: Encoding, seating: crp.Seating, wordings: Records) -> Plain:
    """The counts, each level's parameters, and how often each head uses each order."""
    nodes, is_silent = data.pairs.nodes, wordings["own_start"] == wordings["own_stop"]
    keys = nodes["head"], nodes["frame"], is_silent, wordings["order"]
    return counts_of(data.contexts, seating) | {"orders": count_orders(keys)}


def counts_of(contexts: Contexts, seating: crp.Seating) -> dict[str, np.ndarray]:
    columns = crp.served(seating)
    served = np.zeros(len(columns[0]), SERVED)
    served["restaurant"], served["dish"], served["customers"], served["tables"] = columns
    firsts = seating.restaurants[np.minimum(contexts.starts[:-1], contexts.count - 1)]
    return {
        "served": served,
        "concentrations": firsts["concentration"].copy(),
        "discounts": firsts["discount"].copy(),
    }


def count_orders(keys: Sequence[np.ndarray]) -> Records:
    """From each node's head, frame, silence and order."""
    ranks = np.lexsort(keys)
    is_first = np.ones(len(ranks), bool)
    is_first[1:] = np.any([key[ranks][1:] != key[ranks][:-1] for key in keys], axis=0)
    orders = np.zeros(is_first.sum(), ORDER)
    orders["uses"] = np.diff(np.flatnonzero(is_first), append=len(ranks))
    for name, key in zip(("head", "frame", "is_silent", "order"), keys, strict=True):
        orders[name] = key[ranks[is_first]]
    return orders


def pool(data: Encoding, samples: Sequence[Plain], by_use: bool = False) -> crp.Seating:
    """Restaurants with the samples' mean counts and parameters, to be read but never changed.

    Counts are whole numbers, so they are summed instead, and so is the concentration. That gives
    the same probabilities.

    A restaurant that is a base hears only of new tables, so it underrates what is common. That is
    right behind a narrower one, but not in its place. With `by_use`, the first base of each chain
    of heads, frames and phrases counts every use.
    """
    served = np.concatenate([sample["served"] for sample in samples])
    if by_use:
        nodes, bases = data.pairs.nodes, np.zeros(data.contexts.count, np.int32)
        for chains in (nodes["heads"], nodes["frames"], nodes["phrases"][:, OWN]):
            bases[chains[:, 0]] = chains[:, 1]
        more = served[bases[served["restaurant"]] != NOWHERE]
        more["restaurant"] = bases[more["restaurant"]]
        more["customers"], more["tables"] = more["customers"] - more["tables"], 0
        served = np.concatenate([served, more])
    return pooled(data.contexts, samples, served)


def pooled(contexts: Contexts, samples: Sequence[Plain], served: Records) -> crp.Seating:
    """As `pool`, given what the samples serve."""
    seating = seating_of(contexts, served)
    rows, sizes = seating.restaurants[contexts.starts[0] :], np.diff(contexts.starts)
    rows["concentration"] = np.repeat(sum(sample["concentrations"] for sample in samples), sizes)
    rows["discount"] = np.repeat(np.mean([sample["discounts"] for sample in samples], 0), sizes)
    return seating


def seating_of(contexts: Contexts, served: Records) -> crp.Seating:
    """Restaurants with the sums of these counts, but no parameters or table sizes."""
    keys = served["restaurant"].astype(np.int64) << crp.DISH_BITS | served["dish"]
    distinct, which = np.unique(keys, return_inverse=True)
    servings = np.zeros(len(distinct), crp.SERVING)
    servings["key"] = distinct
    rows = np.zeros(contexts.count, crp.RESTAURANT)
    for name in ("customers", "tables"):
        servings[name] = np.bincount(which, served[name])
        rows[name] = np.bincount(served["restaurant"], served[name], len(rows))
    return crp.restore_seating([rows, servings, np.zeros(1 << len(servings).bit_length(), crp.BIN)])
