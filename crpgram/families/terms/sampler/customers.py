"""A derivation as a list of draws, and seating and removing their customers.

A draw's customer enters the first restaurant of its chain, and each new table sends a customer to
the next. A phrase that gets past the last one is made afresh: its `parts`, which follow it in the
list, are then drawn too. They are its length and its words.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.prior.chances import chance, length_base, word_base
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    CHAIN,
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
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating

DRAW = record(
    chain=CHAIN,
    dish=np.int32,
    parts=np.int32,
    is_part=np.bool_,
    base=np.float64,  # 1 for a phrase, whose base is the product of its parts' probabilities
    opened=np.int32,  # how many restaurants of the chain gave it a new table, or ABSENT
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
        _write(draws[count], node.heads, 0, node.head, node.head_base)
        _write(draws[count + 1], node.frames, 0, node.frame, common.frame_base)
        count += 2
        own = tokens[wording.own_start : wording.own_stop]
        count += _write_phrase(draws[count:], node, OWN, own, common)
        state = first_state(node.arity, len(own) == 0)
        for place in range(count_unplaced(node.arity, state) - 1):
            item = item_at(wording.order, place)
            _write(draws[count], node.orders, state, item, 1 / count_unplaced(node.arity, state))
            count, state = count + 1, state | 1 << item
        before, after = tokens[wording.lead : wording.start], tokens[wording.stop : wording.tail]
        count += _write_marker(draws[count:], node, BEFORE, before, common)
        count += _write_marker(draws[count:], node, AFTER, after, common)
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
def seat_on_trial(seating: Seating, draws: Records, rng: Generator) -> float:
    """Seat the draws in turn, choosing where tables open. Returns their `_log_weight`s' sum."""
    total, index = 0.0, 0
    while index < len(draws):
        draw, base = draws[index], _base(seating, draws, index)
        probability = chance(seating, draw.chain, 0, draw.dish, base)
        _try_chain(seating, draw, base, rng)
        total += _log_weight(draw, probability, base)
        for part in draws[index + 1 : index + 1 + draw.parts]:
            if _is_new(draw):
                total += np.log(chance(seating, part.chain, 0, part.dish, part.base))
                _try_chain(seating, part, part.base, rng)
        index += 1 + draw.parts
    return total


@routine
def remove(seating: Seating, draws: Records, rng: Generator) -> float:
    """Remove the draws, last first, noting where tables close. It mirrors `seat_on_trial`."""
    total = 0.0
    for index in range(len(draws) - 1, -1, -1):
        draw = draws[index]
        if draw.is_part:
            continue
        _remove_chain(seating, draw, rng)
        for at in range(index + draw.parts, index, -1):
            if _is_new(draw):
                part = draws[at]
                _remove_chain(seating, part, rng)
                total += np.log(chance(seating, part.chain, 0, part.dish, part.base))
        base = _base(seating, draws, index)
        total += _log_weight(draw, chance(seating, draw.chain, 0, draw.dish, base), base)
    return total


@routine
def end_trial(seating: Seating, draws: Records) -> None:
    for index in range(len(draws) - 1, -1, -1):
        draw = draws[index]
        for level in range(min(draw.opened, DEPTH - 1), -1, -1):
            if draw.chain[level] != NOWHERE:
                crp.end_trial(seating, draw.chain[level], draw.dish, level < draw.opened)


@routine
def seat(seating: Seating, draws: Records, rng: Generator) -> None:
    """Seat the draws for good, with new tables just where they are noted."""
    for draw in draws:
        for level in range(min(draw.opened + 1, DEPTH)):
            if draw.chain[level] != NOWHERE:
                crp.seat(seating, draw.chain[level], draw.dish, level < draw.opened, rng.random())


@routine
def log_bases(draws: Records) -> float:
    """The log probability of what the draws ordered from the bases."""
    total = 0.0
    for draw in draws:
        if _is_new(draw):
            total += np.log(draw.base)
    return total


@leaf
def _log_weight(draw: Record, probability: float, base: float) -> float:
    """The true probability of a draw with its seats, over that of choosing those seats.

    It is just the draw's probability, except for a new phrase. That phrase's seats were chosen
    with a `base` in which no part counted towards the next, and its parts' weights replace it.
    """
    return np.log(probability / base if draw.parts and _is_new(draw) else probability)


@leaf
def _is_new(draw: Record) -> bool:
    return draw.opened == DEPTH


@routine
def _base(seating: Seating, draws: Records, index: int) -> float:
    base = draws[index].base
    for part in draws[index + 1 : index + 1 + draws[index].parts]:
        base *= chance(seating, part.chain, 0, part.dish, part.base)
    return base


@routine
def _try_chain(seating: Seating, draw: Record, base: float, rng: Generator) -> None:
    for level in range(DEPTH):
        restaurant, draw.opened = draw.chain[level], level
        if restaurant != NOWHERE:
            old, new, _ = crp.dish_weights(seating, restaurant, draw.dish)
            new *= chance(seating, draw.chain[level + 1 :], 0, draw.dish, base)
            opens = rng.random() * (old + new) >= old
            crp.seat_on_trial(seating, restaurant, draw.dish, opens)
            if not opens:
                return
    draw.opened = DEPTH


@routine
def _remove_chain(seating: Seating, draw: Record, rng: Generator) -> None:
    for level in range(DEPTH):
        restaurant, draw.opened = draw.chain[level], level
        if restaurant != NOWHERE and not crp.remove(seating, restaurant, draw.dish, rng.random()):
            return
    draw.opened = DEPTH


@routine
def _write(draw: Record, chain: np.ndarray, offset: int, dish: int, base: float) -> None:
    for level in range(DEPTH):
        draw.chain[level] = NOWHERE if chain[level] == NOWHERE else chain[level] + offset
    draw.dish, draw.base, draw.parts, draw.is_part, draw.opened = dish, base, 0, False, ABSENT


@routine
def _write_phrase(draws: Records, node: Record, kind: int, tokens: Records, common: Record) -> int:
    """Write the phrase, its length and its words. Returns how many draws that is."""
    length = len(tokens)
    _write(draws[0], node.phrases[kind], 0, tokens[0].phrases[length] if length else NO_WORDS, 1.0)
    _write(draws[1], node.lengths[kind], 0, length, length_base(length))
    for position in range(length):
        base = word_base(node, kind, tokens[position], common)
        _write(draws[2 + position], node.words[kind], 0, tokens[position].word, base)
    draws[0].parts = 1 + length
    for part in draws[1 : 2 + length]:
        part.is_part = True
    return 2 + length


@routine
def _write_marker(draws: Records, node: Record, kind: int, tokens: Records, common: Record) -> int:
    count = 0
    for first in range(0, len(tokens) + 1, PHRASE):
        count += _write_phrase(draws[count:], node, kind, tokens[first : first + PHRASE], common)
    return count
