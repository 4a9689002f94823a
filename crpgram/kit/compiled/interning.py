"""One number for each distinct triple of integers.

A triple may hold other triples' numbers, so strings and trees get numbers too. The whole triple
is compared, and so two things share a number only if they are equal.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record

ENTRY = record(head=np.int32, left=np.int32, right=np.int32, number=np.int32)
EMPTY = 0
"""No triple has this number, so it may stand for an absent part."""
UNSEEN = 1
"""Stands for every triple that has no number."""


class Interned(NamedTuple):
    slots: Records
    """A hash table. A slot whose number is EMPTY is free."""
    spare: np.ndarray
    """A stack of unused numbers, lowest on top. Its first entry is its height."""


def new_interned(room: int, kept: Records | None = None) -> Interned:
    """A table with room for that many new triples, beside the entries that are `kept`."""
    kept = np.zeros(0, ENTRY) if kept is None else kept
    used = np.r_[EMPTY, UNSEEN, kept["number"]]
    capacity = 1 << (len(used) + len(used) // 4 + room).bit_length()
    unused = np.setdiff1d(np.arange(capacity), used, assume_unique=True)
    spare = unused[: capacity - len(used)][::-1]
    table = Interned(np.zeros(2 * capacity, ENTRY), np.r_[len(spare), spare].astype(np.int32))
    _enter(table, kept)
    return table


def entries(table: Interned) -> Records:
    return table.slots[table.slots["number"] != EMPTY]


@leaf
def unused_numbers(table: Interned) -> int:
    return table.spare[0]


@leaf
def find(table: Interned, head: int, left: int, right: int) -> int:
    """The triple's number, or UNSEEN."""
    return max(_slot(table.slots, head, left, right).number, UNSEEN)


@leaf
def intern(table: Interned, head: int, left: int, right: int) -> int:
    """The triple's number, which it is given now if it has none."""
    slot = _slot(table.slots, head, left, right)
    if slot.number == EMPTY:
        height = table.spare[0]
        if height == 0:
            raise RuntimeError("no number is left: make a larger table first")
        slot.head, slot.left, slot.right = head, left, right
        slot.number, table.spare[0] = table.spare[height], height - 1
    return slot.number


@leaf
def _slot(slots: Records, head: int, left: int, right: int) -> Record:
    """The slot that holds the triple, or the free one where it would go."""
    mixed = head * 0x2545F4914F6CDD1D + left * 0x5851F42D4C957F2D + right * 0x369DEA0F31A53F85
    index = mixed >> 32
    while True:
        slot = slots[index & (len(slots) - 1)]
        if slot.number == EMPTY or (slot.head, slot.left, slot.right) == (head, left, right):
            return slot
        index += 1


@kernel
def _enter(table: Interned, kept: Records) -> None:
    for old in kept:
        slot = _slot(table.slots, old.head, old.left, old.right)
        slot.head, slot.left, slot.right, slot.number = old.head, old.left, old.right, old.number
