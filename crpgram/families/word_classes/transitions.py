"""The hierarchy of restaurants that serves each class, given the classes before it.

Level 1 is one restaurant over a uniform base. Level 2 has one for each previous class, and level 3
one for each two previous classes. Each table at a level is a customer at the level below.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.word_classes.state import Chain
from crpgram.kit.compiled.jit import Record, kernel, leaf
from crpgram.kit.crp.seating import Seating, unused_bins
from crpgram.kit.crp.trials import DRAW, choose_tables, enter, leave


@leaf
def first_restaurant(level: int, size: int) -> int:
    """Where a level starts. `size` counts the classes and the boundary."""
    return (level > 1) + (level > 2) * size + (level > 3) * size * size


@leaf
def write_transition(draw: Record, chain: Chain, at: int) -> None:
    """The draw of the class at a position, from the highest level down."""
    tokens, classes, order = chain.text.tokens, chain.classes, chain.order
    size, last = len(classes.bigrams), classes.of_word[tokens[at - 1]]
    draw.dish, draw.depth, draw.log_base = classes.of_word[tokens[at]], order, -np.log(size)
    draw.chain[order - 1] = first_restaurant(1, size)
    draw.chain[order - 2] = first_restaurant(2, size) + last
    if order == 3:
        earlier = last if last == size - 1 else classes.of_word[tokens[at - 2]]
        draw.chain[0] = first_restaurant(3, size) + earlier * size + last


@kernel
def reseat(
    seating: Seating, start: int, stop: int, chain: Chain, are_seated: bool, rng: Generator
) -> int:
    """Draw each transition's tables given all the others'. Returns early if it needs room."""
    draws = np.empty(1, DRAW)
    for position in range(start, stop):
        if unused_bins(seating) < 2 * chain.order:
            return position
        write_transition(draws[0], chain, position)
        if are_seated:
            leave(seating, draws[0], rng)
        choose_tables(seating, draws[0], rng.random())
        enter(seating, draws[0], rng)
    return stop
