"""A first guess at the lexicon, from which words occur with which heads.

It only chooses where a chain starts, and is no part of the model.
"""

from __future__ import annotations

import numpy as np

from crpgram.families.terms.prior.contexts import Level
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import OWN
from crpgram.families.terms.sampler.samples import SERVED, seating_of
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp import seating as crp

ROUNDS = 30
MARKERS = 0.4
"""The share of words that are expected to belong to no head."""
SPELT = 3
"""How much likelier a word is to come from a head that is spelt like it."""
WEIGHT = 50
"""Customers for each expected use, since they come in whole numbers. The base counts as one."""


def guess_lexicon(data: Encoding) -> crp.Seating:
    """Restaurants that serve each head its likely words, one at a time.

    A head is silent as often as it is left without a word. Longer phrases are for the sampler to
    find: on a large corpus it joins words far more easily than it parts them.
    """
    owners, words, uses = _expected_uses(data)
    nodes = data.pairs.nodes
    _, first, counts = np.unique(nodes["head"], return_index=True, return_counts=True)
    of_words, lengths = (nodes[name][first, OWN, 0] for name in ("words", "lengths"))
    said = np.minimum(np.bincount(owners, uses, data.contexts.count)[of_words], counts)
    served = [
        _served(owners, words, uses),
        _served(lengths, 0, counts - said),
        _served(lengths, 1, said),
    ]
    seating = seating_of(data.contexts, np.concatenate(served))
    seating.restaurants["concentration"] = WEIGHT
    return seating


def _expected_uses(data: Encoding) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Restaurants, words, and how often a bag-of-words model expects the one to serve the other.

    In that model each word comes from a random node of its term, or is a marker. It is fitted by
    expectation maximisation, and has no false optima to get stuck in.
    """
    items, nodes, tokens, _ = data.pairs
    (of_markers,) = data.contexts.of_level(Level.WORDS_MARKER)
    lengths, sizes = np.diff(items["token"]) - 1, np.diff(items["node"])
    pair = np.repeat(np.arange(len(sizes)), lengths)
    said = np.delete(tokens, items["token"][1:] - 1)
    words, options = said["word"], sizes[pair] + 1
    token = np.repeat(np.arange(len(words)), options)
    option = np.arange(len(token)) - np.repeat(np.cumsum(options) - options, options)
    node = items["node"][pair[token]] + option - 1
    owner = np.where(option == 0, of_markers, nodes["words"][:, OWN, 0][node]).astype(np.int64)
    is_spelt = (nodes["forms"][node] == said["form"][token, None]).any(axis=1)
    of_node = (1 - MARKERS) / sizes[pair[token]] * np.where(is_spelt, SPELT, 1)
    prior = np.where(option == 0, MARKERS, of_node)
    links, link = np.unique(owner * len(data.words) + words[token], return_inverse=True)
    owners, chances = links // len(data.words), np.ones(len(links))
    for _ in range(ROUNDS):
        weights = prior * chances[link]
        uses = np.bincount(link, weights / np.bincount(token, weights)[token])
        chances = uses / np.bincount(owners, uses)[owners]
    return owners, links % len(data.words), uses


def _served(restaurants: np.ndarray, dishes: np.ndarray | int, uses: np.ndarray) -> Records:
    served = np.zeros(len(uses), SERVED)
    served["restaurant"], served["dish"], served["customers"] = restaurants, dishes, WEIGHT * uses
    return served[served["customers"] > 0]
