"""Fragments as customers: each cut node eats its fragment, in the restaurant of its label.

A move that draws several fragments must count each draw before the next. What a draw changes
depends only on whether it `opened` a table, so moves keep that flag and leave the table to chance.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.tsg.fragments import NONE
from crpgram.kit.compiled.interning import Interned, unused_numbers
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, routine
from crpgram.kit.crp.seating import Seating, chances, remove, seat, serving, unused_bins


class Chain(NamedTuple):
    """What the moves work on."""

    seating: Seating
    fragments: Interned
    nodes: Records
    starts: np.ndarray
    labels: Records
    room: int
    """The unused bins, and fragment numbers, that a move may need."""


@leaf
def is_full(chain: Chain) -> bool:
    return min(unused_numbers(chain.fragments), unused_bins(chain.seating)) < chain.room


@routine
def opens_table(seating: Seating, label: int, dish: int, log_base: float, rng: Generator) -> bool:
    """Draw whether the next customer who eats the dish opens a table."""
    old, new, _ = chances(seating, label, dish, log_base)
    return rng.random() * (old + new) >= old


@leaf
def seat_freely(seating: Seating, node: Record, rng: Generator) -> None:
    """Seat a node's fragment at a table drawn from its conditional."""
    opened = opens_table(seating, node.label, node.fragment, node.log_base, rng)
    seat(seating, node.label, node.fragment, opened, rng.random())


@kernel
def seat_all(seating: Seating, nodes: Records, start: int, again: bool, rng: Generator) -> int:
    """Seat the cut nodes from `start` on, anew or `again`. Returns where the room ran out."""
    for index in range(start, len(nodes)):
        node = nodes[index]
        if unused_bins(seating) < 2:
            return index
        if node.cut:
            if again:
                remove(seating, node.label, node.fragment, rng.random())
            seat_freely(seating, node, rng)
    return len(nodes)


@kernel
def log_orders(seating: Seating, nodes: Records) -> float:
    """The log probability that the base generator drew the fragment of each table."""
    total = 0.0
    for node in nodes:
        if node.cut:
            total += node.log_base * _share(seating, node)
    return total


@kernel
def count_stops(seating: Seating, nodes: Records, labels: int) -> tuple[np.ndarray, np.ndarray]:
    """For each label, how often the base generator stopped at it and how often it went on.

    It drew each table's fragment once, so a node counts by its fragment's tables over customers.
    """
    shares, stops, goes = np.empty(len(nodes)), np.zeros(labels), np.zeros(labels)
    for index in range(len(nodes)):
        node = nodes[index]
        shares[index] = _share(seating, node) if node.cut else shares[node.parent]
        if node.parent != NONE:
            counts = stops if node.cut else goes
            counts[node.label] += shares[node.parent]
    return stops, goes


@leaf
def _share(seating: Seating, node: Record) -> float:
    eaten = serving(seating, node.label, node.fragment)
    return eaten.tables / eaten.customers
