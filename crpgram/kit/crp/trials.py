"""Exchanging one derivation's customers for another's, by Metropolis-Hastings.

A derivation is a list of draws. Let W be the product of their probabilities, each given the draws
before it, and q the weight that a family's proposal gives it. The move is

    log_old = unseat(seating, old, rng)
    ... propose `new` from the counts that are left ...
    log_new = try_seats(seating, new, rng)
    settle(seating, old, new, (log_new - log_old) / T + log q(old) - log q(new), u, rng)

That is the ratio of the derivations and their seats together. What a draw changes for later ones
is only where it opens tables, so that is noted, and which old table it joins is drawn afresh.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating

DEPTH = 4
DRAW_FIELDS = {
    "log_base": np.float64,
    "chain": (np.int32, DEPTH),  # restaurants, each of which has the next as its base
    "depth": np.int32,  # how many of them there are
    "dish": np.int32,
    "opened": np.int32,  # at how many of them it has a new table; -1 for a draw that is not made
}
"""A family may add fields of its own."""
DRAW = record(**DRAW_FIELDS)


@leaf
def write(draw: Record, restaurant: int, dish: int, log_base: float) -> None:
    """A draw from a restaurant that orders straight from the base."""
    draw.chain[0], draw.depth, draw.dish, draw.log_base = restaurant, 1, dish, log_base


@routine
def unseat(seating: Seating, draws: Records, rng: Generator) -> float:
    """Remove the draws' customers, last first. Returns log W."""
    total = 0.0
    for index in range(len(draws) - 1, -1, -1):
        leave(seating, draws[index], rng)
        total += chance(seating, draws[index])[1]
    return total


@routine
def try_seats(seating: Seating, draws: Records, rng: Generator) -> float:
    """Choose where the draws open tables. Returns log W, and leaves the seating as it was."""
    total = 0.0
    for index in range(len(draws)):
        total += choose_tables(seating, draws[index], rng.random())
        enter_on_trial(seating, draws[index])
    end_trials(seating, draws)
    return total


@routine
def settle(
    seating: Seating, old: Records, new: Records, log_ratio: float, u: float, rng: Generator
) -> bool:
    """Seat the new draws with probability min(1, ratio), or else the old. True for the new."""
    is_accepted = np.log(u) < log_ratio
    draws = new if is_accepted else old
    for index in range(len(draws)):
        enter(seating, draws[index], rng)
    return is_accepted


@leaf
def chance(seating: Seating, draw: Record) -> tuple[float, float]:
    """A draw's probability given those who are seated, and its log, which never underflows."""
    old, new = 0.0, 1.0
    for level in range(draw.depth):
        old += new * crp.cache_prob(seating, draw.chain[level], draw.dish)
        new *= crp.new_table_prob(seating, draw.chain[level])
    prob = old + new * np.exp(draw.log_base)
    return prob, np.log(prob) if old else np.log(new) + draw.log_base


@leaf
def choose_tables(seating: Seating, draw: Record, u: float) -> float:
    """Draw `opened` from its conditional. Returns the draw's log probability."""
    prob, log_prob = chance(seating, draw)
    point, draw.opened = u * prob, draw.depth
    for level in range(draw.depth):
        point -= crp.cache_prob(seating, draw.chain[level], draw.dish)
        if point < 0.0:
            draw.opened = level
            break
        point /= crp.new_table_prob(seating, draw.chain[level])
    return log_prob


@leaf
def leave(seating: Seating, draw: Record, rng: Generator) -> None:
    """Remove a draw's customer, and one from the next restaurant for each table that closes."""
    level = 0
    while level < draw.depth and crp.remove(seating, draw.chain[level], draw.dish, rng.random()):
        level += 1
    draw.opened = level


@leaf
def enter(seating: Seating, draw: Record, rng: Generator) -> None:
    """Seat a draw for good, with new tables just where they are noted."""
    for level in range(_reached(draw) - 1, -1, -1):
        crp.seat(seating, draw.chain[level], draw.dish, level < draw.opened, rng.random())


@leaf
def enter_on_trial(seating: Seating, draw: Record) -> None:
    for level in range(_reached(draw)):
        crp.seat_on_trial(seating, draw.chain[level], draw.dish, level < draw.opened)


@routine
def end_trials(seating: Seating, draws: Records) -> None:
    """Undo `enter_on_trial` exactly, for draws that entered in order."""
    for index in range(len(draws) - 1, -1, -1):
        draw = draws[index]
        for level in range(_reached(draw)):
            crp.end_trial(seating, draw.chain[level], draw.dish, level < draw.opened)


@leaf
def _reached(draw: Record) -> int:
    """In how many restaurants the draw has a customer."""
    return min(draw.opened + 1, draw.depth)
