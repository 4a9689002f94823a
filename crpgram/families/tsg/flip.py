"""The node-flip Gibbs sampler (Cohn, Goldwater and Blunsom 2009; Post and Gildea 2009).

A node is either inside one `merged` fragment, or it cuts that into an `upper` and a `lower` one:

    P(cut) : P(not cut) = P(upper) P(lower | upper) : P(merged)

given all other customers. The lower draw counts the upper one, which matters when they share a
restaurant. At temperature T the odds are raised to the power 1/T.

Without a discount the odds depend on the counts alone, so nobody gets up unless the node flips.
With one they also depend on whether the upper fragment opens a table. That is an auxiliary
variable: it is what it was if the node is cut, and is drawn from its conditional if not.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.tsg.customers import Chain, is_full, opens_table, seat_freely
from crpgram.families.tsg.fragments import NONE, SITE, part, refresh
from crpgram.kit.compiled.interning import UNSEEN, Interned, find
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.formulas import table_weights
from crpgram.kit.crp.seating import Seating, chances, remove, seat, serving


class Site(NamedTuple):
    """The fragments around a node, with their log P0. The lower one is the node's own."""

    top: int
    """The node at which the other two begin."""
    upper: int
    merged: int
    log_upper: float
    log_merged: float


@kernel
def flip_nodes(
    chain: Chain, start: int, stop: int, power: float, rng: Generator
) -> tuple[int, int]:
    """Visit nodes while there is room. Returns the next one, and how many flipped."""
    seating, nodes, flips = chain.seating, chain.nodes, 0
    for index in range(start, stop):
        if is_full(chain):
            return index, flips
        node = nodes[index]
        if node.parent == NONE:
            remove(seating, node.label, node.fragment, rng.random())
            seat_freely(seating, node, rng)
        elif chain.labels[node.label].is_site:
            site = _site(chain, index)
            root = nodes[site.top]
            if seating.restaurants[node.label].discount == 0.0:
                cut = _draw_cut(_odds_by_counts(seating, node, root, site), power, rng)
                if cut == node.cut:
                    continue
                _leave(seating, node, root, rng.random(), rng.random())
                opened = opens_table(seating, root.label, site.upper, site.log_upper, rng)
            else:
                opened = _leave(seating, node, root, rng.random(), rng.random())
                if not node.cut or node.label != root.label:
                    opened = opens_table(seating, root.label, site.upper, site.log_upper, rng)
                cut = _draw_cut(_odds_by_tables(seating, node, root, site, opened), power, rng)
            flips += cut != node.cut
            _mark(chain, index, site.top, cut)
            _return(seating, node, root, opened, rng)
    return stop, flips


@leaf
def _site(chain: Chain, index: int) -> Site:
    top, other = _if_flipped(chain.fragments, chain.nodes, index)
    node, root = chain.nodes[index], chain.nodes[top]
    label = chain.labels[node.label]
    growth = label.log_go + node.log_base - label.log_stop
    upper, merged = (root.fragment, other) if node.cut else (other, root.fragment)
    log_upper = root.log_base if node.cut else root.log_base - growth
    return Site(top, upper, merged, log_upper, log_upper + growth)


@leaf
def _odds_by_counts(seating: Seating, node: Record, root: Record, site: Site) -> float:
    """The odds against a cut by the counts alone, while the site's own customers stay seated."""
    cut, twice = int(node.cut), int(site.upper == node.fragment)
    above = 1 + cut * (root.label == node.label)
    merged, of_merged = _without(seating, root.label, site.merged, site.log_merged, 1 - cut, above)
    eaters = cut + cut * twice
    upper, of_upper = _without(seating, root.label, site.upper, site.log_upper, eaters, above)
    own = 1 if node.cut else -twice  # without a cut, the upper fragment has yet to be counted
    lower, of_lower = _without(seating, node.label, node.fragment, node.log_base, own, cut)
    return merged / (upper * lower) * np.exp(of_merged - of_upper - of_lower)


@leaf
def _without(
    seating: Seating, label: int, dish: int, log_base: float, own: int, absent: int
) -> tuple[float, float]:
    """P(dish), scaled as by `chances`, without `absent` customers of whom `own` eat the dish."""
    row, eaters = seating.restaurants[label], serving(seating, label, dish).customers - own
    old, new, total = table_weights(row.concentration, 0.0, row.customers - absent, 0, eaters, 0)
    return (new / total, log_base) if old == 0 else ((old + new * np.exp(log_base)) / total, 0.0)


@routine
def _odds_by_tables(
    seating: Seating, node: Record, root: Record, site: Site, opened: bool
) -> float:
    """The odds against a cut, once the site's own customers have left."""
    merged_old, merged_new, of_merged = chances(seating, root.label, site.merged, site.log_merged)
    upper_old, upper_new, of_upper = chances(seating, root.label, site.upper, site.log_upper)
    if root.label == node.label:
        crp.seat_on_trial(seating, root.label, site.upper, opened)
    lower_old, lower_new, of_lower = chances(seating, node.label, node.fragment, node.log_base)
    if root.label == node.label:
        crp.end_trial(seating, root.label, site.upper, opened)
    odds = (merged_old + merged_new) / ((upper_old + upper_new) * (lower_old + lower_new))
    return odds * np.exp(of_merged - of_upper - of_lower)


@leaf
def _draw_cut(odds: float, power: float, rng: Generator) -> bool:
    return rng.random() * (1.0 + (odds if power == 1.0 else odds**power)) < 1.0


@routine
def _leave(seating: Seating, node: Record, root: Record, u: float, v: float) -> bool:
    """Remove the site's customers. True if the one at the root sat alone."""
    if node.cut:
        remove(seating, node.label, node.fragment, u)
    return remove(seating, root.label, root.fragment, v)


@routine
def _return(seating: Seating, node: Record, root: Record, opened: bool, rng: Generator) -> None:
    """Seat the site's customers. `opened` is for the upper fragment, if there is one."""
    if node.cut:
        seat(seating, root.label, root.fragment, opened, rng.random())
    seat_freely(seating, node if node.cut else root, rng)


@routine
def _mark(chain: Chain, index: int, top: int, cut: bool) -> None:
    if cut != chain.nodes[index].cut:
        chain.nodes[index].cut = cut
        while index != top:
            index = chain.nodes[index].parent
            refresh(chain.fragments, chain.nodes, chain.labels, index)


@leaf
def _if_flipped(fragments: Interned, nodes: Records, index: int) -> tuple[int, int]:
    """The nearest cut node above this one, and what its fragment would be after a flip."""
    fragment = nodes[index].fragment if nodes[index].cut else SITE
    while True:
        child, index = index, nodes[index].parent
        node = nodes[index]
        if fragment != UNSEEN:
            left = fragment if node.left == child else part(nodes, node.left)
            right = fragment if node.right == child else part(nodes, node.right)
            fragment = find(fragments, node.rule, left, right)
        if node.cut:
            return index, fragment
