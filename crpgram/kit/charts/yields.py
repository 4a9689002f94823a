"""A trie that numbers the cached strings, so that one walk finds all that start at a place.

A node is its parent and its last unit, interned.
"""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.interning import EMPTY, UNSEEN, Interned, entries, find, intern
from crpgram.kit.compiled.jit import Records, kernel, leaf

ROOT = EMPTY


@leaf
def walk(trie: Interned, units: np.ndarray, path: np.ndarray) -> int:
    """Put in `path` the number of each beginning of the string that has one, and count them."""
    node = ROOT
    for count in range(len(units)):
        node = find(trie, units[count], node, EMPTY)
        if node == UNSEEN:
            return count
        path[count] = node
    return len(units)


@leaf
def find_yield(trie: Interned, units: np.ndarray) -> int:
    """The string's number, or UNSEEN."""
    node = ROOT
    for unit in units:
        node = find(trie, unit, node, EMPTY)
        if node == UNSEEN:
            break
    return node


@leaf
def add_yield(trie: Interned, units: np.ndarray) -> int:
    """The string's number. Each unit may use up one unused number."""
    node = ROOT
    for unit in units:
        node = intern(trie, unit, node, EMPTY)
    return node


def needed_nodes(trie: Interned, yields: np.ndarray) -> Records:
    """The entries that `new_interned` must keep for these strings to keep their numbers."""
    nodes = entries(trie)
    parents = np.zeros(nodes["number"].max(initial=ROOT) + 1, np.int32)
    parents[nodes["number"]] = nodes["left"]
    return nodes[_with_ancestors(parents, yields)[nodes["number"]]]


@kernel
def _with_ancestors(parents: np.ndarray, yields: np.ndarray) -> np.ndarray:
    marked = np.zeros(len(parents), np.bool_)
    for node in yields:
        while node != ROOT and not marked[node]:
            marked[node] = True
            node = parents[node]
    return marked
