"""The one move: redraw the tags of a whole segment.

Its customers leave, and tags are proposed by the HMM of the counts that are left:

    q(tags) = product over words of  (P(next tag | tag) P(word | step)) ** (1 / T)

times the like for the first tag. Under q a segment's own draws do not count for each other. W is
the same product, untempered, with each draw given all before it. So the proposal is accepted with

    min(1, (W(new) / W(old)) ** (1 / T) * q(old) / q(new))
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.chunks.tags import EDGE, FOLLOWS, NEXT, STEP, STEPS, TAG, fill
from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating
from crpgram.kit.crp.trials import DRAW, settle, try_seats, unseat, write


class Chain(NamedTuple):
    tokens: np.ndarray
    bounds: np.ndarray
    steps: np.ndarray
    """Of each token."""
    transitions: np.ndarray
    """Their counts, by tag and next tag."""
    added: float
    """To each of those."""
    base: float
    """The probability of any known word."""
    longest: int
    """Words in a segment."""


@kernel
def seat_words(seating: Seating, start: int, stop: int, chain: Chain, rng: Generator) -> int:
    """Returns the token reached."""
    for at in range(start, stop):
        if crp.unused_bins(seating) == 0:
            return at
        crp.add(seating, chain.steps[at], chain.tokens[at], chain.base, rng.random())
    return stop


@kernel
def redraw_segments(
    seating: Seating, start: int, stop: int, chain: Chain, power: float, rng: Generator
) -> tuple[int, int]:
    """Returns the segment reached, and how many proposals were accepted."""
    draws, proposal = (
        np.empty((2, chain.longest), DRAW),
        np.empty(chain.longest, np.int8),
    )
    weights, rest = np.empty((chain.longest, STEPS)), np.empty((chain.longest + 1, EDGE + 1))
    first, accepted = np.empty(EDGE + 1), 0
    for segment in range(start, stop):
        begin, end = chain.bounds[segment], chain.bounds[segment + 1]
        length = end - begin
        if crp.unused_bins(seating) < 2 * length:
            return segment, accepted
        words, steps, proposed = chain.tokens[begin:end], chain.steps[begin:end], proposal[:length]
        old, new = draws[0, :length], draws[1, :length]
        _list_draws(chain, words, steps, old)
        log_old = unseat(seating, old, rng) + _count(chain, steps, -1)
        _weigh(seating, chain, words, power, first, weights)
        log_ratio = -np.inf
        if fill(first, weights[:length], rest) > -np.inf:
            _propose(first, weights, rest, proposed, rng)
            _list_draws(chain, words, proposed, new)
            log_new = try_seats(seating, new, rng) + _count(chain, proposed, 1)
            _count(chain, proposed, -1)
            log_ratio = power * (log_new - log_old) + _log_odds(first, weights, steps, proposed)
        if settle(seating, old, new, log_ratio, rng.random(), rng):
            accepted += 1
            for at in range(length):
                steps[at] = proposed[at]
        _count(chain, steps, 1)
    return stop, accepted


@routine
def _list_draws(chain: Chain, words: np.ndarray, steps: np.ndarray, draws: Records) -> None:
    log_base = np.log(chain.base)
    for at in range(len(words)):
        write(draws[at], steps[at], words[at], log_base)


@leaf
def _transition(chain: Chain, tag: int, following: int) -> float:
    total = 0.0
    for other in range(EDGE + 1):
        total += chain.transitions[tag, other] + chain.added * FOLLOWS[tag, other]
    return (chain.transitions[tag, following] + chain.added * FOLLOWS[tag, following]) / total


@routine
def _count(chain: Chain, steps: np.ndarray, change: int) -> float:
    """Add or remove a segment's transitions. Returns their log probability given all others."""
    log, product, tag = 0.0, 1.0, EDGE
    for at in range(len(steps) + 1):
        following = TAG[steps[at]] if at < len(steps) else EDGE
        chain.transitions[tag, following] += min(change, 0)
        product *= _transition(chain, tag, following)
        chain.transitions[tag, following] += max(change, 0)
        if product < 1e-100:
            log, product = log + np.log(product), 1.0
        tag = following
    return log + np.log(product)


@routine
def _weigh(
    seating: Seating,
    chain: Chain,
    words: np.ndarray,
    power: float,
    first: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The factors of q: for the first tag, and by word and step."""
    for tag in range(EDGE + 1):
        first[tag] = _transition(chain, EDGE, tag) ** power
    for step in range(STEPS):
        transition = _transition(chain, TAG[step], NEXT[step])
        new = crp.new_table_prob(seating, step) * chain.base
        for at in range(len(words)):
            weights[at, step] = transition * (crp.cache_prob(seating, step, words[at]) + new)
        for at in range(len(words) if power != 1.0 else 0):
            weights[at, step] **= power


@routine
def _propose(
    first: np.ndarray, weights: np.ndarray, rest: np.ndarray, steps: np.ndarray, rng: Generator
) -> None:
    """Draw from q, using up the chart."""
    for tag in range(EDGE + 1):
        rest[0, tag] *= first[tag]
    tag = draw(rest[0], rng.random())
    for at in range(len(steps)):
        for other in range(EDGE + 1):
            rest[at + 1, other] *= weights[at, STEP[tag, other]] if FOLLOWS[tag, other] else 0.0
        following = draw(rest[at + 1], rng.random())
        steps[at], tag = STEP[tag, following], following


@routine
def _log_odds(first: np.ndarray, weights: np.ndarray, old: np.ndarray, new: np.ndarray) -> float:
    """log q(old) - log q(new)."""
    total = np.log(first[TAG[old[0]]] / first[TAG[new[0]]])
    for at in range(len(old)):
        if old[at] != new[at]:
            total += np.log(weights[at, old[at]] / weights[at, new[at]])
    return total
