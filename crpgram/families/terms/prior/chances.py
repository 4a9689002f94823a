"""The probability of each choice, given the customers who are seated now."""

from __future__ import annotations

import numpy as np

from crpgram.families.terms.notation.names import PARTS
from crpgram.families.terms.prior.records import NO_WORDS, NOWHERE, OWN, PHRASE, count_unplaced
from crpgram.kit.compiled.jit import Record, Records, leaf, routine
from crpgram.kit.crp.seating import Seating, new_table_prob, prob, serving


@routine
def chance(seating: Seating, chain: np.ndarray, offset: int, dish: int, base: float) -> float:
    """The probability of a dish in a chain's first restaurant. `offset` picks from blocks."""
    for level in range(len(chain) - 1, -1, -1):
        if chain[level] != NOWHERE:
            base = prob(seating, chain[level] + offset, dish, base)
    return base


@leaf
def length_base(length: int) -> float:
    """Each further word halves a phrase's probability."""
    return (1 << (PHRASE - length)) / ((2 << PHRASE) - 1)


@leaf
def node_length_base(node: Record, kind: int, length: int) -> float:
    share = node.one_word if kind == OWN else 0.0
    return (1 - share) * length_base(length) + share * (length == 1)


@routine
def word_base(node: Record, kind: int, token: Record, common: Record) -> float:
    """Uniform over words, with more for a head's own words that are spelt like it."""
    if kind != OWN:
        return common.word_base
    base = common.own_word_base * (node.unseen_share if token.is_unseen else 1.0)
    for part in range(PARTS):
        base += node.form_base * (node.forms[part] == token.form)
        base += node.stem_base * (node.stems[part] == token.stem)
    return base


@routine
def order_chance(seating: Seating, node: Record, state: int, item: int) -> float:
    """The probability that an item comes next. The last one is no choice."""
    unplaced = count_unplaced(node.arity, state)
    return 1.0 if unplaced == 1 else chance(seating, node.orders, state, item, 1 / unplaced)


@routine
def weigh_phrases(
    seating: Seating,
    node: Record,
    kind: int,
    tokens: Records,
    common: Record,
    power: float,
    weights: np.ndarray,
) -> None:
    """Fill in `weights[start, length]`: each phrase's probability, over its words' frequencies.

    That divisor is the same for all of a sentence's derivations, and keeps their weights in range.
    """
    _weigh_new_phrases(seating, node, kind, tokens, common, weights)
    chain, broadest, unserved = node.phrases[kind], NOWHERE, 1.0
    for restaurant in chain:
        if restaurant != NOWHERE:
            broadest, unserved = restaurant, unserved * new_table_prob(seating, restaurant)
    silence = chance(seating, chain, 0, NO_WORDS, weights[0, 0]) ** power
    for start in range(len(tokens)):
        weights[start, 0], scale = silence, 1.0
        for length in range(1, min(PHRASE + 1, len(tokens) - start)):
            scale *= tokens[start + length - 1].frequency
            phrase, base = tokens[start].phrases[length], weights[start, length]
            weight = unserved * base
            if serving(seating, broadest, phrase).customers:  # or else no narrower one has it
                weight = chance(seating, chain, 0, phrase, base)
            weights[start, length] = weight / scale if power == 1 else (weight / scale) ** power


@leaf
def marker_weight(weights: np.ndarray, start: int, stop: int) -> float:
    """A marker is as many full phrases as fit, and then a shorter one, which may be empty."""
    weight = 1.0
    while stop - start >= PHRASE:
        weight *= weights[start, PHRASE]
        start += PHRASE
    return weight * weights[start, stop - start]


@routine
def _weigh_new_phrases(
    seating: Seating, node: Record, kind: int, tokens: Records, common: Record, bases: np.ndarray
) -> None:
    """Fill in `bases[start, length]`: the probability of the length, times that of each word."""
    size = len(tokens) - 1
    for start in range(size):
        base = word_base(node, kind, tokens[start], common)
        bases[start, 1] = chance(seating, node.words[kind], 0, tokens[start].word, base)
    for length in range(2, PHRASE + 1):
        for start in range(size - length + 1):
            bases[start, length] = bases[start, length - 1] * bases[start + length - 1, 1]
    for start in range(size + 1):
        bases[start, 0] = 1.0
    for length in range(PHRASE + 1):
        base = node_length_base(node, kind, length)
        of_length = chance(seating, node.lengths[kind], 0, length, base)
        for start in range(size - length + 1):
            bases[start, length] *= of_length
