"""Fragments and derivations as text.

A fragment is a bracketed tree with quoted words and a bare label at each site:
`(S NP (VP (V "sleep")))`. A derivation is a whole tree with `*` before each label that is inside a
fragment, as in dptsg: `(S (NP (*N dogs)) (*VP (*V sleep)))`. In both, `@NP` is
the rest of a binarised NP.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import format_tree
from crpgram.errors import InputError
from crpgram.families.tsg.binarising import Label, Role, Rule
from crpgram.families.tsg.data import Data, Trees
from crpgram.families.tsg.fragments import NONE


def format_fragment(entries: Iterable[Rule | Label]) -> str:
    """From a fragment in preorder."""
    built: list[str] = []
    for position, entry in reversed(list(enumerate(entries))):
        if isinstance(entry, Label):
            built.append(str(entry))
            continue
        label, below = entry
        inner = f'"{below}"' if isinstance(below, str) else " ".join([built.pop() for _ in below])
        shown = label.role == Role.NODE or position == 0
        built.append(f"({label} {inner})" if shown else inner)
    return built[0]


def format_derivations(trees: Trees, cuts: np.ndarray) -> Iterator[str]:
    """One line a tree. The rest of a binarised node is shown only where a fragment begins."""
    for root, end in zip(trees.starts, trees.starts[1:], strict=False):
        built: list[str] = []
        for index in reversed(range(root, end)):
            label, below = trees.rules[trees.nodes["rule"][index]]
            inner = (
                _escaped(below)
                if isinstance(below, str)
                else " ".join([built.pop() for _ in below])
            )
            mark = ("" if cuts[index] else "*") + "@" * (label.role == Role.REST)
            gap = " " * inner.endswith("\\")
            shown = label.role == Role.NODE or cuts[index]
            built.append(f"({mark}{_escaped(label.name)} {inner}{gap})" if shown else inner)
        yield built[0]


def read_derivations(data: Data, marked: Sequence[Node]) -> tuple[Trees, np.ndarray]:
    """The trees without their marks, and the `cut` of each of their nodes."""
    names = {label.name for label in data.labels}
    marks: list[list[tuple[bool, list[int]]]] = []
    plain = []
    for tree in marked:
        marks.append([])
        plain.append(_unmarked(tree, names, marks[-1]))
    trees = data.encode(plain)
    nodes, cuts = trees.nodes, np.zeros(len(trees.nodes), np.bool_)
    visible = (i for i, label in enumerate(nodes["label"]) if trees.labels[label].role == Role.NODE)
    for number, tree_marks in enumerate(marks, 1):
        if not tree_marks[0][0]:
            raise InputError(f"derivation {number}: a fragment must begin at the root")
        for (cut, breaks), index in zip(tree_marks, visible, strict=False):
            cuts[index] = cut
            for position in range(1, max(breaks, default=0) + 1):
                index = nodes["right"][index]
                if index == NONE or trees.labels[nodes["label"][index]].role != Role.REST:
                    raise InputError(f"derivation {number}: the grammar has no @ node there")
                cuts[index] = position in breaks
    return trees, cuts


def _unmarked(node: Node, names: set[str], marks: list[tuple[bool, list[int]]]) -> Node:
    """Notes for each node, in preorder, whether it is cut and before which children it breaks."""
    name, cut = _unstarred(node.label, names)
    breaks: list[int] = []
    marks.append((cut, breaks))
    children: list[Node | str] = []
    waiting = list(reversed(node.children))
    while waiting:
        child = waiting.pop()
        if isinstance(child, str):
            children.append(child)
            continue
        below, begins = _unstarred(child.label, names)
        if below == f"@{name}" and below not in names and children and not waiting:
            breaks += [len(children)] * begins
            waiting = list(reversed(child.children))
        else:
            children.append(_unmarked(child, names, marks))
    return Node(name, tuple(children))


def _unstarred(label: str, names: set[str]) -> tuple[str, bool]:
    inside = label.startswith("*") and label not in names
    return label[inside:], not inside


def _escaped(text: str) -> str:
    return format_tree(Node(text, ()))[1:-1].rstrip(" ")
