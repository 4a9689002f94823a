"""Rough word classes, so that the search sees a few short strings in place of many sentences."""

from __future__ import annotations

import math

import numpy as np

from crpgram.families.pcfg.data import Data
from crpgram.kit.compiled.jit import kernel, routine

COMMON = 100
"""How many of the commonest words first serve as contexts."""
ROUNDS, PASSES = 3, 4
ADDED = 0.1
"""To the count of each feature in each class."""


def by_neighbours(data: Data, most: int) -> np.ndarray:
    """Each word type's class, by the words beside it, and then by the classes of those."""
    classes, words = np.minimum(np.arange(len(data.types)), COMMON), data.tokens
    for _ in range(ROUNDS):
        edge = classes.max() + 1
        before, after = np.roll(classes[words], 1), np.roll(classes[words], -1)
        before[data.bounds[:-1]], after[data.bounds[1:] - 1] = edge, edge
        classes = by_features(np.r_[words, words], np.r_[before, edge + 1 + after], most)
    return classes


def by_features(words: np.ndarray, features: np.ndarray, most: int) -> np.ndarray:
    """Each word type's class, given pairs of a word and a feature that one of its tokens has."""
    size = int(features.max()) + 1
    pairs, counts = np.unique(words * np.int64(size) + features, return_counts=True)
    first = np.searchsorted(pairs // size, np.arange(words.max() + 2))
    classes = np.full(len(first) - 1, -1)
    _climb(first, pairs % size, counts, np.zeros((most, size)), classes)
    return np.unique(classes, return_inverse=True)[1]


@kernel
def _climb(
    first: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    pooled: np.ndarray,
    classes: np.ndarray,
) -> None:
    """Move each word, commonest first, to the class that best predicts its features.

    A class is a Dirichlet-multinomial, so a word takes an empty one only if it is unlike the rest.
    """
    totals = np.zeros(len(pooled))
    for _ in range(PASSES):
        for word in range(len(classes)):
            own, times = (
                features[first[word] : first[word + 1]],
                counts[first[word] : first[word + 1]],
            )
            if classes[word] >= 0:
                totals[classes[word]] += _tally(pooled[classes[word]], own, times, -1)
            best = -np.inf
            for tag in range(len(pooled)):
                score = _log_joining(pooled[tag], totals[tag], own, times)
                if score > best:
                    best, classes[word] = score, tag
            totals[classes[word]] += _tally(pooled[classes[word]], own, times, 1)


@routine
def _tally(row: np.ndarray, features: np.ndarray, counts: np.ndarray, change: int) -> int:
    total = 0
    for index in range(len(features)):
        row[features[index]] += change * counts[index]
        total += change * counts[index]
    return total


@routine
def _log_joining(row: np.ndarray, total: float, features: np.ndarray, counts: np.ndarray) -> float:
    score, before, more = 0.0, total + ADDED * len(row), 0
    for index in range(len(features)):
        seen = row[features[index]] + ADDED
        score += math.lgamma(seen + counts[index]) - math.lgamma(seen)
        more += counts[index]
    return score + math.lgamma(before) - math.lgamma(before + more)
