"""Redrawing a sentence's whole tree (Johnson, Griffiths and Goldwater 2007).

The tree's customers leave, last first. A tree is proposed from the PCFG q in which the restaurants
stand still, and its customers are seated on trial, each given those before it. With W the product
of a tree's predictive probabilities in that order, the new tree is accepted with probability

    min(1, [ W(new) / W(old) ] ^ (1 / T) * q(old) / q(new))

That is the Metropolis-Hastings ratio of the tree and its seats together. A dish's weight in q is
its chance at an old table to the power 1 / T, plus its chance at a new one to that power.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.pcfg.grammar import CUSTOMER, Grammar, draw_tree, fill_chart
from crpgram.kit.charts.inside import RULE, Pcfg
from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating


class Trees(NamedTuple):
    tokens: np.ndarray
    bounds: np.ndarray
    customers: Records
    """Each sentence's tree in turn."""
    uses: np.ndarray
    """By category and dish, the number of customers."""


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
    seating: Seating, trees: Trees, base: Base, start: int, stop: int, rng: Generator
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
    seating: Seating, trees: Trees, base: Base, power: float, start: int, stop: int, rng: Generator
) -> tuple[int, int]:
    """Returns the sentence reached, and how many proposals were accepted."""
    count, accepted = base.categories, 0
    binary, unary = np.empty(count**3 + count, RULE), np.empty(count, RULE)
    first, roots = np.empty(count + 2, np.int64), np.empty(count)
    to_class = np.empty((count, base.classes))
    for category in range(count):
        rule = unary[category]
        rule.label, rule.left, rule.prob = count, category, 1.0
    for sentence in range(start, stop):
        begin, end = trees.bounds[sentence], trees.bounds[sentence + 1]
        words, old = trees.tokens[begin:end], trees.customers[3 * begin : 3 * end]
        if crp.unused_bins(seating) < 2 * len(old):
            return sentence, accepted
        new, emissions = np.empty(len(old), CUSTOMER), np.empty((len(words), base.classes))
        old_opened, new_opened = np.empty(len(old), np.bool_), np.empty(len(old), np.bool_)
        log_old = _unseat(seating, trees.uses, base, old, old_opened, rng)
        _list_rules(seating, trees.uses, base, power, binary, first)
        _weigh_the_rest(seating, trees.uses, base, power, words, roots, to_class, emissions)
        grammar = Grammar(Pcfg(binary[: first[count]], first, unary, 2), roots, to_class)
        inside, log_total = fill_chart(grammar, emissions)
        is_accepted = False
        if not np.isnan(log_total):
            draw_tree(grammar, emissions, inside, words, new, rng)
            gain = power * (_try(seating, base, new, new_opened, rng) - log_old)
            gain += _log_proposal(seating, base, power, old)
            gain -= _log_proposal(seating, base, power, new)
            is_accepted = np.log(rng.random()) < gain
        for index in range(len(old) if is_accepted else 0):
            old[index], old_opened[index] = new[index], new_opened[index]
        _seat(seating, trees.uses, old, old_opened, rng)
        accepted += is_accepted
    return stop, accepted


@routine
def _unseat(
    seating: Seating,
    uses: np.ndarray,
    base: Base,
    tree: Records,
    opened: np.ndarray,
    rng: Generator,
) -> float:
    """Returns log W, and notes which of the customers had opened their tables."""
    log_prob = 0.0
    for index in range(len(tree) - 1, -1, -1):
        restaurant, dish = tree[index].restaurant, tree[index].dish
        opened[index] = crp.remove(seating, restaurant, dish, rng.random())
        log_prob += np.log(crp.prob(seating, restaurant, dish, base_prob(base, restaurant, dish)))
        if restaurant < len(uses):
            uses[restaurant, dish] -= 1
    return log_prob


@routine
def _try(seating: Seating, base: Base, tree: Records, opened: np.ndarray, rng: Generator) -> float:
    """Returns log W, and draws which of the customers open tables. The seating ends as it began."""
    log_prob = 0.0
    for index in range(len(tree)):
        restaurant, dish = tree[index].restaurant, tree[index].dish
        prob = crp.prob(seating, restaurant, dish, base_prob(base, restaurant, dish))
        opened[index] = rng.random() * prob >= crp.cache_prob(seating, restaurant, dish)
        crp.seat_on_trial(seating, restaurant, dish, opened[index])
        log_prob += np.log(prob)
    for index in range(len(tree) - 1, -1, -1):
        crp.end_trial(seating, tree[index].restaurant, tree[index].dish, opened[index])
    return log_prob


@routine
def _seat(
    seating: Seating, uses: np.ndarray, tree: Records, opened: np.ndarray, rng: Generator
) -> None:
    """Which of a dish's tables a customer joins bears on no W, so that is drawn afresh."""
    for index in range(len(tree)):
        restaurant, dish = tree[index].restaurant, tree[index].dish
        crp.seat(seating, restaurant, dish, opened[index], rng.random())
        if restaurant < len(uses):
            uses[restaurant, dish] += 1


@routine
def _list_rules(
    seating: Seating, uses: np.ndarray, base: Base, power: float, binary: Records, first: np.ndarray
) -> None:
    count, listed = base.categories, 0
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


@routine
def _weigh_the_rest(
    seating: Seating,
    uses: np.ndarray,
    base: Base,
    power: float,
    words: np.ndarray,
    roots: np.ndarray,
    to_class: np.ndarray,
    emissions: np.ndarray,
) -> None:
    count = base.categories
    for category in range(count):
        roots[category] = _weight(seating, base, power, count, category)
        new = _at_new_table(seating, base, power, category, count**2)
        for tag in range(base.classes):
            to_class[category, tag] = new
            if uses[category, count**2 + tag]:
                to_class[category, tag] += _at_old_table(seating, power, category, count**2 + tag)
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
    return (crp.new_table_prob(seating, restaurant) * base_prob(base, restaurant, dish)) ** power
