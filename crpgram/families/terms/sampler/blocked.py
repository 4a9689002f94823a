"""The blocked Metropolis-Hastings move: redraw a pair's whole derivation, given its term.

Remove the pair's customers, freeze the counts, and propose a derivation z from that grammar Q by
inside sampling (Johnson, Griffiths and Goldwater 2007). The true model counts each draw before
making the next, so the proposal has the weight

    w(z) = product over draws of P(draw | all before it) / Q(draw)

with the tables drawn along the way, and is accepted with probability min(1, w(new) / w(old)).
At a temperature T, both P and Q are raised to the power 1/T.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.prior.chances import chance
from crpgram.families.terms.prior.records import DEPTH, WORDING, Pairs
from crpgram.families.terms.sampler import customers
from crpgram.families.terms.sampler.chart import NEGLIGIBLE, Chart, draw_wordings, sum_wordings
from crpgram.families.terms.sampler.customers import DRAW, list_draws, log_frozen, most_draws
from crpgram.kit.compiled.jit import Records, kernel, leaf
from crpgram.kit.crp.seating import Seating, unused_bins
from crpgram.kit.crp.trials import enter, settle


class Task(IntEnum):
    REDRAW = 0
    PROPOSE = 1
    """Only draw a derivation for a pair that has no customers yet."""
    SEAT = 2
    """Only seat the derivation that such a pair has."""


@leaf
def room_needed(chart: Chart) -> int:
    """Unused bins enough to take out one derivation and put in another."""
    return 2 * DEPTH * most_draws(chart.bare.shape[0], chart.bare.shape[1])


@kernel
def visit_pairs(
    seating: Seating,
    first: int,
    stop: int,
    pairs: Pairs,
    wordings: Records,
    chart: Chart,
    task: int,
    power: float,
    rng: Generator,
) -> tuple[int, int, float, float]:
    """Do the task for each pair from `first` to `stop`, while there is room.

    Returns the next pair, how many proposals were accepted, the change in the log probability of
    what tables have ordered from the bases, and the log importance weight of a PROPOSE or SEAT.
    """
    size, common = most_draws(chart.bare.shape[0], chart.bare.shape[1]), pairs.common[0]
    old_room, new_room = np.empty(size, DRAW), np.empty(size, DRAW)
    proposal = np.empty(chart.bare.shape[0], WORDING)
    accepted, log_base, log_importance = 0, 0.0, 0.0
    for index in range(first, stop):
        if task != Task.PROPOSE and unused_bins(seating) < room_needed(chart):
            return index, accepted, log_base, log_importance
        item, following = pairs.items[index], pairs.items[index + 1]
        nodes, current = pairs.nodes[item.node : following.node], wordings[item.node :]
        tokens = pairs.tokens[item.token : following.token]
        old = old_room[
            : 0 if task == Task.PROPOSE else list_draws(nodes, tokens, common, current, old_room)
        ]
        if task == Task.SEAT:
            log_importance -= log_frozen(seating, old)
            log_importance += customers.try_seats(seating, old, rng)
            for draw in old:
                enter(seating, draw, rng)
            log_base += customers.log_bases(old)
            continue
        old_weight = customers.remove(seating, old, rng)
        old_weight -= log_frozen(seating, old)
        log_total = sum_wordings(seating, nodes, tokens, common, power, NEGLIGIBLE, chart)
        log_ratio, new = -np.inf, old
        if log_total > -np.inf:
            draw_wordings(seating, nodes, len(tokens) - 1, power, chart, rng, proposal)
            log_ratio = np.inf
        if task == Task.PROPOSE:
            log_importance += log_total + _log_term(seating, nodes, common.frame_base)
        elif log_total > -np.inf:
            new = new_room[: list_draws(nodes, tokens, common, proposal, new_room)]
            new_weight = customers.try_seats(seating, new, rng) - log_frozen(seating, new)
            log_ratio = power * (new_weight - old_weight)
        if settle(seating, old, new, log_ratio, rng.random(), rng):
            accepted += 1
            log_base += customers.log_bases(new) - customers.log_bases(old)
            for node in range(len(nodes)):
                current[node] = proposal[node]
    return stop, accepted, log_base, log_importance


@kernel
def score_terms(seating: Seating, pairs: Pairs, floor: float, chart: Chart) -> np.ndarray:
    """log P(term, sentence) under frozen counts, for terms that all share the one sentence.

    With no tokens, not even the one that ends a sentence, it is log P(term).
    """
    logs, common = np.empty(len(pairs.items) - 1), pairs.common[0]
    for index in range(len(logs)):
        nodes = pairs.nodes[pairs.items[index].node : pairs.items[index + 1].node]
        logs[index] = _log_term(seating, nodes, common.frame_base)
        if len(pairs.tokens):
            logs[index] += sum_wordings(seating, nodes, pairs.tokens, common, 1.0, floor, chart)
    return logs


@leaf
def _log_term(seating: Seating, nodes: Records, frame_base: float) -> float:
    total = 0.0
    for node in nodes:
        total += np.log(chance(seating, node.heads, 0, node.head, node.head_base))
        total += np.log(chance(seating, node.frames, 0, node.frame, frame_base))
    return total
