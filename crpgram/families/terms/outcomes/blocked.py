"""The blocked Metropolis-Hastings move: redraw an item's meaning and its wording together.

It is the move of `sampler/blocked.py`, with the proposal Q drawn from the forest of all meanings
that give the item's outcome. Other meanings have likelihood 0, and these have 1, so the weight is

    w(z) = product over draws of P(draw | all before it) / Q(draw)

as before, and the proposal is accepted with probability min(1, w(new) / w(old)).
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.outcomes.chart import (
    ANYWHERE,
    PART,
    Chart,
    draw_parts,
    fill,
    weigh_edge,
)
from crpgram.families.terms.outcomes.encoding import Grammar, Items
from crpgram.families.terms.outcomes.operations import ROOT
from crpgram.families.terms.prior.records import AFTER, BEFORE, DEPTH, OWN
from crpgram.families.terms.sampler import customers
from crpgram.families.terms.sampler.customers import DRAW, log_frozen, most_draws
from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.crp.seating import Seating, unused_bins
from crpgram.kit.crp.trials import settle


@leaf
def room_needed(chart: Chart) -> int:
    """Unused bins enough to take out one derivation and put in another."""
    return 2 * DEPTH * most_draws(len(chart.waiting), len(chart.tokens))


@kernel
def visit_items(
    seating: Seating,
    first: int,
    stop: int,
    chosen: np.ndarray,
    grammar: Grammar,
    items: Items,
    parts: Records,
    sizes: np.ndarray,
    chart: Chart,
    power: float,
    rng: Generator,
) -> tuple[int, int, int, float, float]:
    """Redraw each of `chosen[first:stop]`, while there is room. An item with no nodes is added.

    Returns the place reached, the proposals accepted and made, the change in the log probability
    of what tables have ordered from the bases, and the log importance weight of what was added.
    """
    room = most_draws(len(chart.waiting), len(chart.tokens))
    old_room, new_room = np.empty(room, DRAW), np.empty(room, DRAW)
    proposal = np.empty(len(chart.waiting), PART)
    accepted, proposed, log_base, log_importance = 0, 0, 0.0, 0.0
    for place in range(first, stop):
        if unused_bins(seating) < room_needed(chart):
            return place, accepted, proposed, log_base, log_importance
        index = chosen[place]
        item, following = items.starts[index], items.starts[index + 1]
        if item.cell == following.cell:
            continue
        tokens = items.tokens[item.token : following.token - 1]
        old = old_room[: list_draws(grammar, tokens, parts[index, : sizes[index]], old_room)]
        old_weight = customers.remove(seating, old, rng)
        old_weight -= log_frozen(seating, old)
        log_scale = fill(seating, grammar, items, index, power, chart)
        size, total = draw_parts(seating, grammar, items, index, power, chart, rng, proposal)
        new = new_room[: list_draws(grammar, tokens, proposal[:size], new_room)]
        new_weight = customers.try_seats(seating, new, rng) - log_frozen(seating, new)
        log_ratio = power * (new_weight - old_weight) if size else -np.inf
        if not len(old):
            log_ratio = np.inf
            log_importance += log_scale + np.log(total) + new_weight
        proposed += len(old) > 0
        if settle(seating, old, new, log_ratio, rng.random(), rng):
            accepted += len(old) > 0
            log_base += customers.log_bases(new) - customers.log_bases(old)
            sizes[index] = size
            for node in range(size):
                parts[index, node] = proposal[node]
    return stop, accepted, proposed, log_base, log_importance


@kernel
def score_outcomes(seating: Seating, grammar: Grammar, items: Items, chart: Chart) -> np.ndarray:
    """For one item, log P(outcome, sentence) of each whole meaning's cell, under frozen counts."""
    log_scale, logs = fill(seating, grammar, items, 0, 1.0, chart), []
    stop = items.starts[1].token - 1
    for cell in items.forest.cells[: items.starts[1].cell]:
        if cell.slot == ROOT:
            total = 0.0
            for edge in range(cell.first, cell.stop):
                total += weigh_edge(
                    seating, grammar, items, 0, edge, ROOT, ANYWHERE, stop, 1.0, chart
                )
            logs.append(log_scale + np.log(total))
    return np.array(logs)


@kernel
def draw_meanings(
    seating: Seating, grammar: Grammar, items: Items, chart: Chart, rng: Generator, parts: Records
) -> np.ndarray:
    """For one item, a derivation in each row of `parts`. Returns their numbers of nodes."""
    fill(seating, grammar, items, 0, 1.0, chart)
    sizes = np.empty(len(parts), np.int64)
    for row in range(len(parts)):
        sizes[row] = draw_parts(seating, grammar, items, 0, 1.0, chart, rng, parts[row])[0]
    return sizes


@kernel
def seat_items(
    seating: Seating,
    first: int,
    stop: int,
    grammar: Grammar,
    items: Items,
    parts: Records,
    sizes: np.ndarray,
    room: int,
    rng: Generator,
) -> tuple[int, float]:
    """Seat derivations that have no customers yet. Returns the item reached, and the log bases."""
    space, log_base = np.empty(room, DRAW), 0.0
    for index in range(first, stop):
        if unused_bins(seating) < DEPTH * room:
            return index, log_base
        tokens = items.tokens[items.starts[index].token : items.starts[index + 1].token - 1]
        draws = space[: list_draws(grammar, tokens, parts[index, : sizes[index]], space)]
        customers.try_seats(seating, draws, rng)
        settle(seating, draws, draws, np.inf, 1.0, rng)
        log_base += customers.log_bases(draws)
    return stop, log_base


@routine
def list_draws(grammar: Grammar, tokens: Records, parts: Records, draws: Records) -> int:
    """Write a derivation's draws, and return how many there are."""
    count, opening, common = 0, len(tokens), grammar.common[0]
    for part in parts:
        node, is_silent = grammar.heads[part.head], part.start == part.stop
        customers.write(draws[count], grammar.slots[part.slot], 0, part.head, node.head_base)
        count += 1 + customers.write_order(draws[count + 1 :], node, is_silent, part.order)
        own, filler = tokens[part.start : part.stop], tokens[part.stop : part.tail]
        count += customers.write_phrase(draws[count:], node, OWN, own, common)
        if not is_silent:
            count += customers.write_marker(draws[count:], node, AFTER, filler, common)
            opening = min(opening, part.start)
    if len(parts):
        node = grammar.heads[0]
        count += customers.write_marker(draws[count:], node, BEFORE, tokens[:opening], common)
    return count
