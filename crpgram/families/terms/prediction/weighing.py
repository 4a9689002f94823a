"""Combining the readings of a sentence, by weights that are fitted to held-out training pairs.

    P(term | sentence) = P(some listed term is right) * softmax(weights . clues of the term)

The first factor is a logistic regression too. Both are fitted by maximum a posteriori, under a
Gaussian prior that is centred on the tree's own answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crpgram.inference.settings import require

CLUES = (
    "tree",
    "tree's rank",
    "words",
    "term's words",
    "word pairs",
    "expected heads",
    "expected pairs",
    "seen",
    "new heads",
    "new frames",
    "new links",
    "nodes",
    "members",
)
"""What is known of each listed term."""
SIGNS = (
    "tree",
    "constant",
    "words",
    "unseen words",
    "unseen pairs",
    "fit",
    "doubt",
    "seen",
    "loose fit",
    "novelty",
    "distance",
)
"""What is known of the list as a whole."""
REMEMBERING = np.isin(CLUES, ("term's words", "word pairs", "seen"))
NEWTON_STEPS = 50


@dataclass(frozen=True)
class Weighing:
    """The `[weighing]` settings."""

    held_out: int
    fewest: int
    new_meanings: float
    spread: float

    def __post_init__(self) -> None:
        require(self.held_out >= 0, "held_out", "0 or more", self.held_out)
        require(self.fewest >= 10, "fewest", "at least 10", self.fewest)
        require(0 <= self.new_meanings < 1, "new_meanings", "from 0 to below 1", self.new_meanings)
        require(0 < self.spread < np.inf, "spread", "positive and finite", self.spread)


class Evidence(NamedTuple):
    """About one sentence."""

    clues: np.ndarray
    """[listed term, CLUES]"""
    log_odds: float
    """That some listed term is right, under the tree alone."""
    words: int
    unseen_words: int
    unseen_pairs: int
    """Of adjacent words."""
    fit: float
    """The tree's log probability of the sentence, over that of its words at random."""
    is_seen: bool
    """Whether training had this very sentence."""


class Weights(NamedTuple):
    of_clues: np.ndarray
    of_signs: np.ndarray
    tally: np.ndarray = np.zeros(2, int)
    """How many of the held-out sentences they answer wrongly, and how many rightly."""

    def logs(self, evidence: Evidence, missed: float) -> np.ndarray:
        """The log probability of each listed term. They leave at least `missed`.

        No held-out sentence was among a term's own words. One that is must not count against it.
        """
        floor = np.where(REMEMBERING & evidence.is_seen, 0, -np.inf)
        logs = _log_softmax(evidence.clues @ np.maximum(self.of_clues, floor))
        log_listed = -np.logaddexp(0, -_signs(evidence, logs) @ self.of_signs)
        return logs + log_listed + np.log1p(-missed)


def fit_weights(cases: Sequence[tuple[Evidence, int | None]], spread: float) -> Weights:
    """Each case has the place of the right term in its list, if it is there."""
    listed = [(evidence.clues, right) for evidence, right in cases if right is not None]
    of_clues = _fit(listed, np.eye(len(CLUES))[0], spread)
    signs = (_signs(evidence, _log_softmax(evidence.clues @ of_clues)) for evidence, _ in cases)
    choices = [
        (np.array([own, 0 * own]), int(right is None))
        for own, (_, right) in zip(signs, cases, strict=True)
    ]
    hits = sum(np.argmax(clues @ of_clues) == right for clues, right in listed)
    of_signs = _fit(choices, np.eye(len(SIGNS))[0], spread)
    return Weights(of_clues, of_signs, np.array([len(cases) - hits, hits]))


def _signs(evidence: Evidence, logs: np.ndarray) -> np.ndarray:
    shares = np.exp(logs)
    mean = dict(zip(CLUES, shares @ evidence.clues, strict=True))
    return np.array(
        [
            np.clip(evidence.log_odds, -7, 7),
            3.0,
            np.log(evidence.words / 10) * 3,
            min(evidence.unseen_words, 3),
            np.log1p(evidence.unseen_pairs),
            np.clip(evidence.fit / evidence.words, -2, 2) * 3,
            -shares @ logs,
            mean["seen"],
            np.clip((mean["words"] + mean["term's words"]) / evidence.words, -2, 2) * 3,
            min(mean["new links"] + mean["new frames"], 3),
            min(-mean["expected heads"], 3),
        ]
    )


def _fit(
    choices: Sequence[tuple[np.ndarray, int]], centre: np.ndarray, spread: float
) -> np.ndarray:
    """Newton's method for a softmax over each choice's rows. The loss is convex."""
    if not choices:
        return centre
    rows = np.concatenate([own - own[right] for own, right in choices])
    sizes = [len(own) for own, _ in choices]
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights: np.ndarray) -> float:
        totals = np.logaddexp.reduceat(rows @ weights, starts)
        return float(totals.sum() + np.sum((weights - centre) ** 2) / (2 * spread**2))

    weights = np.zeros(len(centre))
    for _ in range(NEWTON_STEPS):
        scores = rows @ weights
        weighted = (
            np.exp(scores - np.repeat(np.logaddexp.reduceat(scores, starts), sizes))[:, None] * rows
        )
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ rows - means.T @ means + np.eye(len(centre)) / spread**2
        step = np.linalg.solve(curvature, means.sum(axis=0) + (weights - centre) / spread**2)
        while loss(weights - step) > loss(weights) and np.abs(step).max() > 1e-7:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-6:
            break
    return weights


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    return scores - np.logaddexp.reduce(scores)
