"""Whether a saved state or sample is one that the sampler could have made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from crpgram.families.terms.prior.caches import CACHES, section_of
from crpgram.families.terms.prior.contexts import Contexts, Level
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    DEPTH,
    MAX_ARGUMENTS,
    NEW_PHRASE,
    NOWHERE,
    OWN,
    PHRASE,
    WORDING,
)
from crpgram.families.terms.sampler.customers import most_draws
from crpgram.families.terms.sampler.samples import ORDER, SERVED
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Records
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.seating import DISH_BITS

Draws = tuple[np.ndarray, np.ndarray]
"""A chain of restaurants and a dish, for each draw."""


def check_state(data: Encoding, saved: Plain, is_cached: bool) -> None:
    """The wordings are derivations, and the customers are just those that they send."""
    nodes, wordings = data.pairs.nodes, recast(saved["wordings"], WORDING)
    holds(wordings.shape == nodes.shape, "wordings")
    check_draws(saved, data.contexts, nodes, _draws(data, wordings), data.phrase_words, is_cached)


def check_draws(
    saved: Plain,
    contexts: Contexts,
    nodes: Records,
    draws: Iterable[Draws],
    phrase_words: Callable[[np.ndarray], np.ndarray],
    is_cached: bool,
) -> None:
    """The state's customers are just those that these draws send. The nodes hold the chains."""
    count = contexts.count
    holds(isinstance(saved["log_base"], float), "wordings")
    within([saved["accepted"], saved["proposed"]], 0, np.inf, "counts of moves")
    restaurant, dish, customers, tables = check_seating(saved["seating"], count)
    parents, sent = np.zeros(count, np.int64), []
    for chains, dishes in draws:
        sent.append((_link(chains, parents), dishes, np.ones(len(dishes))))
    # A table at the end of a chain of phrases drew its length and words. With no cache, all did.
    phrases, makers = nodes["phrases"].reshape(-1, DEPTH), np.zeros((2, count), np.int64)
    ends = np.where(is_cached & (phrases[:, 1] != NOWHERE), phrases[:, 1], phrases[:, 0])
    for of_part, name in zip(makers, ("lengths", "words"), strict=True):
        of_part[ends] = _link(nodes[name].reshape(phrases.shape), parents)
    if not is_cached:
        uncached = saved["seating"][0]["concentration"][phrases[phrases != NOWHERE]]
        holds(uncached == np.inf, "concentrations")
    is_made = makers[0, restaurant] != NOWHERE
    (of_lengths, of_words), made = makers[:, restaurant[is_made]], tables[is_made]
    words = phrase_words(dish[is_made])
    sent += [(of_words[at], word[at], made[at]) for word in words for at in [word >= 0]]
    sent += [(of_lengths, np.sum(words >= 0, axis=0), made), (parents[restaurant], dish, tables)]
    where, what, times = map(np.concatenate, zip(*sent, strict=True))
    keys, which = np.unique(where.astype(np.int64) << DISH_BITS | what, return_inverse=True)
    is_seated = keys >> DISH_BITS != NOWHERE
    holds(np.array_equal(keys[is_seated], restaurant << DISH_BITS | dish), "dishes")
    holds(np.bincount(which, times)[is_seated] == customers, "customers")


def check_sample(data: Encoding, sample: Plain) -> None:
    phrases = data.pairs.tokens["phrases"].max(initial=NEW_PHRASE) + 1
    sizes = {"heads": len(data.heads) + 1, "frames": len(data.frames) + 1, "words": len(data.words)}
    most = most_draws(len(data.pairs.nodes), len(data.pairs.tokens))
    check_counts(sample, data.contexts, sizes | dict.fromkeys(CACHES, phrases), most)
    orders = sample["orders"]
    within(orders["head"], 1, sizes["heads"], "heads")
    within(orders["frame"], 1, sizes["frames"], "frames")
    arities = np.array([0, *(len(frame or ()) for frame in data.frames)])
    check_orders(orders["order"], arities[orders["frame"]] + ~orders["is_silent"])


def check_counts(sample: Plain, contexts: Contexts, sizes: Mapping[str, int], most: int) -> None:
    """`sizes` has each section's number of dishes. No count reaches `most`."""
    served, orders, discounts = sample["served"], sample["orders"], sample["discounts"]
    holds(served.dtype == SERVED and orders.dtype == ORDER, "samples")
    holds(served.ndim == orders.ndim == 1, "samples")
    holds(sample["concentrations"].shape == discounts.shape == (len(Level),), "parameters")
    holds((discounts >= 0) & (discounts < 1) & (sample["concentrations"] > 0), "parameters")
    within(served["restaurant"], contexts.starts[0], contexts.starts[-1], "restaurants")
    holds(np.diff(served["restaurant"]) >= 0, "restaurants")
    sizes = {"orders": MAX_ARGUMENTS + 1, "lengths": PHRASE + 1, **sizes}
    dishes = np.array([sizes.get(section_of(level), 0) for level in Level])
    levels = np.searchsorted(contexts.starts, served["restaurant"], "right") - 1
    within(served["dish"], 0, dishes[levels], "dishes")
    within(served["customers"], 1, most, "customers")
    within(served["tables"], 1, served["customers"] + 1, "tables")
    within(orders["uses"], 1, most, "orders")


def check_orders(orders: np.ndarray, sizes: np.ndarray) -> None:
    """Each has every item just once."""
    placed = sum((n < sizes) << (orders >> 4 * n & 15) for n in range(MAX_ARGUMENTS + 1))
    holds((placed == (1 << sizes) - 1) & (orders >> 4 * sizes == 0), "orders")


def _draws(data: Encoding, wordings: Records) -> Iterator[Draws]:
    """As `list_draws` without the parts of phrases, checking the wordings on the way."""
    items, nodes, tokens, _ = data.pairs
    roots, sizes, arity = items["node"][:-1], np.diff(items["node"]), nodes["arity"].astype(int)
    lead, start, stop, tail, own_start, own_stop, order = (
        wordings[name].astype(np.int64) for name in WORDING.names or ()
    )
    holds((lead[roots] == 0) & (tail[roots] == np.diff(items["token"]) - 1), "wordings")
    holds(np.diff([lead, start, own_start, own_stop, stop, tail], axis=0) >= 0, "wordings")
    holds(own_stop - own_start <= PHRASE, "wordings")
    is_silent = own_start == own_stop
    counts, states = arity + ~is_silent, is_silent * (3 << arity)
    check_orders(order, counts)
    firsts, reached = np.repeat(roots, sizes) + nodes["first"], start.copy()
    for place in range(counts.max()):
        at = np.flatnonzero(place < counts)
        item, chooses = order[at] >> 4 * place & 15, place < counts[at] - 1
        is_own = item == arity[at]
        child = np.where(is_own, at, firsts[at] + item)
        holds(reached[at] == np.where(is_own, own_start[at], lead[child]), "wordings")
        yield nodes["orders"][at[chooses]] + states[at[chooses], None] * [1, 1, 0, 0], item[chooses]
        reached[at] = np.where(is_own, own_stop[at], tail[child])
        states[at] |= 1 << item
    holds(reached == stop, "wordings")
    yield nodes["heads"], nodes["head"]
    yield nodes["frames"], nodes["frame"]
    offsets = np.repeat(items["token"][:-1], sizes)
    spans = {OWN: (own_start, own_stop), BEFORE: (lead, start), AFTER: (stop, tail)}
    for kind, (first, last) in spans.items():
        for done in range(0, 1 if kind == OWN else (last - first).max() + 1, PHRASE):
            at = np.flatnonzero(first + done <= last)
            begin, length = offsets[at] + first[at] + done, last[at] - first[at] - done
            yield nodes["phrases"][at, kind], tokens["phrases"][begin, np.minimum(length, PHRASE)]


def _link(chains: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Note each restaurant's base in `parents`, and return each chain's first restaurant."""
    above = np.full(len(chains), NOWHERE)
    for level in chains.T[::-1]:
        is_there = level != NOWHERE
        parents[level[is_there]] = above[is_there]
        above = np.where(is_there, level, above)
    return above
