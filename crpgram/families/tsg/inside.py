"""The sum over all derivations of one tree, under a grammar that stays fixed meanwhile.

A fragment's probability is its cached weight plus `new` times P0. The cached fragments that fit
at a node are few, and are listed as matches. The infinitely many others need no list, since P0
is a product over nodes (Cohn and Blunsom 2010).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.tsg.fragments import NONE, SITE
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.compiled.interning import UNSEEN, Interned, find
from crpgram.kit.compiled.jit import Records, kernel, leaf, record, routine
from crpgram.kit.compiled.weights import log_add

CELL = record(
    first=np.int32,
    last=np.int32,
    log_new=np.float64,
    log_site=np.float64,
    log_grown=np.float64,
    log_child=np.float64,
)
"""A node's matches are `first` to `last - 1`, and the first of them is the site itself. The logs
are of the subtree's probability: when a fragment begins here (`log_site`), when the base generator
expands this node (`log_grown`), and when it has yet to choose between those (`log_child`)."""

MATCH = record(
    fragment=np.int32, left=np.int32, right=np.int32, log_weight=np.float64, log_below=np.float64
)
"""`left` and `right` are matches at the children. `log_below` sums all below its sites."""

ABSENT = 0
"""The match of a child that is not there."""


class Chart(NamedTuple):
    cells: Records
    """One for each node of the tree."""
    matches: Records


def new_chart(nodes: int) -> Chart:
    return Chart(np.zeros(nodes, CELL), np.zeros(256, MATCH))


def larger_chart(chart: Chart) -> Chart:
    return chart._replace(matches=grown(chart.matches, len(chart.matches) + 1))


@routine
def match(chart: Chart, fragments: Interned, nodes: Records, root: int, end: int) -> bool:
    """List the numbered fragments that fit at each node of a tree. False if the chart is full."""
    matches, count = chart.matches, ABSENT + 1
    for index in range(end - 1, root - 1, -1):
        node, cell = nodes[index], chart.cells[index - root]
        first_left, last_left = _matches_at(chart, node.left, root)
        first_right, last_right = _matches_at(chart, node.right, root)
        if count + (last_left - first_left) * (last_right - first_right) >= len(matches):
            return False
        cell.first, matches[count].fragment = count, SITE
        count += 1
        for left in range(first_left, last_left):
            for right in range(first_right, last_right):
                found = find(fragments, node.rule, matches[left].fragment, matches[right].fragment)
                if found != UNSEEN:
                    entry = matches[count]
                    entry.fragment, entry.left, entry.right = found, left, right
                    count += 1
        cell.last = count
    return True


@routine
def sum_derivations(
    chart: Chart, nodes: Records, labels: Records, root: int, end: int, power: float
) -> float:
    """The log probability of the tree, once each `log_weight` and `log_new` is filled in.

    The factors of P0 are raised to `power`. The caller does the same to those weights.
    """
    cells, matches = chart.cells, chart.matches
    for index in range(end - 1, root - 1, -1):
        node, cell = nodes[index], cells[index - root]
        cell.log_grown = power * node.log_rule
        if node.left != NONE:
            cell.log_grown += cells[node.left - root].log_child
        if node.right != NONE:
            cell.log_grown += cells[node.right - root].log_child
        total = cell.log_new + cell.log_grown
        for number in range(cell.first + 1, cell.last):
            entry = matches[number]
            entry.log_below = matches[entry.left].log_below + matches[entry.right].log_below
            total = log_add(total, entry.log_weight + entry.log_below)
        cell.log_site = matches[cell.first].log_below = total
        label = labels[node.label]
        cell.log_child = log_add(
            power * label.log_stop + total, power * label.log_go + cell.log_grown
        )
    return cells[0].log_site


@kernel
def score_trees(
    chart: Chart,
    fragments: Interned,
    nodes: Records,
    labels: Records,
    starts: np.ndarray,
    weights: np.ndarray,
    new: np.ndarray,
    scores: np.ndarray,
    first: int,
) -> int:
    """Fill in each tree's log probability under these weights, as far as the chart has room."""
    for tree in range(first, len(scores)):
        root, end = starts[tree], starts[tree + 1]
        if not match(chart, fragments, nodes, root, end):
            return tree
        for index in range(root, end):
            cell = chart.cells[index - root]
            cell.log_new = np.log(new[nodes[index].label])
            for entry in chart.matches[cell.first + 1 : cell.last]:
                entry.log_weight = np.log(weights[entry.fragment])
        scores[tree] = sum_derivations(chart, nodes, labels, root, end, 1.0)
    return len(scores)


@leaf
def _matches_at(chart: Chart, index: int, root: int) -> tuple[int, int]:
    if index == NONE:
        return ABSENT, ABSENT + 1
    cell = chart.cells[index - root]
    return cell.first, cell.last
