"""Random edits of a grammar's counts. EM then makes what it can of each.

An edit may change the counts that it is given.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.families.pcfg.search.substrings import Counts


def random_counts(categories: int, classes: int, rng: Generator) -> Counts:
    pairs = rng.exponential(1000 / categories**2, (categories,) * 3)
    return Counts(pairs, rng.gamma(0.5, 2000 / classes, (categories, classes)), np.ones(categories))


def without_unused(counts: Counts) -> Counts:
    return _select(counts, np.flatnonzero(counts.totals >= min(0.5, counts.totals.max())))


def merge(counts: Counts, rng: Generator) -> Counts:
    """Make one category of two, most often two that have like rules or stand in like places."""
    size, totals = len(counts.roots), counts.totals[:, None] + 1e-9
    as_left, as_right = (np.moveaxis(counts.pairs, axis, 0).reshape(size, -1) for axis in (1, 2))
    rules = np.sqrt(np.hstack([counts.pairs.reshape(size, -1), counts.classes]) / totals)
    places = np.sqrt(np.hstack([as_left, as_right, counts.roots[:, None]]) / totals)
    likeness = _overlap(rules, rules) ** 2 + _overlap(places, places) ** 2 + 0.01
    np.fill_diagonal(likeness, 0)
    return _merged(counts, *_pick(likeness, rng)) if size > 1 else counts


def delete(counts: Counts, rng: Generator) -> Counts:
    """Remove a category, most often a rare one, so that the others must do its work."""
    if len(counts.roots) == 1:
        return counts
    (category,) = _pick((counts.totals + 1) ** -0.5, rng)
    return _blurred(_without(counts, category), 0.05, rng)


def forget(counts: Counts, rng: Generator) -> Counts:
    """Remove a rule."""
    size = len(counts.roots)
    rules = np.hstack([counts.pairs.reshape(size, -1), counts.classes])
    rules[_pick(np.minimum(rules, 1) * (rules + 1) ** -0.2, rng)] = 0
    pairs, classes = np.split(rules, [size**2], axis=1)
    return _blurred(Counts(pairs.reshape(size, size, size), classes, counts.roots), 0.03, rng)


def split(counts: Counts, rng: Generator) -> Counts:
    """Share a category's rules and places at random with a new one."""
    (category,), counts = _pick(np.sqrt(counts.totals), rng), _with_one_more(counts)
    for part in _by_category(counts):
        shares = rng.beta(0.5, 0.5, part[category].shape)
        part[-1] = part[category] * shares
        part[category] *= 1 - shares
    return counts


def add(counts: Counts, rng: Generator) -> Counts:
    """Add a category that has no shape yet."""
    counts = _with_one_more(counts)
    counts.classes[-1] += 0.1 * counts.totals.mean() / counts.classes.shape[1]
    return _blurred(counts, 0.15, rng)


def shake(counts: Counts, rng: Generator) -> Counts:
    return _blurred(counts, 0.5, rng)


def rotate(counts: Counts, rng: Generator) -> Counts:
    """Turn b [d e] into [b d] e under a new category, or the reverse, in all trees at once.

    One pair of rules A -> B Y and Y -> D E is drawn. The rules that turn with it are those that
    differ from the first in A or in B alone, and those that differ from the second in D or in E.
    """
    counts = _with_one_more(counts)
    pairs = counts.pairs.transpose(0, 2, 1) if rng.random() < 0.5 else counts.pairs
    probs = pairs / (counts.totals[:, None, None] + 1e-9)
    a, b, y = _pick(np.sqrt(np.maximum(pairs - 0.5, 0)) * probs.sum(axis=(1, 2)), rng)
    d, e = _pick(pairs[y], rng)
    upper, lower = np.zeros(pairs.shape[:2]), np.zeros(pairs.shape[:2])
    outer, inner = ((np.s_[:, b], np.s_[:, e]), (np.s_[:, b], d), (a, np.s_[:, e]))[rng.integers(3)]
    upper[outer], lower[inner] = pairs[:, :, y][outer], probs[y][inner]
    pairs[:, :, y] -= upper * lower.sum()
    pairs[y] -= upper.sum() * lower
    pairs[:, -1, :] += np.outer(upper.sum(axis=1), lower.sum(axis=0))
    pairs[-1] += np.outer(upper.sum(axis=0), lower.sum(axis=1))
    return counts._replace(pairs=np.maximum(counts.pairs, 0))


def rotate_and_merge(counts: Counts, rng: Generator) -> Counts:
    """Rotate, and give the new phrases an old category, most often one that has their rules."""
    counts = rotate(counts, rng)
    new = len(counts.roots) - 1
    rules = (part.reshape(new + 1, -1) for part in _by_category(counts)[:3])
    likeness = np.sqrt(sum(_overlap(part[:-1], part[-1:]) for part in rules))
    category, _ = _pick(likeness / (likeness.sum() + 1e-9) + 0.2 / new, rng)
    return _merged(counts, category, new)


EDITS = (merge, delete, forget, split, add, shake, rotate, rotate, rotate_and_merge)


def _pick(weights: np.ndarray, rng: Generator) -> tuple[Any, ...]:
    running = weights.cumsum()
    return np.unravel_index(np.searchsorted(running, rng.random() * running[-1]), weights.shape)


def _overlap(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.einsum("ik,jk->ij", rows, others)  # a matrix product would start threads


def _by_category(counts: Counts) -> list[np.ndarray]:
    """Views whose first axis is each of the places where a category can stand."""
    views = (np.moveaxis(counts.pairs, axis, 0) for axis in range(3))
    return [*views, counts.classes, counts.roots[:, None]]


def _blurred(counts: Counts, amount: float, rng: Generator) -> Counts:
    """With random counts of every rule, which come to about that share of the real ones."""
    totals, (size, classes) = counts.totals + 1e-9, counts.classes.shape
    shares, extra = np.sqrt(totals) / np.sqrt(totals).sum(), amount * totals[:, None]
    pairs = extra[:, None] * np.outer(shares, shares) * rng.exponential(1, counts.pairs.shape)
    return Counts(
        counts.pairs + pairs,
        counts.classes + extra * rng.exponential(0.3 / classes, (size, classes)),
        counts.roots + amount * counts.roots.mean(),
    )


def _merged(counts: Counts, kept: int, other: int) -> Counts:
    for part in _by_category(counts):
        part[kept] += part[other]
    return _without(counts, other)


def _with_one_more(counts: Counts) -> Counts:
    classes = np.pad(counts.classes, ((0, 1), (0, 0)))
    return Counts(np.pad(counts.pairs, (0, 1)), classes, np.append(counts.roots, 0.0))


def _without(counts: Counts, category: int) -> Counts:
    return _select(counts, np.delete(np.arange(len(counts.roots)), category))


def _select(counts: Counts, kept: np.ndarray) -> Counts:
    return Counts(counts.pairs[np.ix_(kept, kept, kept)], counts.classes[kept], counts.roots[kept])
