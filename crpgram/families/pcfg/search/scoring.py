"""Fitting a grammar's counts by EM, and scoring it by its fit and its size."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from crpgram.families.pcfg.search.substrings import Counts, Substrings, expect
from crpgram.kit.compiled.jit import kernel

DISCOUNT, KEPT, FLOOR = 0.4, 0.05, 1e-4
"""EM takes the discount from each count, so that rare rules die; but it keeps that share of the
count, and adds the floor, so that they can come back."""
FEWEST_STEPS, MOST_STEPS, SETTLED = 5, 30, 0.5
PATIENCE = 10
"""A grammar is given up if this many more steps at its present pace would not reach the goal."""
REAL = 2.0
"""A rule that is used less often than this says nothing about the order of heads."""


class Fitted(NamedTuple):
    score: float
    counts: Counts


def fit(chart: Substrings, counts: Counts, harmony: float, goal: float = -math.inf) -> Fitted:
    """EM until the score settles, or until it is plain that it will stay below the goal.

    The score is Cheeseman and Stutz's estimate of the log evidence: the likelihood, with the
    expected counts' probability under the best parameters replaced by that under the prior.
    """
    score = -math.inf
    for step in range(1, MOST_STEPS + 1):
        probs, found = probabilities(counts), Counts(*(np.zeros(part.shape) for part in counts))
        before, score = score, expect(chart, probs, counts.totals, found)
        counts, size = found, len(found.roots)
        for own, prob, base in zip(
            counts, probs, (0.5 / size**2, 0.5 / counts.classes.shape[1], 1 / size), strict=True
        ):
            score += _log_prior_over_best(own.ravel(), prob.ravel(), base)
        score -= sum(math.lgamma(n + 1) for n in (*counts.totals.tolist(), counts.roots.sum()))
        gain = score - before
        if step >= FEWEST_STEPS and (gain < SETTLED or score + PATIENCE * gain < goal):
            break
    return Fitted(score - harmony * disharmony(counts), counts)


def probabilities(counts: Counts) -> Counts:
    pairs, classes, roots = (np.maximum(part - DISCOUNT, part * KEPT) for part in counts)
    kept = Counts(pairs + FLOOR / len(roots), classes + FLOOR, roots + FLOOR)
    totals = kept.totals + 0.5  # so that a category which nothing uses is good at nothing
    return Counts(
        kept.pairs / totals[:, None, None],
        kept.classes / totals[:, None],
        kept.roots / kept.roots.sum(),
    )


def disharmony(counts: Counts) -> float:
    """How far the rules are from putting heads on one side.

    Often no text can tell x [y z] from [x y] z. Languages mostly build a phrase from a word and a
    phrase, in one order throughout, or add a modifier to a phrase of the same category. Such rules
    cost nothing. The other order costs 1, and two words or two phrases cost 1.5.
    """
    is_word = counts.classes.sum(axis=1) > 0.98 * counts.totals
    parent, left, right = np.nonzero(counts.pairs > REAL)
    is_modified = (parent == left) | (parent == right)
    first, last = is_word[left[~is_modified]], is_word[right[~is_modified]]
    return float(min((first & ~last).sum(), (last & ~first).sum()) + 1.5 * (first == last).sum())


@kernel
def _log_prior_over_best(counts: np.ndarray, probs: np.ndarray, base: float) -> float:
    """In a restaurant of concentration 1, a dish's customers weigh about P0 (count - 1)!."""
    total, log_base = 0.0, np.log(base)
    for index in range(len(counts)):
        count = counts[index]
        if count > 1e-5:
            total += min(count, 1.0) * log_base - count * np.log(probs[index])
            total += math.lgamma(count) if count > 1.0 else 0.0
    return total
