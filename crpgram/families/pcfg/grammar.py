"""A grammar as the shared chart takes it, and trees drawn from that chart.

With K categories, restaurant A < K serves category A's rules, restaurant K the root's category,
and restaurant K + 1 + t the words of class t. The rule A -> B C is the dish B * K + C, and the
rule from A to class t is the dish K * K + t. A tree is its customers in preorder, three a word.

Every pair of categories has some probability from the base. The chart gets that from one rule
A -> ANY ANY, where label K is ANY and becomes each category with weight 1. So its time follows the
number of cached rules, and not K cubed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.kit.charts.inside import RULE, Inside, Pcfg, fill
from crpgram.kit.compiled.jit import kernel, leaf, record, routine
from crpgram.kit.compiled.weights import draw

CUSTOMER = record(restaurant=np.int32, dish=np.int32)
SMALL, LARGE, RESCALING, RESCALINGS = 1e-200, 1e200, 1e150, 100


class Grammar(NamedTuple):
    pcfg: Pcfg
    """A category's cached rules, and then its rule to ANY ANY."""
    roots: np.ndarray
    to_class: np.ndarray
    """By category and class."""


def make_grammar(
    cached: np.ndarray, any_pair: np.ndarray, roots: np.ndarray, to_class: np.ndarray
) -> Grammar:
    """P(A -> B C) is `cached[A, B, C] + any_pair[A]`."""
    count = len(roots)
    padded = np.pad(cached, ((0, 0), (0, 1), (0, 1)))
    padded[:, count, count] = any_pair
    found = np.nonzero(padded)
    binary, unary = np.zeros(len(found[0]), RULE), np.zeros(count, RULE)
    binary["label"], binary["left"], binary["right"], binary["prob"] = *found, padded[found]
    unary["label"], unary["left"], unary["prob"] = count, np.arange(count), 1.0
    first = np.searchsorted(binary["label"], np.arange(count + 2))
    return Grammar(Pcfg(binary, first, unary, 2), roots.copy(), np.ascontiguousarray(to_class))


@kernel
def fill_chart(grammar: Grammar, emissions: np.ndarray) -> tuple[Inside, float]:
    """The inside chart and the sentence's log probability, given P(word | class) for each word.

    The words' cells are scaled so that the total fits a double. The log is NaN if it never does.
    """
    length, count, scale = len(emissions), len(grammar.roots), 1.0
    layers = np.empty((2, count + 1))
    for _ in range(RESCALINGS):
        shape = (length, length + 1, count + 1)
        inside = Inside(np.zeros(shape), np.zeros(shape))
        log_scale = _fill_words(grammar, emissions, scale, inside)
        fill(grammar.pcfg, inside, layers)
        total = 0.0
        for category in range(count):
            total += grammar.roots[category] * inside.top[0, length, category]
        if SMALL < total < LARGE:
            return inside, np.log(total) - log_scale
        scale *= RESCALING ** ((1.0 if total <= SMALL else -1.0) / length)
    return inside, np.nan


@kernel
def draw_tree(
    grammar: Grammar, emissions: np.ndarray, words: np.ndarray, tree: np.ndarray, rng: Generator
) -> bool:
    """Fill `tree` with the customers of a tree drawn by its probability. False if no chart fits."""
    inside, log_total = fill_chart(grammar, emissions)
    if np.isnan(log_total):
        return False
    length, classes, count = len(words), emissions.shape[1], len(grammar.roots)
    weights, waiting = np.zeros(max(count, classes)), np.empty((length, 3), np.int64)
    for category in range(count):
        weights[category] = grammar.roots[category] * inside.top[0, length, category]
    root = draw(weights[:count], rng.random())
    at = _write(tree, 0, count, root)
    depth = _push(waiting, 0, root, 0, length)
    while depth:
        depth -= 1
        category, start, end = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
        if end - start == 1:
            for tag in range(classes):
                weights[tag] = grammar.to_class[category, tag] * emissions[start, tag]
            tag = draw(weights[:classes], rng.random())
            at = _write(tree, at, category, count * count + tag)
            at = _write(tree, at, count + 1 + tag, words[start])
            continue
        left, right, split = _draw_rule(grammar.pcfg, inside, category, start, end, rng.random())
        if left == count:
            left = draw(inside.top[start, split, :count], rng.random())
            right = draw(inside.top[split, end, :count], rng.random())
        at = _write(tree, at, category, left * count + right)
        depth = _push(waiting, _push(waiting, depth, right, split, end), left, start, split)
    return True


@routine
def _fill_words(grammar: Grammar, emissions: np.ndarray, scale: float, inside: Inside) -> float:
    """Give each word's cell the total `scale`. Returns the log of all the factors that took."""
    log_scale = 0.0
    for at in range(len(emissions)):
        total = 0.0
        for category in range(len(grammar.roots)):
            prob = 0.0
            for tag in range(emissions.shape[1]):
                prob += grammar.to_class[category, tag] * emissions[at, tag]
            inside.bottom[at, at + 1, category] = prob
            total += prob
        for category in range(len(grammar.roots)):
            inside.bottom[at, at + 1, category] *= scale / total
        log_scale += np.log(scale / total)
    return log_scale


@routine
def _draw_rule(
    pcfg: Pcfg, inside: Inside, category: int, start: int, end: int, u: float
) -> tuple[int, int, int]:
    """The labels of the two children, and where they meet."""
    point, chosen, meeting = u * inside.bottom[start, end, category], 0, 0
    for index in range(pcfg.first_binary[category], pcfg.first_binary[category + 1]):
        rule = pcfg.binary[index]
        for split in range(start + 1, end):
            below = inside.top[start, split, rule.left] * inside.top[split, end, rule.right]
            if rule.prob * below > 0.0 and point >= 0.0:
                chosen, meeting = index, split
                point -= rule.prob * below
    return int(pcfg.binary[chosen].left), int(pcfg.binary[chosen].right), meeting


@leaf
def _write(tree: np.ndarray, at: int, restaurant: int, dish: int) -> int:
    tree[at].restaurant, tree[at].dish = restaurant, dish
    return at + 1


@leaf
def _push(waiting: np.ndarray, depth: int, category: int, start: int, end: int) -> int:
    waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = category, start, end
    return depth + 1
