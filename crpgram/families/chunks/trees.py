"""From a sentence's chunks to its tree, and back. Everything here branches to the right."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from crpgram.corpus.kinds import Node, Words
from crpgram.corpus.limits import MAX_DEPTH
from crpgram.corpus.trees import leaves
from crpgram.kit.scoring.brackets import phrases
from crpgram.kit.scoring.unlabelled import is_punctuation

SENTENCE, PHRASE, CHUNK, WORD, MARK = "S", "X", "C", "W", "P"
MOST_NESTED = MAX_DEPTH // 2 - 5
"""Segments in a sentence, or parts of a segment. Any more stand side by side."""


def build_tree(words: Words, links: Iterable[bool]) -> Node:
    """`links` says of each word but the marks whether it shares a chunk with the one before."""
    is_linked, parts = iter(links), list[list[Node]]()
    opening: list[Node] = []
    for is_mark, run in groupby(words, is_punctuation):
        if is_mark:
            (parts[-1] if parts else opening).extend(Node(MARK, (mark,)) for mark in run)
        else:
            parts.append([_phrase(_nested([[own] for own in _chunked(run, is_linked)]))])
    closing = parts[-1][1:] if parts else []
    inner = _nested([*parts[:-1], parts[-1][:1]]) if parts else []
    if len(inner) == 1 and inner[0].label == PHRASE:  # the sentence is that phrase
        return Node(SENTENCE, (*opening, *inner[0].children, *closing))
    return Node(SENTENCE, (*opening, *inner, *closing))


def links_of(tree: Node) -> list[bool]:
    """What `build_tree` was given."""
    chunks = (range(start + 1, end) for node, start, end in phrases(tree) if node.label == CHUNK)
    inside = {at for chunk in chunks for at in chunk}
    return [at in inside for at, word in enumerate(leaves(tree)) if not is_punctuation(word)]


def mirrored(node: Node) -> Node:
    children = reversed(node.children)
    return Node(node.label, tuple(c if isinstance(c, str) else mirrored(c) for c in children))


def _chunked(words: Iterable[str], is_linked: Iterator[bool]) -> list[Node]:
    groups: list[list[Node]] = []
    for word in words:
        if not (next(is_linked) and groups):
            groups.append([])
        groups[-1].append(Node(WORD, (word,)))
    return [_phrase(group, CHUNK) for group in groups]


def _nested(parts: Sequence[list[Node]]) -> list[Node]:
    """The first part's nodes, and then one phrase of all the rest, which is built likewise."""
    last = min(len(parts), MOST_NESTED) - 1
    nodes = [node for part in parts[last:] for node in part]
    for part in reversed(parts[:last]):
        nodes = [*part, _phrase(nodes)]
    return nodes


def _phrase(nodes: list[Node], label: str = PHRASE) -> Node:
    return Node(label, tuple(nodes)) if nodes[1:] else nodes[0]
