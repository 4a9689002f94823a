"""Redrawing the class of a word type, for all of its tokens at once.

A class k is proposed in proportion to

    [ words(k) * spelling(k) * bigrams(k) ] ^ (1 / T)

The first two factors are exact. The third stands in for the transitions: it is their probability
under add-lambda bigrams, which needs no seating. With W the product of the word's transitions'
predictive probabilities, each given those before it, a move from j to k is accepted with chance

    min(1, [ W(k) / bigrams(k) * bigrams(j) / W(j) ] ^ (1 / T))
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from crpgram.families.word_classes.state import ANY_WORD, Chain, Classes, Text, Weights
from crpgram.families.word_classes.transitions import write_transition
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, routine
from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating
from crpgram.kit.crp.trials import DRAW, settle, try_seats, unseat

BEFORE, AFTER, ITSELF = 0, 1, 2
"""Rows of `neighbours`. The last has one entry: how often the word follows itself."""
FEW = 8
"""A product of this many factors is quicker than two log gammas."""


@kernel
def redraw_words(
    transitions: Seating, start: int, stop: int, chain: Chain, weights: Weights, rng: Generator
) -> tuple[int, int, int]:
    """Returns the word reached, and how many changes of class were accepted and proposed."""
    text, classes = chain.text, chain.classes
    count, accepted, proposed = len(classes.bigrams) - 1, 0, 0
    neighbours = np.empty((3, count + 1), np.int64)
    bigrams, scores = np.empty(count), np.empty(count)
    most = chain.order * text.words[0].tokens  # word 0 is the commonest
    old_room, new_room = np.empty(most, DRAW), np.empty(most, DRAW)
    for word in range(start, stop):
        own, old = text.words[word], classes.of_word[word]
        if crp.unused_bins(transitions) < 2 * chain.order * (own.last - own.first):
            return word, accepted, proposed
        _count_neighbours(text, classes, word, neighbours)
        _tally(chain, word, neighbours, -1)
        _score_bigrams(chain, weights, own.tokens, neighbours, bigrams)
        _score_classes(chain, weights, word, bigrams, scores)
        new = draw(scores, rng.random())
        if new != old:
            u, size = rng.random(), own.last - own.first
            before, after = old_room[:size], new_room[:size]
            _list_draws(chain, word, before)
            classes.of_word[word] = new
            _list_draws(chain, word, after)
            gain = bigrams[old] - unseat(transitions, before, rng)
            gain += try_seats(transitions, after, rng) - bigrams[new]
            is_accepted = settle(transitions, before, after, weights.power * gain, u, rng)
            classes.of_word[word] = new if is_accepted else old
            accepted += is_accepted
            proposed += 1
        _tally(chain, word, neighbours, 1)
    return stop, accepted, proposed


@kernel
def open_tables(emissions: Seating, text: Text, classes: Classes) -> None:
    """Give each word its table, in the restaurant of its class."""
    for word in range(len(text.words)):
        crp.resize_table(emissions, classes.of_word[word], word, 0, text.words[word].tokens)


@routine
def _list_draws(chain: Chain, word: int, draws: Records) -> None:
    for index in range(len(draws)):
        position = chain.text.touched[chain.text.words[word].first + index]
        write_transition(draws[index], chain, position)


@routine
def _count_neighbours(text: Text, classes: Classes, word: int, neighbours: np.ndarray) -> None:
    """Count the classes of other words beside this one."""
    for other in range(neighbours.shape[1]):
        neighbours[BEFORE, other], neighbours[AFTER, other] = 0, 0
    neighbours[ITSELF, 0] = 0
    for index in range(text.words[word].first, text.words[word].last):
        first, second = text.tokens[text.touched[index] - 1], text.tokens[text.touched[index]]
        if first == word and second == word:
            neighbours[ITSELF, 0] += 1
        elif second == word:
            neighbours[BEFORE, classes.of_word[first]] += 1
        elif first == word:
            neighbours[AFTER, classes.of_word[second]] += 1


@routine
def _tally(chain: Chain, word: int, neighbours: np.ndarray, change: int) -> None:
    """Add the word to its class's counts, or with a `change` of -1 take it out."""
    text, classes, emissions = chain.text, chain.classes, chain.emissions
    own, tokens = classes.of_word[word], text.words[word].tokens
    for other in range(len(classes.bigrams)):
        classes.bigrams[other, own] += change * neighbours[BEFORE, other]
        classes.bigrams[own, other] += change * neighbours[AFTER, other]
    classes.bigrams[own, own] += change * neighbours[ITSELF, 0]
    classes.spelt[ANY_WORD, own] += change
    for index in range(text.spellings.shape[1]):
        if text.spellings[word, index] != ANY_WORD:
            classes.spelt[text.spellings[word, index], own] += change
    crp.resize_table(emissions, own, word, tokens * (change < 0), tokens * (change > 0))


@routine
def _score_bigrams(
    chain: Chain, weights: Weights, tokens: int, neighbours: np.ndarray, scores: np.ndarray
) -> None:
    """log bigrams(k) for each class k."""
    counts, cell, row = chain.classes.bigrams, weights.of_cell, weights.of_row
    for k in range(len(scores)):
        others = chain.emissions.restaurants[k].customers
        scores[k] = row[others] - row[others + tokens]
        # Three kinds of transition share the cell from k to k, and the loops below miss that.
        n, before, after = counts[k, k], neighbours[BEFORE, k], neighbours[AFTER, k]
        together = n + before + after + neighbours[ITSELF, 0]
        scores[k] += cell[together] - cell[n + before] - cell[n + after] + cell[n]
    for other in range(len(counts)):
        before, after = neighbours[BEFORE, other], neighbours[AFTER, other]
        for k in range(len(scores) if before else 0):
            scores[k] += cell[counts[other, k] + before] - cell[counts[other, k]]
        for k in range(len(scores) if after else 0):
            scores[k] += cell[counts[k, other] + after] - cell[counts[k, other]]


@routine
def _score_classes(
    chain: Chain, weights: Weights, word: int, bigrams: np.ndarray, scores: np.ndarray
) -> None:
    """The proposal's weight for each class."""
    text, classes = chain.text, chain.classes
    for k in range(len(scores)):
        scores[k] = 1.0
    for index in range(text.spellings.shape[1]):
        own = text.spellings[word, index]
        feature, alpha = text.features[own], weights.spelling[own]
        for k in range(len(scores) if own != ANY_WORD and alpha < np.inf else 0):
            alike = classes.spelt[own, k] + alpha * feature.base
            scores[k] *= alike / (classes.spelt[feature.parent, k] + alpha)
    best, tokens = -np.inf, text.words[word].tokens
    for k in range(len(scores)):
        row = chain.emissions.restaurants[k]
        if weights.added == 0.0:
            scores[k] = _log_cached(row, tokens, scores[k]) + bigrams[k]
        else:
            scores[k] = np.log(scores[k]) + _log_smoothed(row, tokens, weights.added) + bigrams[k]
        best = max(best, scores[k])
    for k in range(len(scores)):
        scores[k] = np.exp((scores[k] - best) * weights.power)


@leaf
def _log_cached(row: Record, tokens: int, base: float) -> float:
    """The log probability that `tokens` more customers open one table and all sit at it."""
    alpha, discount = row.concentration, row.discount
    prob = base * (alpha + discount * row.tables) / (alpha + row.customers)
    if tokens > FEW:
        joinings = math.lgamma(tokens - discount) - math.lgamma(1 - discount)
        return np.log(prob) + joinings - _log_rising(alpha + row.customers + 1, tokens - 1)
    for seated in range(1, tokens):
        prob *= (seated - discount) / (alpha + row.customers + seated)
    return np.log(prob)


@leaf
def _log_smoothed(row: Record, tokens: int, added: float) -> float:
    """The same without a cache, less a constant: one more type, with its tokens, joins a class."""
    types, others = row.tables, row.customers
    if added == np.inf:
        return others * np.log(max(types, 1)) - (others + tokens) * np.log(types + 1)
    before = _log_rising(added * types, others) if types else 0.0
    return np.log(types + 1) + before - _log_rising(added * (types + 1), others + tokens)


@leaf
def _log_rising(start: float, count: int) -> float:
    """log start (start + 1) ... (start + count - 1)."""
    return math.lgamma(start + count) - math.lgamma(start)
