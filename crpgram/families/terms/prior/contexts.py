"""Which restaurants there are, and which of them a node's choices come from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from crpgram.families.terms.prior.records import AFTER, BEFORE, DEPTH, NOWHERE, count_states
from crpgram.kit.compiled.interning import ENTRY, UNSEEN, Interned, find, new_interned
from crpgram.kit.compiled.jit import Record, leaf, routine

TOP = 0
"""The head, frame and role that stand above a whole term."""
LEVELS = 32
"""More than there are."""


class Level(IntEnum):
    """A kind of restaurant, by its section of the settings and what it depends on.

    The restaurants of a level share their concentration and discount.
    """

    HEADS_BY_NEIGHBOUR = 0
    HEADS_BY_PARENT = 1
    HEADS_BY_ROLE = 2
    HEADS_OVERALL = 3
    FRAMES_BY_PARENT = 4
    FRAMES_BY_HEAD = 5
    FRAMES_OVERALL = 6
    ORDERS_BY_HEAD = 7
    ORDERS_BY_FRAME = 8
    PHRASES_BY_NEIGHBOUR = 9
    PHRASES_BY_HEAD = 10
    MARKERS_BY_HEAD = 11
    MARKERS_BY_FRAME = 12
    LENGTHS_OWN_BY_HEAD = 13
    LENGTHS_OWN = 14
    LENGTHS_MARKER_BY_HEAD = 15
    LENGTHS_MARKER_BY_FRAME = 16
    LENGTHS_MARKER = 17
    WORDS_OWN_BY_HEAD = 18
    WORDS_MARKER_BY_HEAD = 19
    WORDS_MARKER_BY_FRAME = 20
    WORDS_MARKER = 21


ONLY_UNCACHED = (Level.LENGTHS_MARKER_BY_HEAD, Level.WORDS_MARKER_BY_HEAD)
"""These exist only where markers are not cached. Heads share a frame's cached markers, so the
base of that cache cannot depend on the head."""


class Key(NamedTuple):
    """Names a restaurant."""

    level: int
    a: int = 0
    b: int = 0
    c: int = 0


class Setting(NamedTuple):
    """A node, with all of its term that its choices depend on."""

    head: int
    frame: int
    arity: int
    role: int
    parent: int
    parent_frame: int
    place: int
    """Which of the parent's arguments it is."""
    neighbour: int
    """The head of the argument before it, or for a first argument the head above its parent."""


def chains(node: Setting) -> list[list[Key]]:
    """The node's chains of restaurants, in the order of a NODE's fields."""
    head, frame, role, parent = node.head, node.frame, node.role, node.parent
    heads = [
        Key(Level.HEADS_BY_NEIGHBOUR, role, parent, node.neighbour),
        Key(Level.HEADS_BY_PARENT, role, parent),
        Key(Level.HEADS_BY_ROLE, role),
        Key(Level.HEADS_OVERALL),
    ]
    frames = [
        Key(Level.FRAMES_BY_PARENT, role, parent, head),
        Key(Level.FRAMES_BY_HEAD, 0, head),
        Key(Level.FRAMES_OVERALL),
    ]
    orders = [
        Key(Level.ORDERS_BY_HEAD, node.arity, frame, head),
        Key(Level.ORDERS_BY_FRAME, node.arity, frame),
    ]
    before, after = (
        marker_chains(side, node.place, node.parent_frame, parent) for side in (BEFORE, AFTER)
    )
    own = (
        [
            Key(Level.PHRASES_BY_NEIGHBOUR, 0, head, node.neighbour),
            Key(Level.PHRASES_BY_HEAD, 0, head),
        ],
        [Key(Level.LENGTHS_OWN_BY_HEAD, 0, head), Key(Level.LENGTHS_OWN)],
        [Key(Level.WORDS_OWN_BY_HEAD, 0, head)],
    )
    of_phrases = [chain for kinds in zip(before, after, own, strict=True) for chain in kinds]
    return [heads, frames, orders if node.arity else [], *of_phrases]


def marker_chains(side: int, place: int, frame: int, head: int) -> list[list[Key]]:
    """For the phrases, lengths and words on one side of an argument of this head and frame."""
    slot = 2 * place + side, frame
    return [
        [Key(Level.MARKERS_BY_HEAD, *slot, head), Key(Level.MARKERS_BY_FRAME, *slot)],
        [
            Key(Level.LENGTHS_MARKER_BY_HEAD, *slot, head),
            Key(Level.LENGTHS_MARKER_BY_FRAME, *slot),
            Key(Level.LENGTHS_MARKER),
        ],
        [
            Key(Level.WORDS_MARKER_BY_HEAD, *slot, head),
            Key(Level.WORDS_MARKER_BY_FRAME, *slot),
            Key(Level.WORDS_MARKER),
        ],
    ]


class Contexts:
    """Numbers some restaurants, level by level."""

    def __init__(self, keys: Iterable[Key], is_cached: bool) -> None:
        keys = {key for key in keys if not (is_cached and key.level in ONLY_UNCACHED)}
        self._numbers: dict[Key, int] = {}
        sizes, self.count = np.zeros(len(Level), int), UNSEEN + 1
        for key in sorted(keys):
            is_block = key.level in (Level.ORDERS_BY_HEAD, Level.ORDERS_BY_FRAME)
            size = count_states(key.a) if is_block else 1
            self._numbers[key] = self.count
            self.count += size
            sizes[key.level] += size
        self.starts: list[int] = (UNSEEN + 1 + np.r_[0, np.cumsum(sizes)]).tolist()
        """Each level's first restaurant, and the end of the last."""

    def chain(self, keys: Sequence[Key]) -> list[int]:
        return [self._numbers.get(key, NOWHERE) for key in keys] + [NOWHERE] * (DEPTH - len(keys))

    def chains(self, node: Setting) -> tuple[Any, ...]:
        """The fields of a NODE that hold restaurants."""
        heads, frames, orders, *rest = map(self.chain, chains(node))
        return heads, frames, orders, rest[:3], rest[3:6], rest[6:]

    def of_level(self, level: Level) -> dict[int, Key]:
        return {number: key for key, number in self._numbers.items() if key.level == level}

    def table(self) -> Interned:
        """The numbers, for `restaurant` to find."""
        rows = [(k.level + LEVELS * k.a, k.b, k.c, number) for k, number in self._numbers.items()]
        return new_interned(0, np.array(rows, ENTRY))


@routine
def find_marker_chains(
    table: Interned, side: int, place: int, frame: int, head: int, node: Record
) -> None:
    """Write what `marker_chains` names into a node's fields."""
    slot = 2 * place + side
    phrases, lengths, words = node.phrases[side], node.lengths[side], node.words[side]
    phrases[0] = restaurant(table, Level.MARKERS_BY_HEAD.value, slot, frame, head)
    phrases[1] = restaurant(table, Level.MARKERS_BY_FRAME.value, slot, frame, 0)
    lengths[0] = restaurant(table, Level.LENGTHS_MARKER_BY_HEAD.value, slot, frame, head)
    lengths[1] = restaurant(table, Level.LENGTHS_MARKER_BY_FRAME.value, slot, frame, 0)
    lengths[2] = restaurant(table, Level.LENGTHS_MARKER.value, 0, 0, 0)
    words[0] = restaurant(table, Level.WORDS_MARKER_BY_HEAD.value, slot, frame, head)
    words[1] = restaurant(table, Level.WORDS_MARKER_BY_FRAME.value, slot, frame, 0)
    words[2] = restaurant(table, Level.WORDS_MARKER.value, 0, 0, 0)


@leaf
def restaurant(table: Interned, level: int, a: int, b: int, c: int) -> int:
    """The restaurant with this key, or NOWHERE."""
    number = find(table, level + LEVELS * a, b, c)
    return NOWHERE if number == UNSEEN else number
