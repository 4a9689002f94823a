"""Collapsed Gibbs sampling of one tag at a time.

With K tags, restaurant t serves the tag after t, restaurant K serves first tags, and restaurant
K + 1 + t serves the words of t. A token with tag t between tags a and b is three customers:

    P(t | the rest) is proportional to P(t | a) * P(b | t) * P(word | t)

When t = a the first two eat in the same restaurant, so the second must count the first, and
under a discount it matters whether the first opened a table. That seat is summed over, and then
drawn given b. Goldwater and Griffiths (2007) give the sampler for Dirichlet priors.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.hmm.lexicon import BOUNDARY, Tokens
from crpgram.kit.compiled.jit import Record, kernel, leaf, routine
from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.formulas import table_weights
from crpgram.kit.crp.seating import Seating, add, prob, remove

BINS_A_TOKEN = 6
"""Three customers leave and three arrive, and each may take a bin."""


class Powers(NamedTuple):
    """What annealing raises the probabilities to: 1 / T, or 1 for a part that is not tempered."""

    transitions: float
    emissions: float


class Chain(NamedTuple):
    text: Tokens
    tags: np.ndarray
    powers: Powers


@kernel
def sweep_tokens(seating: Seating, start: int, stop: int, chain: Chain, rng: Generator) -> int:
    """Resample tokens from `start`. Returns `stop`, or the token at which room ran out."""
    text, tags, boundary = chain.text, chain.tags, len(chain.text.bases) // 2
    weights = np.empty(boundary)
    for position in range(start, stop):
        token = text.tokens[position]
        if token.word == BOUNDARY:
            continue
        if crp.unused_bins(seating) < BINS_A_TOKEN:
            return position
        before, tag, after = tags[position - 1], tags[position], tags[position + 1]
        remove(seating, before, tag, rng.random())
        remove(seating, tag, after, rng.random())
        remove(seating, boundary + 1 + tag, token.word, rng.random())
        if token.last - token.first > 1:
            _weigh(seating, chain, position, weights)
            tag = _draw_tag(text, token, weights, rng.random())
            tags[position] = tag
        if tag == before:
            _seat_repeat(seating, tag, after, text.bases[tag], rng.random(), rng.random())
        else:
            add(seating, before, tag, text.bases[before], rng.random())
        add(seating, tag, after, text.bases[tag], rng.random())
        words = boundary + 1 + tag
        add(seating, words, token.word, text.bases[words], rng.random())
    return stop


@kernel
def seat_tokens(
    seating: Seating, start: int, stop: int, chain: Chain, at_random: bool, rng: Generator
) -> tuple[int, float]:
    """Tag and seat tokens for the first time, each given those before it, or `at_random`.

    Returns where it stopped, as `sweep_tokens` does. Unless the tags are random, it also returns
    the log probability of each word given the seating before it, summed: the importance weight.
    """
    text, tags, boundary = chain.text, chain.tags, len(chain.text.bases) // 2
    weights, log_weight = np.empty(boundary), 0.0
    for position in range(start, stop):
        if crp.unused_bins(seating) < BINS_A_TOKEN:
            return position, log_weight
        token, before = text.tokens[position], tags[position - 1]
        tag = boundary
        if token.word == BOUNDARY:
            total = prob(seating, before, boundary, text.bases[before])
        else:
            total = 0.0
            for index in range(token.last - token.first):
                tag = text.choices[token.first + index]
                words = boundary + 1 + tag
                weight = prob(seating, before, tag, text.bases[before])
                weight *= prob(seating, words, token.word, text.bases[words])
                weights[index] = 1.0 if at_random else weight
                total += weight
            tag = _draw_tag(text, token, weights, rng.random())
            words = boundary + 1 + tag
            add(seating, words, token.word, text.bases[words], rng.random())
        add(seating, before, tag, text.bases[before], rng.random())
        tags[position] = tag
        log_weight += np.log(total)
    return stop, log_weight


@kernel
def reseat_tokens(seating: Seating, start: int, stop: int, chain: Chain, rng: Generator) -> int:
    """Seat tokens with the tags that they have. Returns where it stopped."""
    text, tags = chain.text, chain.tags
    for position in range(start, stop):
        if crp.unused_bins(seating) < BINS_A_TOKEN:
            return position
        before, tag, word = tags[position - 1], tags[position], text.tokens[position].word
        add(seating, before, tag, text.bases[before], rng.random())
        if word != BOUNDARY:
            words = len(text.bases) // 2 + 1 + tag
            add(seating, words, word, text.bases[words], rng.random())
    return stop


@leaf
def _draw_tag(text: Tokens, token: Record, weights: np.ndarray, u: float) -> int:
    return text.choices[token.first + draw(weights[: token.last - token.first], u)]


@routine
def _weigh(seating: Seating, chain: Chain, position: int, weights: np.ndarray) -> None:
    """Fill `weights` with the conditional over the tags that the token may have."""
    text, powers = chain.text, chain.powers
    before, after = chain.tags[position - 1], chain.tags[position + 1]
    token, base, top = text.tokens[position], text.bases[before], 0.0
    for index in range(token.last - token.first):
        tag = text.choices[token.first + index]
        if tag == before:
            leaving = _after_repeat(seating, tag, after, base, _opening(seating, tag, base))
        else:
            leaving = prob(seating, tag, after, base)
        words = len(text.bases) // 2 + 1 + tag
        moves = prob(seating, before, tag, base) * leaving
        word = prob(seating, words, token.word, text.bases[words])
        if powers.emissions == 1.0:
            weights[index] = moves * word
        else:
            weights[index] = powers.transitions * np.log(moves) + powers.emissions * np.log(word)
            top = max(top, weights[index]) if index else weights[index]
    if powers.emissions != 1.0:
        for index in range(token.last - token.first):
            weights[index] = np.exp(weights[index] - top)


@routine
def _opening(seating: Seating, tag: int, base: float) -> float:
    """The chance that a customer who eats `tag` after `tag` opens a table."""
    return crp.new_table_prob(seating, tag) * base / prob(seating, tag, tag, base)


@routine
def _after_repeat(seating: Seating, tag: int, after: int, base: float, opened: float) -> float:
    """P(after | tag), counting one more customer who eats `tag` there and opened a table or not.

    It is linear in `opened`, so passing the chance of opening sums over the two cases.
    """
    row, eaten, same = seating.restaurants[tag], crp.serving(seating, tag, after), after == tag
    totals = row.customers + 1, row.tables + opened
    own = eaten.customers + same, eaten.tables + opened * same
    old, new, total = table_weights(row.concentration, row.discount, *totals, *own)
    return (old + new * base) / total


@routine
def _seat_repeat(seating: Seating, tag: int, after: int, base: float, u: float, v: float) -> None:
    """Seat a customer who eats `tag` after `tag`, given that the next one there eats `after`."""
    opening = _opening(seating, tag, base)
    if_opened = _after_repeat(seating, tag, after, base, 1.0)
    opened = u * _after_repeat(seating, tag, after, base, opening) < opening * if_opened
    crp.seat(seating, tag, tag, opened, v)
