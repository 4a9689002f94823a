"""Fragments as customers: each cut node eats its fragment, in the restaurant of its label.

A move that draws several fragments must count each draw before the next. What a draw changes
depends only on whether it `opened` a table, so moves keep that flag and leave the table to chance.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.tsg.fragments import NONE
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, routine
from crpgram.kit.crp.seating import Seating, chances, remove, seat, serving, unused_bins


@routine
def opens_table(seating: Seating, label: int, dish: int, log_base: float, u: float) -> bool:
    """Draw whether the next customer who eats the dish opens a table."""
    old, new, _ = chances(seating, label, dish, log_base)
    return u * (old + new) >= old


@leaf
def seat_freely(seating: Seating, node: Record, u: float, v: float) -> None:
    """Seat a node's fragment at a table drawn from its conditional."""
    opened = opens_table(seating, node.label, node.fragment, node.log_base, u)
    seat(seating, node.label, node.fragment, opened, v)


@routine
def reseat(seating: Seating, node: Record, u: float, v: float, w: float) -> None:
    remove(seating, node.label, node.fragment, u)
    seat_freely(seating, node, v, w)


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
            seat_freely(seating, node, rng.random(), rng.random())
    return len(nodes)


@kernel
def table_shares(seating: Seating, nodes: Records) -> np.ndarray:
    """For each node, the tables of the fragment that it is in, divided by the customers.

    The base generator drew each table's fragment once, so these weights count its draws.
    """
    shares = np.empty(len(nodes))
    for index in range(len(nodes)):
        node = nodes[index]
        if node.cut:
            eaten = serving(seating, node.label, node.fragment)
            shares[index] = eaten.tables / eaten.customers
        else:
            shares[index] = shares[node.parent]
    return shares


@kernel
def log_orders(seating: Seating, nodes: Records) -> float:
    """The log probability that the base generator drew the fragment of each table."""
    total = 0.0
    for node in nodes:
        if node.cut:
            eaten = serving(seating, node.label, node.fragment)
            total += node.log_base * eaten.tables / eaten.customers
    return total


@kernel
def count_stops(seating: Seating, nodes: Records, labels: int) -> tuple[np.ndarray, np.ndarray]:
    """For each label, how often the base generator stopped at it and how often it went on."""
    shares, stops, goes = table_shares(seating, nodes), np.zeros(labels), np.zeros(labels)
    for node in nodes:
        if node.parent != NONE:
            counts = stops if node.cut else goes
            counts[node.label] += shares[node.parent]
    return stops, goes
