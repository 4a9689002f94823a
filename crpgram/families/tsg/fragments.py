"""Trees as arrays of nodes, and a number for each distinct fragment.

A fragment is its top rule and, for each child, either a substitution site or a smaller fragment.
That triple is interned.
"""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.compiled.interning import (
    EMPTY,
    ENTRY,
    UNSEEN,
    Interned,
    entries,
    intern,
    new_interned,
    unused_numbers,
)
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record, routine

NODE = record(
    label=np.int32,
    rule=np.int32,
    parent=np.int32,
    left=np.int32,
    right=np.int32,
    fragment=np.int32,
    log_rule=np.float64,
    log_base=np.float64,
    cut=np.bool_,
)
"""Nodes lie in preorder. A derivation is their `cut` marks: a fragment begins at each. `fragment`
is the part of the node's fragment from it down, and `log_base` the log of that part's P0."""

LABEL = record(log_stop=np.float64, log_go=np.float64, is_site=np.bool_)

NONE = -1
"""No node."""
SITE = EMPTY
"""Stands for a child at which the fragment ends, and for an absent one."""


def collect(nodes: Records, room: int) -> Interned:
    """A table of just the fragments that the nodes hold, with room for that many more."""
    rows = np.zeros(int(nodes["fragment"].max(initial=UNSEEN)) + 1, ENTRY)
    _list_fragments(nodes, rows)
    return new_interned(room, rows[rows["number"] > UNSEEN])


def number(nodes: Records, labels: Records, known: Interned | None = None) -> Interned:
    """Give every node its `fragment` and `log_base`. Returns the table to use from now on.

    Numbers count up, so a fragment's is higher than its parts'.
    """
    table = known or new_interned(32)

    def enlarge() -> None:
        nonlocal table
        table = new_interned(1, entries(table))

    carry_on(lambda done: _refresh_last(table, nodes, labels, done), enlarge, 0, len(nodes))
    return table


def room_needed(largest: int) -> int:
    """The fragment numbers, and the bins, that a move may take on a tree of that many nodes."""
    return 2 * largest + 8


@leaf
def part(nodes: Records, child: int) -> int:
    """What a child contributes to its parent's fragment."""
    return SITE if child == NONE or nodes[child].cut else nodes[child].fragment


@routine
def refresh(fragments: Interned, nodes: Records, labels: Records, index: int) -> None:
    """Bring a node's `fragment` and `log_base` up to date with its children's."""
    node = nodes[index]
    node.fragment = intern(fragments, node.rule, part(nodes, node.left), part(nodes, node.right))
    node.log_base = _log_base(nodes, labels, node)


@kernel
def _refresh_last(fragments: Interned, nodes: Records, labels: Records, done: int) -> int:
    """Works backwards. Returns how many nodes were done when the table filled."""
    while done < len(nodes) and unused_numbers(fragments) > 0:
        done += 1
        refresh(fragments, nodes, labels, len(nodes) - done)
    return done


@kernel
def rescore(nodes: Records, labels: Records) -> None:
    """Work out every `log_base` again, after the stop probabilities have changed."""
    for index in range(len(nodes) - 1, -1, -1):
        nodes[index].log_base = _log_base(nodes, labels, nodes[index])


@kernel
def link(nodes: Records, arities: np.ndarray) -> None:
    """Fill in `parent`, `left` and `right`, from each node's number of children."""
    finished, height = np.empty(len(nodes), np.int32), 0
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        node.parent = node.left = node.right = NONE
        if arities[index] > 0:
            node.left = finished[height - 1]
            nodes[node.left].parent = index
        if arities[index] > 1:
            node.right = finished[height - 2]
            nodes[node.right].parent = index
        height -= arities[index]
        finished[height] = index
        height += 1


@leaf
def _log_base(nodes: Records, labels: Records, node: Record) -> float:
    left, right = _log_child(nodes, labels, node.left), _log_child(nodes, labels, node.right)
    return node.log_rule + left + right


@leaf
def _log_child(nodes: Records, labels: Records, index: int) -> float:
    if index == NONE:
        return 0.0
    child = nodes[index]
    label = labels[child.label]
    return label.log_stop if child.cut else label.log_go + child.log_base


@kernel
def _list_fragments(nodes: Records, rows: Records) -> None:
    for node in nodes:
        row = rows[node.fragment]
        row.head, row.number = node.rule, node.fragment
        row.left, row.right = part(nodes, node.left), part(nodes, node.right)
