"""The binary tree that gets most brackets right."""

from __future__ import annotations

import numpy as np

from crpgram.kit.scoring.unlabelled import Span

Splits = dict[Span, int]
"""A binary tree: where each phrase of two words or more is cut."""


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
