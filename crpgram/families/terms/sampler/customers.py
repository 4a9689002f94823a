"""A derivation as a list of draws, and seating and removing their customers.

A draw's customer enters the first restaurant of its chain, and each new table sends a customer to
the next. A phrase that gets past the last one is made afresh: its `parts`, which follow it in the
list, are then drawn too. They are its length and its words.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.prior.chances import chance, node_length_base, word_base
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    DEPTH,
    NO_WORDS,
    NOWHERE,
    OWN,
    PHRASE,
    count_unplaced,
    first_state,
    item_at,
)
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.crp import trials
from crpgram.kit.crp.seating import Seating

DRAW = record(
    **trials.DRAW_FIELDS,
    parts=np.int32,
    is_part=np.bool_,
    base=np.float64,  # 1 for a phrase, whose base is the product of its parts' probabilities
)
ABSENT = -1
"""A part that is not drawn, because its phrase was found at a table."""


@leaf
def most_draws(nodes: int, words: int) -> int:
    """A node has a head, a frame, two items to place, and three phrases with their lengths."""
    return 10 * nodes + 2 * words


@routine
def list_draws(
    nodes: Records, tokens: Records, common: Record, wordings: Records, draws: Records
) -> int:
    """Write a pair's draws, and return how many there are."""
    count = 0
    for index in range(len(nodes)):
        node, wording = nodes[index], wordings[index]
        write(draws[count], node.heads, 0, node.head, node.head_base)
        write(draws[count + 1], node.frames, 0, node.frame, common.frame_base)
        count += 2
        own = tokens[wording.own_start : wording.own_stop]
        count += write_phrase(draws[count:], node, OWN, own, common)
        count += write_order(draws[count:], node, len(own) == 0, wording.order)
        before, after = tokens[wording.lead : wording.start], tokens[wording.stop : wording.tail]
        count += write_marker(draws[count:], node, BEFORE, before, common)
        count += write_marker(draws[count:], node, AFTER, after, common)
    return count


@routine
def log_frozen(seating: Seating, draws: Records) -> float:
    """The log probability of the draws if none of them counted towards the next."""
    total, index = 0.0, 0
    while index < len(draws):
        draw = draws[index]
        total += np.log(chance(seating, draw.chain, 0, draw.dish, _base(seating, draws, index)))
        index += 1 + draw.parts
    return total


@routine
def try_seats(seating: Seating, draws: Records, rng: Generator) -> float:
    """As `trials.try_seats`, for draws with parts. Returns their `_log_weight`s' sum."""
    total, index = 0.0, 0
    while index < len(draws):
        draw, base = draws[index], _base(seating, draws, index)
        total += _log_weight(draw, _try(seating, draw, base, rng), base)
        for part in draws[index + 1 : index + 1 + draw.parts]:
            if _is_new(draw):
                total += _try(seating, part, part.base, rng)
        index += 1 + draw.parts
    trials.end_trials(seating, draws)
    return total


@routine
def remove(seating: Seating, draws: Records, rng: Generator) -> float:
    """Remove the draws, last first, noting where tables close. It mirrors `try_seats`."""
    total = 0.0
    for index in range(len(draws) - 1, -1, -1):
        draw = draws[index]
        if draw.is_part:
            continue
        trials.leave(seating, draw, rng)
        for at in range(index + draw.parts, index, -1):
            if _is_new(draw):
                part = draws[at]
                trials.leave(seating, part, rng)
                total += np.log(chance(seating, part.chain, 0, part.dish, part.base))
        base = _base(seating, draws, index)
        total += _log_weight(draw, np.log(chance(seating, draw.chain, 0, draw.dish, base)), base)
    return total


@routine
def log_bases(draws: Records) -> float:
    """The log probability of what the draws ordered from the bases."""
    total = 0.0
    for draw in draws:
        if _is_new(draw):
            total += np.log(draw.base)
    return total


@leaf
def _log_weight(draw: Record, log_prob: float, base: float) -> float:
    """The true probability of a draw with its seats, over that of choosing those seats.

    It is just the draw's probability, except for a new phrase. That phrase's seats were chosen
    with a `base` in which no part counted towards the next, and its parts' weights replace it.
    """
    return log_prob - np.log(base) if draw.parts and _is_new(draw) else log_prob


@leaf
def _is_new(draw: Record) -> bool:
    return draw.opened == draw.depth


@routine
def _base(seating: Seating, draws: Records, index: int) -> float:
    base = draws[index].base
    for part in draws[index + 1 : index + 1 + draws[index].parts]:
        base *= chance(seating, part.chain, 0, part.dish, part.base)
    return base


@routine
def _try(seating: Seating, draw: Record, base: float, rng: Generator) -> float:
    draw.log_base = np.log(base)
    log_prob = trials.choose_tables(seating, draw, rng.random())
    trials.enter_on_trial(seating, draw)
    return log_prob


@routine
def write(draw: Record, chain: np.ndarray, offset: int, dish: int, base: float) -> None:
    draw.depth = 0
    for level in range(DEPTH):
        draw.chain[level] = NOWHERE
        if chain[level] != NOWHERE:
            draw.chain[draw.depth] = chain[level] + offset
            draw.depth += 1
    draw.dish, draw.base, draw.parts, draw.is_part, draw.opened = dish, base, 0, False, ABSENT


@routine
def write_order(draws: Records, node: Record, is_silent: bool, order: int) -> int:
    """Write each item but the last, which is no choice. Returns how many draws that is."""
    state = first_state(node.arity, is_silent)
    count = max(count_unplaced(node.arity, state) - 1, 0)
    for place in range(count):
        item = item_at(order, place)
        write(draws[place], node.orders, state, item, 1 / count_unplaced(node.arity, state))
        state |= 1 << item
    return count


@routine
def write_phrase(draws: Records, node: Record, kind: int, tokens: Records, common: Record) -> int:
    """Write the phrase, its length and its words. Returns how many draws that is."""
    length = len(tokens)
    write(draws[0], node.phrases[kind], 0, tokens[0].phrases[length] if length else NO_WORDS, 1.0)
    write(draws[1], node.lengths[kind], 0, length, node_length_base(node, kind, length))
    for position in range(length):
        base = word_base(node, kind, tokens[position], common)
        write(draws[2 + position], node.words[kind], 0, tokens[position].word, base)
    draws[0].parts = 1 + length
    for part in draws[1 : 2 + length]:
        part.is_part = True
    return 2 + length


@routine
def write_marker(draws: Records, node: Record, kind: int, tokens: Records, common: Record) -> int:
    count = 0
    for first in range(0, len(tokens) + 1, PHRASE):
        count += write_phrase(draws[count:], node, kind, tokens[first : first + PHRASE], common)
    return count
