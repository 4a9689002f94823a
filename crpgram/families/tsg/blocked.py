"""The blocked Metropolis-Hastings sampler (Cohn and Blunsom 2010): redraw a whole derivation.

Remove a tree's customers, freeze the counts, and propose a derivation z from that grammar Q by
inside sampling. The true model counts each fragment before drawing the next, so the proposal has
the weight

    w(z) = product over fragments e of P(e | all before it) ^ (1/T) / Q(e)

with the tables drawn along the way, and is accepted with probability min(1, w(new) / w(old)).
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.tsg.customers import Chain, is_full
from crpgram.families.tsg.fragments import NONE, refresh
from crpgram.families.tsg.inside import Chart, match, sum_derivations
from crpgram.kit.compiled.jit import Records, kernel, leaf, record, routine
from crpgram.kit.compiled.weights import log_add
from crpgram.kit.crp.seating import Seating, cache_prob, new_table_prob
from crpgram.kit.crp.trials import DRAW, chance, settle, try_seats, unseat, write

DRAFT = record(plan=np.int32, was_cut=np.bool_)
"""Notes on one node of the tree. `plan` is the match that covers it, or GROWN."""

GROWN = -1
"""The base generator expands the node."""


@kernel
def redraw_trees(
    chain: Chain, chart: Chart, first: int, stop: int, fresh: bool, power: float, rng: Generator
) -> tuple[int, int, float]:
    """Visit the trees from `first` to `stop`, while there is room.

    Returns the next tree, how many proposals were accepted, and the sum of their log importance
    weights. `fresh` trees have no customers yet, and take what is proposed.
    """
    seating, fragments, nodes, labels = chain.seating, chain.fragments, chain.nodes, chain.labels
    size, accepted, log_importance = len(chart.cells), 0, 0.0
    drafts, old_room, new_room = np.empty(size, DRAFT), np.empty(size, DRAW), np.empty(size, DRAW)
    for tree in range(first, stop):
        root, end = chain.starts[tree], chain.starts[tree + 1]
        if is_full(chain) or not match(chart, fragments, nodes, root, end):
            return tree, accepted, log_importance
        old = old_room[: 0 if fresh else _list_draws(nodes[root:end], old_room)]
        log_old = power * unseat(seating, old, rng) - _log_proposal(seating, old, power)
        _freeze(seating, nodes[root:end], chart, power)
        log_total = sum_derivations(chart, nodes, labels, root, end, power)
        _propose(chain, chart, drafts[: end - root], root, power, rng)
        for index in range(end - 1, root - 1, -1):
            refresh(fragments, nodes, labels, index)
        new = new_room[: _list_draws(nodes[root:end], new_room)]
        log_new = power * try_seats(seating, new, rng) - _log_proposal(seating, new, power)
        if settle(seating, old, new, np.inf if fresh else log_new - log_old, rng.random(), rng):
            accepted += 1
            log_importance += log_total + log_new
        else:
            for index in range(end - 1, root - 1, -1):
                nodes[index].cut = drafts[index - root].was_cut
                refresh(fragments, nodes, labels, index)
    return stop, accepted, log_importance


@routine
def _list_draws(tree: Records, draws: Records) -> int:
    """Write a draw for each fragment, and return how many there are."""
    count = 0
    for node in tree:
        if node.cut:
            write(draws[count], node.label, node.fragment, node.log_base)
            count += 1
    return count


@routine
def _log_proposal(seating: Seating, draws: Records, power: float) -> float:
    """The log of Q's weight for a derivation. It tempers cache and base apart."""
    total = 0.0
    for draw in draws:
        if power == 1.0:
            total += chance(seating, draw)[1]
        else:
            log_old = np.log(cache_prob(seating, draw.chain[0], draw.dish))
            log_new = np.log(new_table_prob(seating, draw.chain[0])) + draw.log_base
            total += log_add(power * log_old, power * log_new)
    return total


@routine
def _freeze(seating: Seating, tree: Records, chart: Chart, power: float) -> None:
    """Copy Q's weights into the chart."""
    for index in range(len(tree)):
        label, cell = tree[index].label, chart.cells[index]
        cell.log_new = power * np.log(new_table_prob(seating, label))
        for number in range(cell.first + 1, cell.last):
            entry = chart.matches[number]
            weight = cache_prob(seating, label, entry.fragment)
            entry.log_weight = power * np.log(weight) if weight > 0.0 else -np.inf


@routine
def _propose(
    chain: Chain, chart: Chart, drafts: Records, root: int, power: float, rng: Generator
) -> None:
    """Draw the `cut` marks from Q, top down."""
    drafts[0].plan = chart.cells[0].first
    for index in range(len(drafts)):
        node, cell, plan = chain.nodes[root + index], chart.cells[index], drafts[index].plan
        drafts[index].was_cut = node.cut
        if plan == GROWN:
            log_stop = power * chain.labels[node.label].log_stop + cell.log_site
            node.cut = rng.random() < np.exp(log_stop - cell.log_child)
        else:
            node.cut = plan == cell.first
        if node.cut:
            plan = _draw_match(chart, index, rng.random())
        if node.left != NONE:
            drafts[node.left - root].plan = GROWN if plan == GROWN else chart.matches[plan].left
        if node.right != NONE:
            drafts[node.right - root].plan = GROWN if plan == GROWN else chart.matches[plan].right


@leaf
def _draw_match(chart: Chart, index: int, u: float) -> int:
    cell = chart.cells[index]
    for number in range(cell.first + 1, cell.last):
        entry = chart.matches[number]
        if entry.log_weight > -np.inf:
            u -= np.exp(entry.log_weight + entry.log_below - cell.log_site)
            if u < 0.0:
                return number
    return GROWN
