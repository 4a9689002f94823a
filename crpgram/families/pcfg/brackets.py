"""Unlabelled brackets: the tree that gets most of them right, and their scores.

The scores leave out punctuation, single words and the whole sentence, and count a span once however
many labels it has. That touches the scores alone, never what is learned.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Node, Words
from crpgram.corpus.trees import leaves
from crpgram.kit.scoring.brackets import overlap, phrases, ratio

Span = tuple[int, int]
Splits = dict[Span, int]
"""A binary tree: where each phrase of two words or more is cut."""

NAMED_BRACKETS = {"-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"}
WORD_SIGNS = "%&#@§‰"
"""Unicode calls these punctuation, but they are read aloud."""
SHORT = 20
"""The longest sentence in the second set of scores, without its punctuation."""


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
    return {(start, end) for _, start, end in phrases(tree) if end - start > 1}


def is_punctuation(word: str) -> bool:
    return word in NAMED_BRACKETS or all(
        (unicodedata.category(sign)[0] == "P" or sign == "`") and sign not in WORD_SIGNS
        for sign in word
    )


def tally(gold: Node, parsed: Words, splits: Splits) -> dict[str, int]:
    """The gold brackets that the parse has, and those that each baseline has."""
    wanted, found = _scored(spans_of(gold), leaves(gold)), _scored(splits, parsed)
    length = sum(not is_punctuation(word) for word in parsed)
    return {
        "length": length,
        "wanted": len(wanted),
        "found": len(found),
        "matched": len(wanted & found),
        "left_branching": sum(start == 0 for start, _ in wanted),
        "right_branching": sum(end == length for _, end in wanted),
    }


def _scored(spans: Iterable[Span], words: Words) -> set[Span]:
    """The spans over the words that count, less those that every tree has."""
    places = list(accumulate((not is_punctuation(word) for word in words), initial=0))
    moved = {(places[start], places[end]) for start, end in spans}
    return {(start, end) for start, end in moved if 1 < end - start < places[-1]}


def scores(table: np.ndarray) -> dict[str, Any]:
    """From each tree's `tally`. A binary tree of n words has n - 2 brackets that count."""
    found: dict[str, Any] = {}
    for suffix, own in (("", table), (f"_up_to_{SHORT}", table[table["length"] <= SHORT])):
        found |= {f"items{suffix}": len(own), f"f1{suffix}": overlap(own)["f1"]}
        both = own["wanted"] + np.maximum(own["length"] - 2, 0)
        for name in ("left_branching", "right_branching"):
            found[f"{name}_f1{suffix}"] = ratio(2 * own[name], both)
    rule = "unlabelled spans pooled over sentences, without punctuation, single words"
    return found | {"convention": f"{rule} or whole sentences"}
