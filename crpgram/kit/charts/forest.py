"""An inside chart, pruned to a forest of likely edges."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.kit.charts.inside import Inside, Pcfg, stack_layers
from crpgram.kit.compiled.jit import Records, kernel, leaf, record, routine

ITEM = record(label=np.int32, start=np.int32, end=np.int32)
EDGE = record(
    parent=np.int32,
    left=np.int32,
    right=np.int32,
    rule=np.int32,
    prob=np.float64,
    posterior=np.float64,
)
USE = record(outside=np.float64, item=np.int64)
"""A label in a cell: its outside probability, and its item, which is 0 while it has none."""

NOTHING = 0
"""The item in place of a missing right child. The next items are the words."""
NO_LABEL = -1
NOVEL = -1
"""The rule of an edge to a word that has no rule under that label."""
SUM = -2
"""The rule of an edge that adds one layer into a label's total."""


class Forest(NamedTuple):
    """Edges run top down, and those of one parent lie together."""

    items: Records
    edges: Records
    used: np.ndarray
    """How many items, and how many edges."""


@kernel
def prune(
    pcfg: Pcfg,
    inside: Inside,
    layers: np.ndarray,
    word_rules: np.ndarray,
    tops: Records,
    cell: Records,
    threshold: float,
    forest: Forest,
) -> bool:
    """The outside algorithm, along the edges above the threshold. False if the forest is full.

    `tops` comes with the outside probabilities of the whole sentence, and `cell` is scratch space.
    """
    length, _, labels = inside.top.shape
    for label in range(labels):
        if tops[0, length, label].outside * inside.top[0, length, label] > threshold:
            _use(forest, tops[0, length, label], label, 0, length, 0.0)
    for width in range(length, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            most = most_edges(pcfg, labels, width)
            if max(forest.used[0] + 2 * most, forest.used[1] + most) > len(forest.edges):
                return False
            stack_layers(pcfg, inside.bottom[start, end], layers)
            _share_among_layers(forest, tops[start, end], cell, layers, threshold)
            _add_unary_edges(pcfg, forest, cell, layers, threshold)
            for label in range(labels):
                use = cell[0, label]
                if use.item != NOTHING and width == 1:
                    rule = word_rules[start, label]
                    _edge(forest, use.item, start + 1, NOTHING, rule, layers[0, label])
                elif use.item != NOTHING:
                    _add_binary_edges(pcfg, forest, inside.top, tops, use, threshold)
    return True


@leaf
def most_edges(pcfg: Pcfg, labels: int, width: int) -> int:
    """How many edges a cell of that width can have."""
    return pcfg.layers * (labels + len(pcfg.unary)) + width * len(pcfg.binary) + labels


@routine
def _share_among_layers(
    forest: Forest, tops: Records, cell: Records, layers: np.ndarray, threshold: float
) -> None:
    """Pass each label's outside on to its layers. A lone layer takes over the label's item."""
    for label in range(len(tops)):
        top, likely = tops[label], 0
        for layer in range(len(layers)):
            cell[layer, label].outside, cell[layer, label].item = 0.0, NOTHING
            likely += top.outside * layers[layer, label] > threshold
        for layer in range(len(layers) if likely else 0):
            if top.outside * layers[layer, label] > threshold:
                use, span = cell[layer, label], forest.items[top.item]
                use.item = top.item if likely == 1 else NOTHING
                item = _use(forest, use, label, span.start, span.end, top.outside)
                if likely > 1:
                    _edge(forest, top.item, item, NOTHING, SUM, 1.0)


@routine
def _add_unary_edges(
    pcfg: Pcfg, forest: Forest, cell: Records, layers: np.ndarray, threshold: float
) -> None:
    for layer in range(pcfg.layers - 1, 0, -1):
        for rule in pcfg.unary:
            use = cell[layer, rule.label]
            outside = use.outside * rule.prob
            if outside * layers[layer - 1, rule.left] > threshold:
                span = forest.items[use.item]
                below = cell[layer - 1, rule.left]
                child = _use(forest, below, rule.left, span.start, span.end, outside)
                _edge(forest, use.item, child, NOTHING, rule.number, rule.prob)


@routine
def _add_binary_edges(
    pcfg: Pcfg, forest: Forest, top: np.ndarray, tops: Records, use: Records, threshold: float
) -> None:
    span = forest.items[use.item]
    start, end = span.start, span.end
    for split in range(start + 1, end):
        for index in range(pcfg.first_binary[span.label], pcfg.first_binary[span.label + 1]):
            rule = pcfg.binary[index]
            outside = use.outside * rule.prob
            first, second = top[start, split, rule.left], top[split, end, rule.right]
            if outside * first * second > threshold:
                before, after = tops[start, split, rule.left], tops[split, end, rule.right]
                left = _use(forest, before, rule.left, start, split, outside * second)
                right = _use(forest, after, rule.right, split, end, outside * first)
                _edge(forest, use.item, left, right, rule.number, rule.prob)


@leaf
def _use(forest: Forest, use: Records, label: int, start: int, end: int, outside: float) -> int:
    """Add to a label's outside probability. Returns its item, which is made if need be."""
    if use.item == NOTHING:
        use.item, item = forest.used[0], forest.items[forest.used[0]]
        item.label, item.start, item.end = label, start, end
        forest.used[0] += 1
    use.outside += outside
    return use.item


@leaf
def _edge(forest: Forest, parent: int, left: int, right: int, rule: int, prob: float) -> None:
    edge = forest.edges[forest.used[1]]
    edge.parent, edge.left, edge.right = parent, left, right
    edge.rule, edge.prob, edge.posterior = rule, prob, 0.0
    forest.used[1] += 1
