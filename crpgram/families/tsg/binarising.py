"""From a tree to the nodes that the grammar sees, each with at most two children, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from crpgram.corpus.kinds import Node
from crpgram.corpus.trees import is_tag
from crpgram.families.tsg.settings import TreeSettings


class Role(IntEnum):
    NODE = 0
    """A node of the original tree."""
    REST = 1
    """A node's later children. A fragment may end here, and so generalise to longer rules."""
    TAIL = 2
    """The same without `trees.binarise`: bookkeeping that leaves the model as it was."""
    SLOT = 3
    """Bookkeeping above a word that has siblings, so that every word is an only child."""


class Label(NamedTuple):
    """A nonterminal. Its parts stay apart, so no character in a name is special."""

    name: str
    role: Role = Role.NODE
    ancestors: tuple[str, ...] = ()
    """Nearest first. Above the root stands the empty name."""
    siblings: tuple[str, ...] = ()
    """For REST, the names just before it."""
    tail: tuple[Label, ...] = ()
    """For TAIL, all that it expands to."""

    @property
    def is_site(self) -> bool:
        """Whether a fragment may begin or end at this label."""
        return self.role <= Role.REST

    def __str__(self) -> str:
        text = "@" * (self.role != Role.NODE) + (self.name or "ROOT")
        text += "".join(f"^{name or 'root'}" for name in self.ancestors)
        return text + (f"<{','.join(self.siblings)}>" if self.siblings else "")


class Rule(NamedTuple):
    """One level of a binarised tree."""

    label: Label
    children: tuple[Label, ...] | str
    """One or two labels, or a word."""


def binarise(tree: Node, settings: TreeSettings) -> Iterator[Rule]:
    """The rules of the binarised tree, in preorder, which determines its shape."""
    marked = tree.label and (settings.mark_root or settings.ancestors)
    root = Label(tree.label, ancestors=("",) if marked else ())
    waiting: list[tuple[Label, Sequence[Node | str], int]] = [(root, tree.children, 0)]
    while waiting:
        label, children, first = waiting.pop()
        if len(children) == 1 and isinstance(children[0], str):
            yield Rule(label, children[0])
            continue
        whole = len(children) - first <= 2
        taken = children[first : first + 1 + whole]
        below = [(_label(child, label, settings), _children(child), 0) for child in taken]
        if not whole:
            below.append((_rest(label, children, first + 1, settings), children, first + 1))
        yield Rule(label, tuple(entry[0] for entry in below))
        waiting += reversed(below)


def assemble(rules: Iterable[Rule]) -> list[Node | str]:
    """The original trees, from the rules of binarised ones in preorder."""
    built: list[list[Node | str]] = []
    for label, below in reversed(list(rules)):
        children: list[Node | str] = [below] if isinstance(below, str) else []
        for _ in () if isinstance(below, str) else below:
            children += built.pop()
        built.append([Node(label.name, tuple(children))] if label.role == Role.NODE else children)
    return [tree for trees in reversed(built) for tree in trees]


def _children(child: Node | str) -> Sequence[Node | str]:
    return (child,) if isinstance(child, str) else child.children


def _label(child: Node | str, parent: Label, settings: TreeSettings) -> Label:
    if isinstance(child, str):
        return Label(parent.name, Role.SLOT)
    if is_tag(child) or not settings.ancestors:
        return Label(child.label)
    return Label(child.label, ancestors=(parent.name, *parent.ancestors)[: settings.ancestors])


def _rest(
    owner: Label, children: Sequence[Node | str], first: int, settings: TreeSettings
) -> Label:
    """The label over the children from `first` on."""
    if not settings.binarise:
        tail = owner.tail[1:] or tuple(_label(child, owner, settings) for child in children[first:])
        return Label(owner.name, Role.TAIL, owner.ancestors, tail=tail)
    before = children[max(first - settings.siblings, 0) : first]
    names = tuple("" if isinstance(child, str) else child.label for child in before)
    return Label(owner.name, Role.REST, owner.ancestors, names)
