"""What one does with a tree: print it, take its words, clean it, and pass it to NLTK."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from crpgram.corpus.decoding import excerpt, token
from crpgram.corpus.kinds import Node, Tagged, Treebank, Words
from crpgram.corpus.limits import MAX_DEPTH, MAX_SENTENCE, MAX_WIDTH
from crpgram.errors import InputError

TRACE = "-NONE-"
TOO_DEEP = f"the tree is deeper than the limit of {MAX_DEPTH} levels"
TOO_WIDE = f"a node has more than the limit of {MAX_WIDTH:,} children"
TOO_LONG = f"the tree has more than the limit of {MAX_SENTENCE:,} words"
_ANNOTATED = re.compile(r"(-[^-=]+-|[^-=]+)(?:[-=][^-=]+)+")


def format_tree(node: Node) -> str:
    """The tree in brackets, on one line. A bracket in a word gets a backslash before it."""
    parts = [_escaped(node.label)]
    for child in node.children:
        parts.append(_escaped(child) if isinstance(child, str) else format_tree(child))
    return "(" + " ".join(parts) + (" )" if parts[-1].endswith("\\") else ")")


def _escaped(word: str) -> str:
    return word.replace("(", "\\(").replace(")", "\\)")


def _words_with_parents(node: Node) -> Iterator[tuple[str, str]]:
    stack: list[tuple[Node | str, str]] = [(node, "")]
    while stack:
        child, parent = stack.pop()
        if isinstance(child, str):
            yield child, parent
        else:
            stack += [(below, child.label) for below in reversed(child.children)]


def leaves(node: Node) -> Words:
    """The words, left to right. Traces are among them until `clean` removes them."""
    return tuple(word for word, _ in _words_with_parents(node))


def tagged_leaves(node: Node) -> Tagged:
    """The words, each tagged with the label just above it."""
    found = list(_words_with_parents(node))
    return Tagged(tuple(word for word, _ in found), tuple(tag for _, tag in found))


def to_nltk(node: Node) -> Any:
    """The same tree as an `nltk.Tree`."""
    from nltk import Tree

    return Tree(node.label, [c if isinstance(c, str) else to_nltk(c) for c in node.children])


def from_nltk(tree: Any) -> Node:
    """An `nltk.Tree` as a `Node`, checked as a tree from a file is. A `Node` is only checked."""
    node = _checked(tree, 1)
    if len(leaves(node)) > MAX_SENTENCE:
        raise InputError(TOO_LONG)
    return node


def _checked(tree: Any, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise InputError(TOO_DEEP)
    if not is_tree(tree):
        raise InputError(f"expected a tree or a word, not {excerpt(tree)}")
    label, children = tree if isinstance(tree, Node) else (str(tree.label()), tree)
    if not children:
        raise InputError(f"the node {excerpt(label)} has no children")
    if len(children) > MAX_WIDTH:
        raise InputError(TOO_WIDE)
    below = [token(c) if isinstance(c, str) else _checked(c, depth + 1) for c in children]
    return Node(token(label) if label or depth > 1 else "", tuple(below))


def is_tree(value: object) -> bool:
    """Whether this is a `Node` or an `nltk.Tree`, decided without importing NLTK."""
    return isinstance(value, Node) or (isinstance(value, list | tuple) and hasattr(value, "label"))


@lru_cache(maxsize=4096)
def category(label: str) -> str:
    """The label without its function tags and indices."""
    annotated = _ANNOTATED.fullmatch(label)
    return sys.intern(annotated[1]) if annotated else label


def is_tag(node: Node) -> bool:
    """Whether the node is a word's tag, and not a phrase."""
    return len(node.children) == 1 and isinstance(node.children[0], str)


def has_words(node: Node) -> bool:
    """Whether anything is left once the traces are gone."""
    waiting: list[Node | str] = [node]
    while waiting:
        if isinstance(child := waiting.pop(), str):
            return True
        waiting += child.children if child.label != TRACE else ()
    return False


def clean(
    treebank: Treebank, *, traces: bool = True, function_tags: bool = True, cut_tags: bool = False
) -> tuple[Treebank, dict[str, int]]:
    """Remove traces with the nodes they empty, and cut phrases' labels: `NP-SBJ-1` to `NP`.

    A word's tag, such as `N-ACC`, stays whole unless `cut_tags` is set.

    Also counts what went: `traces`, `empty_nodes`, `function_tags` (the labels that were cut)
    and `empty_trees` (trees of nothing but traces).
    """
    removed = dict.fromkeys(("traces", "empty_nodes", "function_tags", "empty_trees"), 0)

    def cleaned(node: Node) -> Node | None:
        if traces and node.label == TRACE:
            removed["traces"] += 1
            return None
        kept = [c if isinstance(c, str) else cleaned(c) for c in node.children]
        children = tuple(child for child in kept if child is not None)
        if not children:
            removed["empty_nodes"] += 1
            return None
        is_cut = cut_tags if is_tag(node) else function_tags
        label = category(node.label) if is_cut else node.label
        removed["function_tags"] += label != node.label
        unchanged = label == node.label and children == node.children
        return node if unchanged else Node(label, children)

    trees = list(map(cleaned, treebank))
    kept = treebank.select(index for index, tree in enumerate(trees) if tree)
    removed["empty_trees"] = len(treebank) - len(kept)
    return replace(kept, items=tuple(filter(None, trees))), removed
