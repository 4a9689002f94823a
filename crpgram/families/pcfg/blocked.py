"""Redrawing a sentence's whole tree (Johnson, Griffiths and Goldwater 2007).

A tree is proposed from the PCFG q in which the restaurants stand still. With W the product of a
tree's predictive probabilities, each given those before it, it is accepted with probability

    min(1, [ W(new) / W(old) ] ^ (1 / T) * q(old) / q(new))

A dish's weight in q is its chance at an old table to the power 1 / T, plus its chance at a new one
to that power.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.pcfg.grammar import CUSTOMER, Grammar, draw_tree
from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating
from crpgram.kit.crp.trials import DRAW, settle, try_seats, unseat, write


class Trees(NamedTuple):
    tokens: np.ndarray
    bounds: np.ndarray
    customers: Records
    """Each sentence's tree in turn."""
    uses: np.ndarray
    """By category and dish, the number of customers."""
    proposal: Grammar
    """With room for every rule."""


class Base(NamedTuple):
    """P0 of each kind of dish."""

    categories: int
    classes: int
    of_word: float


@leaf
def base_prob(base: Base, restaurant: int, dish: int) -> float:
    count = base.categories
    if restaurant >= count:
        return 1 / count if restaurant == count else base.of_word
    return 0.5 / count**2 if dish < count**2 else 0.5 / base.classes


@kernel
def seat_trees(
    seating: Seating, start: int, stop: int, trees: Trees, base: Base, rng: Generator
) -> int:
    """Seat the first trees' customers. Returns early if it needs room."""
    for index in range(start, stop):
        if crp.unused_bins(seating) == 0:
            return index
        restaurant, dish = trees.customers[index].restaurant, trees.customers[index].dish
        crp.add(seating, restaurant, dish, base_prob(base, restaurant, dish), rng.random())
    return stop


@kernel
def redraw_trees(
    seating: Seating, start: int, stop: int, trees: Trees, base: Base, power: float, rng: Generator
) -> tuple[int, int]:
    """Returns the sentence reached, and how many proposals were accepted."""
    accepted = 0
    for sentence in range(start, stop):
        begin, end = trees.bounds[sentence], trees.bounds[sentence + 1]
        words, tree = trees.tokens[begin:end], trees.customers[3 * begin : 3 * end]
        if crp.unused_bins(seating) < 2 * len(tree):
            return sentence, accepted
        old, new = np.empty(len(tree), DRAW), np.empty(len(tree), DRAW)
        proposal, emissions = np.empty(len(tree), CUSTOMER), np.empty((len(words), base.classes))
        _list_draws(base, tree, old)
        log_old = unseat(seating, old, rng)
        _count_uses(trees.uses, tree, -1)
        _list_rules(seating, trees, base, power)
        _weigh_words(seating, base, power, words, emissions)
        log_ratio = -np.inf
        if draw_tree(trees.proposal, emissions, words, proposal, rng):
            _list_draws(base, proposal, new)
            log_ratio = power * (try_seats(seating, new, rng) - log_old)
            log_ratio += _log_proposal(seating, base, power, tree)
            log_ratio -= _log_proposal(seating, base, power, proposal)
        if settle(seating, old, new, log_ratio, rng.random(), rng):
            accepted += 1
            for index in range(len(tree)):
                tree[index] = proposal[index]
        _count_uses(trees.uses, tree, 1)
    return stop, accepted


@routine
def _list_draws(base: Base, tree: Records, draws: Records) -> None:
    for index in range(len(tree)):
        restaurant, dish = tree[index].restaurant, tree[index].dish
        write(draws[index], restaurant, dish, np.log(base_prob(base, restaurant, dish)))


@routine
def _count_uses(uses: np.ndarray, tree: Records, change: int) -> None:
    for customer in tree:
        if customer.restaurant < len(uses):
            uses[customer.restaurant, customer.dish] += change


@routine
def _list_rules(seating: Seating, trees: Trees, base: Base, power: float) -> None:
    """Write q's rules into `trees.proposal`."""
    count, uses, grammar, listed = base.categories, trees.uses, trees.proposal, 0
    binary, first = grammar.pcfg.binary, grammar.pcfg.first_binary
    for category in range(count):
        first[category] = listed
        for dish in range(count**2 if seating.restaurants[category].customers else 0):
            if uses[category, dish]:
                rule = binary[listed]
                rule.label, rule.left, rule.right = category, dish // count, dish % count
                rule.prob = _at_old_table(seating, power, category, dish)
                listed += rule.prob > 0.0
        rule = binary[listed]
        rule.label, rule.left, rule.right = category, count, count
        rule.prob = _at_new_table(seating, base, power, category, 0)
        listed += 1
    first[count], first[count + 1] = listed, listed
    for category in range(count):
        grammar.roots[category] = _weight(seating, base, power, count, category)
        new = _at_new_table(seating, base, power, category, count**2)
        for tag in range(base.classes):
            dish = count**2 + tag
            old = _at_old_table(seating, power, category, dish) if uses[category, dish] else 0.0
            grammar.to_class[category, tag] = new + old


@routine
def _weigh_words(
    seating: Seating, base: Base, power: float, words: np.ndarray, emissions: np.ndarray
) -> None:
    count = base.categories
    for tag in range(base.classes):
        new = _at_new_table(seating, base, power, count + 1 + tag, 0)
        for at in range(len(words)):
            emissions[at, tag] = new + _at_old_table(seating, power, count + 1 + tag, words[at])


@routine
def _log_proposal(seating: Seating, base: Base, power: float, tree: Records) -> float:
    total = 0.0
    for index in range(len(tree)):
        total += np.log(_weight(seating, base, power, tree[index].restaurant, tree[index].dish))
    return total


@routine
def _weight(seating: Seating, base: Base, power: float, restaurant: int, dish: int) -> float:
    new = _at_new_table(seating, base, power, restaurant, dish)
    return new + _at_old_table(seating, power, restaurant, dish)


@routine
def _at_old_table(seating: Seating, power: float, restaurant: int, dish: int) -> float:
    prob = crp.cache_prob(seating, restaurant, dish)
    return prob if power == 1.0 or prob == 0.0 else prob**power


@routine
def _at_new_table(seating: Seating, base: Base, power: float, restaurant: int, dish: int) -> float:
    prob = crp.new_table_prob(seating, restaurant) * base_prob(base, restaurant, dish)
    return prob if power == 1.0 else prob**power
