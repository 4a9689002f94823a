"""A first guess at the meanings. It only chooses where a chain starts, and is no part of the model.

A chain that stores phrases from the first item on soon takes whole sentences for fillers, and
stays there. So the guess learns one thing at a time, with all other restaurants switched off:
first which single words go with which heads, and then how meanings are built and ordered.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.outcomes.state import State, visit
from crpgram.families.terms.prior.contexts import Level
from crpgram.inference.settings import require, require_whole
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.seating import Seating, resize_table, with_room

WORDS = (Level.WORDS_OWN_BY_HEAD, Level.WORDS_MARKER)
SHAPES = (
    *(Level.HEADS_BY_PARENT, Level.HEADS_BY_ROLE, Level.ORDERS_BY_HEAD, Level.ORDERS_BY_FRAME),
    Level.LENGTHS_MARKER_BY_FRAME,
)
FIRMNESS = 10
"""Fillers start with each word's uses, so many times over. They then keep to the corpus's
frequencies, and a head gains nothing by taking a word that is common everywhere."""


@dataclass(frozen=True)
class Guess:
    items: int
    sweeps: int
    concentration: float

    def __post_init__(self) -> None:
        require_whole("items", self.items, 0)
        require_whole("sweeps", self.sweeps, 0, 10_000)
        alpha = self.concentration
        require(0 < alpha < np.inf, "concentration", "positive and finite", alpha)


def guess_meanings(state: State, chosen: np.ndarray, guess: Guess, rng: Generator) -> None:
    """Give these items of an empty state derivations. Its seating is of no use afterwards."""
    rows, starts = state.seating.restaurants, state.data.contexts.starts
    rows["concentration"], rows["discount"] = np.inf, 0.0
    tokens = [state.data.sentences[index]["word"][:-1] for index in chosen]
    words, counts = np.unique(np.concatenate([np.zeros(0, int), *tokens]), return_counts=True)
    state.seating = with_room(state.seating, len(words))
    _open_tables(state.seating, starts[Level.WORDS_MARKER], words, FIRMNESS * counts)
    for levels, sweeps in (((), 1), (WORDS, guess.sweeps), (SHAPES, guess.sweeps // 2)):
        for level in levels:
            rows["concentration"][starts[level] : starts[level + 1]] = guess.concentration
        for _ in range(sweeps):
            visit(state, chosen, 1.0, rng)


@kernel
def _open_tables(seating: Seating, restaurant: int, dishes: np.ndarray, sizes: np.ndarray) -> None:
    for index in range(len(dishes)):
        resize_table(seating, restaurant, dishes[index], 0, sizes[index])
