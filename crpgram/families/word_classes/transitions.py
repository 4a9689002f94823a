"""The hierarchy of restaurants that serves each class, given the classes before it.

Level 1 is one restaurant over a uniform base. Level 2 has one for each previous class, and level 3
one for each two previous classes. Each table at a level is a customer at the level below.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.families.word_classes.state import Classes
from crpgram.kit.compiled.jit import kernel, leaf, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating


@leaf
def first_restaurant(level: int, size: int) -> int:
    """Where a level starts. `size` counts the classes and the boundary."""
    return (level > 1) + (level > 2) * size + (level > 3) * size * size


@leaf
def transition_at(tokens: np.ndarray, classes: Classes, position: int) -> tuple[int, ...]:
    """The class at a position, and then its restaurants from level 1 to level 3."""
    size, last = len(classes.bigrams), classes.of_word[tokens[position - 1]]
    earlier = last if last == size - 1 else classes.of_word[tokens[position - 2]]
    trigram = first_restaurant(3, size) + earlier * size + last
    bigram = first_restaurant(2, size) + last
    dish: Any = np.int64(classes.of_word[tokens[position]])  # a tuple's entries must be alike
    return dish, first_restaurant(1, size), bigram, trigram


@routine
def choose_tables(
    seating: Seating, transition: tuple[int, ...], order: int, size: int, u: float
) -> tuple[float, int]:
    """The transition's probability, and a draw of the highest level at which it joins a table.

    It opens a table at each level above that one. Level 0 is the uniform base.
    """
    dish, prob = transition[0], 1.0 / size
    for level in range(1, order + 1):
        prob = crp.prob(seating, transition[level], dish, prob)
    point = u * prob
    for level in range(order, 0, -1):
        point -= crp.cache_prob(seating, transition[level], dish)
        if point < 0.0:
            return prob, level
        point /= crp.new_table_prob(seating, transition[level])
    return prob, 0


@routine
def seat(
    seating: Seating, transition: tuple[int, ...], order: int, joined: int, rng: Generator
) -> None:
    for level in range(max(joined, 1), order + 1):
        crp.seat(seating, transition[level], transition[0], level > joined, rng.random())


@routine
def unseat(seating: Seating, transition: tuple[int, ...], order: int, rng: Generator) -> int:
    """Remove a customer. Returns the highest level at which its table stays open, or 0."""
    level = order
    while level > 0 and crp.remove(seating, transition[level], transition[0], rng.random()):
        level -= 1
    return level


@kernel
def reseat(
    seating: Seating,
    tokens: np.ndarray,
    classes: Classes,
    order: int,
    are_seated: bool,
    start: int,
    stop: int,
    rng: Generator,
) -> int:
    """Draw each transition's tables given all the others'. Returns early if it needs room."""
    for position in range(start, stop):
        if crp.unused_bins(seating) < 2 * order:
            return position
        transition = transition_at(tokens, classes, position)
        if are_seated:
            unseat(seating, transition, order, rng)
        _, joined = choose_tables(seating, transition, order, len(classes.bigrams), rng.random())
        seat(seating, transition, order, joined, rng)
    return stop
