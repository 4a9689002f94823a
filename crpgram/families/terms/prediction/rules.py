"""The grammar as the search for terms reads it: patterns, and tables of weights filled on demand.

The search ignores a little of each choice's context, such as the head above a node's parent.
It only finds candidates, which the chart then scores in full.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from crpgram.families.terms.notation.lists import LATER, Member, Rest
from crpgram.families.terms.notation.names import Made
from crpgram.families.terms.prior.chances import chance, marker_weight, weigh_phrases
from crpgram.families.terms.prior.contexts import TOP, Level, find_marker_chains, restaurant
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    MAX_ARGUMENTS,
    NODE,
    NOWHERE,
    PHRASE,
    count_unplaced,
    first_state,
    item_at,
)
from crpgram.inference.model import Plain
from crpgram.kit.compiled.interning import Interned
from crpgram.kit.compiled.jit import Record, Records, record, routine
from crpgram.kit.crp.seating import Seating, prob

PATTERN = record(
    frame=np.int32,
    arity=np.int32,
    is_silent=np.bool_,
    order=np.int64,
    first_slot=np.int32,
    leftward=np.int32,  # how many arguments come before the head's own phrase
    outward=(np.int32, MAX_ARGUMENTS),  # those from the nearest on, and then the others
)
"""A frame with one order of its items."""
SLOT = record(frame=np.int32, place=np.int32, role=np.int32, is_last=np.bool_)
"""One argument of one frame. Slot 0 is the place of a whole term."""

ALL_ORDERS = 3
"""Frames with more arguments than this are tried only in orders that training used."""
LONGEST_MARKER = 2 * PHRASE - 1
"""In words, inside a term. Those at the ends of a sentence may have any length."""


class Rules(NamedTuple):
    patterns: Records
    slots: Records
    weights: np.ndarray
    """[head, pattern]: P(frame, order | head). A last column says whether the row is filled."""
    allowed: np.ndarray
    """[head, pattern]"""
    links: np.ndarray
    """[head]: for a link of a chain, the role that it fills as a last argument. Others have 0."""


class Openings(NamedTuple):
    """What the slots of one sentence's heads can take. Each that is needed gets a row."""

    rows: np.ndarray
    """[head, slot]: 0 if it has none yet. The very last entry counts the rows."""
    fillers: np.ndarray
    """[row, head]: the probability that the head fills the slot."""
    markers: np.ndarray
    """[row, BEFORE or AFTER, position, length]: the weight of a marker that starts there, if it
    comes before the argument, or else stops there."""
    reach: np.ndarray
    """[row, BEFORE or AFTER, position]: the longest such marker that is worth trying."""
    phrases: np.ndarray
    """[BEFORE or AFTER, start, length], for the latest row."""
    argument: Records
    """One NODE, for the restaurants of the latest row."""


def make_rules(data: Encoding, samples: Sequence[Plain], rare_functions: int) -> Rules:
    used = np.concatenate([sample["orders"] for sample in samples])
    seen: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for frame, is_silent, order in sorted(set(used[["frame", "is_silent", "order"]].tolist())):
        seen[frame, is_silent].append(order)
    patterns, slots = [], [(TOP, 0, TOP, False)]
    for roles, frame in data.frames.items():
        arity = len(roles or ())
        for is_silent in (False, True):
            size = arity + (not is_silent)
            packed = seen[frame, is_silent]
            orders = [tuple(item_at(order, place) for place in range(size)) for order in packed]
            for items in permutations(range(size)) if arity <= ALL_ORDERS else orders:
                order = sum(item << 4 * place for place, item in enumerate(items))
                leftward = 0 if is_silent else items.index(arity)
                outward = [*items[:leftward][::-1], *items[leftward + (not is_silent) :]]
                outward += [0] * (MAX_ARGUMENTS - arity)
                patterns.append((frame, arity, is_silent, order, len(slots), leftward, outward))
        slots += [
            (frame, n, data.roles[role or n], n == arity - 1) for n, role in enumerate(roles or ())
        ]
    weights = np.zeros((len(data.heads) + 2, len(patterns) + 1), np.float32)
    table, links = np.array(patterns, PATTERN), np.zeros(len(weights), np.int32)
    for node in {node for tree in set(data.terms) for node in tree.walk() if node.roles}:
        if isinstance(last := node.arguments[-1].head, Rest):
            links[data.heads[last]] = data.roles[(node.roles or ())[-1] or len(node.arguments) - 1]
    allowed = _allowed(data, rare_functions)[:, table["frame"]]
    return Rules(table, np.array(slots, SLOT), weights, np.ascontiguousarray(allowed), links)


def _allowed(data: Encoding, rare_functions: int) -> np.ndarray:
    """[head, frame]. What the notation made is used only as it was made.

    A new head is a bare name, or has a frame that so many rare, spelt-out heads have.
    """
    allowed = np.ones((len(data.heads) + 2, len(data.frames) + 1), bool)
    rare = {head for head in data.names if data.head_counts[head] <= 2}
    openers = Counter(roles for head, roles in data.uses if head in rare)
    for roles, frame in data.frames.items():
        allowed[-1, frame] = not roles or openers[roles] >= rare_functions
        if any(isinstance(role, Member) or role == LATER for role in roles or ()):
            allowed[:, frame] = False
    for head, number in data.heads.items():
        if isinstance(head, Made) or head in data.notation.lists.listings:
            allowed[number] = False
    for head, roles in data.uses:
        allowed[data.heads[head], data.frames[roles]] = True
    return allowed


def new_openings(rules: Rules, heads: int, words: int, rows: int) -> Openings:
    return Openings(
        np.zeros((heads + 1, len(rules.slots) + 1), np.int32),
        np.empty((rows, heads)),
        np.empty((rows, 2, words + 1, LONGEST_MARKER + 1)),
        np.empty((rows, 2, words + 1), np.int8),
        np.empty((2, words + 1, PHRASE + 1)),
        np.zeros(1, NODE),
    )


@routine
def weigh_patterns(
    seating: Seating, table: Interned, rules: Rules, node: Record, frame_base: float
) -> None:
    """Fill the head's row of `rules.weights`. Threads that race here write the same numbers."""
    if rules.weights[node.head, -1]:
        return
    for index in range(len(rules.patterns)):
        pattern = rules.patterns[index]
        arity, state = pattern.arity, first_state(pattern.arity, pattern.is_silent)
        by_frame = restaurant(table, Level.ORDERS_BY_FRAME.value, arity, pattern.frame, 0)
        by_head = restaurant(table, Level.ORDERS_BY_HEAD.value, arity, pattern.frame, node.head)
        weight = chance(seating, node.frames, 0, pattern.frame, frame_base)
        for place in range(count_unplaced(arity, state) - 1):
            item = item_at(pattern.order, place)
            step = prob(seating, by_frame + state, item, 1 / count_unplaced(arity, state))
            weight *= step if by_head == NOWHERE else prob(seating, by_head + state, item, step)
            state |= 1 << item
        rules.weights[node.head, index] = weight * rules.allowed[node.head, index]
    rules.weights[node.head, -1] = 1


@routine
def open_slot(
    seating: Seating,
    table: Interned,
    rules: Rules,
    parent: int,
    slot: Record,
    heads: Records,
    tokens: Records,
    common: Record,
    floor: float,
    openings: Openings,
) -> int:
    """Fill a new row for the slot of a head, and return it."""
    openings.rows[-1, -1] += 1
    row, argument, size = openings.rows[-1, -1], openings.argument[0], len(tokens) - 1
    chain = argument.heads
    chain[0] = restaurant(table, Level.HEADS_BY_PARENT.value, slot.role, parent, 0)
    chain[1] = restaurant(table, Level.HEADS_BY_ROLE.value, slot.role, 0, 0)
    for index in range(len(heads)):
        node = heads[index]
        overall = chance(seating, node.heads, 0, node.head, node.head_base)
        openings.fillers[row, index] = chance(seating, chain, 0, node.head, overall)
        link = rules.links[node.head]
        if link != 0 and (slot.role != link or not slot.is_last):
            openings.fillers[row, index] = 0.0
    for side in (BEFORE, AFTER):
        phrases = openings.phrases[side]
        find_marker_chains(table, side, slot.place, slot.frame, parent, argument)
        weigh_phrases(seating, argument, side, tokens, common, 1.0, phrases)
        for position in range(size + 1):
            room = size - position if side == BEFORE else position
            openings.reach[row, side, position] = 0
            for length in range(min(room, LONGEST_MARKER) + 1):
                start = position if side == BEFORE else position - length
                weight = marker_weight(phrases, start, start + length)
                openings.markers[row, side, position, length] = weight
                if weight > floor:
                    openings.reach[row, side, position] = length
    return row


@routine
def context_gain(
    seating: Seating,
    table: Interned,
    role: int,
    parent: int,
    neighbour: int,
    node: Record,
    frame: int,
    as_filler: float,
    frame_base: float,
) -> float:
    """How much likelier an argument's head and frame become, once its neighbour is known."""
    near = restaurant(table, Level.HEADS_BY_NEIGHBOUR.value, role, parent, neighbour)
    placed = restaurant(table, Level.FRAMES_BY_PARENT.value, role, parent, node.head)
    of_frame = chance(seating, node.frames, 0, frame, frame_base)
    gain = prob(seating, near, node.head, as_filler) / as_filler
    return gain * prob(seating, placed, frame, of_frame) / of_frame
