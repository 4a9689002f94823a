"""Unlabelled brackets: the tree that gets most of them right, and their scores.

The scores leave out punctuation, single words and the whole sentence, and count a span once however
many labels it has. That touches the scores alone, never what is learned.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from crpgram.corpus.kinds import Node

Span = tuple[int, int]
Splits = dict[Span, int]
"""A binary tree: where each phrase of two words or more is cut."""

NAMED_BRACKETS = {"-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"}
WORD_SIGNS = "%&#@§‰"
"""Unicode calls these punctuation, but they are read aloud."""


def best_splits(probs: np.ndarray) -> Splits:
    """The tree with the largest sum of its spans' probabilities (Goodman 1996)."""
    length = len(probs)
    best, cuts = np.zeros(probs.shape), np.zeros(probs.shape, int)
    for width in range(2, length + 1):
        starts = np.arange(length - width + 1)
        ends, middles = starts + width, starts[:, None] + np.arange(1, width)
        totals = np.round(best[starts[:, None], middles] + best[middles, ends[:, None]], 9)
        best[starts, ends] = probs[starts, ends] + totals.max(axis=1)
        cuts[starts, ends] = starts + 1 + totals.argmax(axis=1)
    splits, waiting = {}, [(0, length)]
    for start, end in waiting:
        if end - start > 1:
            splits[start, end] = split = int(cuts[start, end])
            waiting += [(start, split), (split, end)]
    return splits


def spans_of(tree: Node) -> set[Span]:
    """Those of two words or more."""
    spans, position = set(), 0
    waiting: list[Node | str | int] = [tree]
    while waiting:
        entry = waiting.pop()
        if isinstance(entry, Node):
            waiting += [position, *reversed(entry.children)]
        elif isinstance(entry, str):
            position += 1
        elif position - entry > 1:
            spans.add((entry, position))
    return spans


def is_punctuation(word: str) -> bool:
    return word in NAMED_BRACKETS or all(
        (unicodedata.category(sign)[0] == "P" or sign == "`") and sign not in WORD_SIGNS
        for sign in word
    )


def scored(spans: Iterable[Span], is_counted: Sequence[bool]) -> set[Span]:
    """The spans over the counted words, less those that every tree has."""
    places = list(accumulate(is_counted, initial=0))
    moved = {(places[start], places[end]) for start, end in spans}
    return {(start, end) for start, end in moved if 1 < end - start < places[-1]}


def branching(length: int) -> dict[str, set[Span]]:
    """The scored spans of the two baselines."""
    return {
        "left_branching": {(0, end) for end in range(2, length)},
        "right_branching": {(start, length) for start in range(1, length - 1)},
    }
