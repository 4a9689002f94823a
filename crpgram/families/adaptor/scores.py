"""Token, boundary and lexicon scores, as the wordseg package defines them.

A segmentation is compared by the places of its cuts, counted in characters.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from crpgram.corpus.kinds import Text, Words
from crpgram.inference.posterior import Evaluation, ItemScores

LEVELS = ("token", "boundary", "boundary_all", "lexicon")


def gold_marks(corpus: Text, items: Sequence[Words]) -> Iterator[bool]:
    """For each unit of each item, whether a gold boundary inside the item comes before it."""
    for gold, units in zip(corpus, items, strict=True):
        cuts = set(_edges(gold)[1:])
        yield from (place in cuts for place in _edges(units)[:-1])


def f_score(right: float, found: float, gold: float) -> float:
    return 2 * right / (found + gold) if found + gold else math.nan


def score(corpus: Text, found: Sequence[Words] | None, logs: np.ndarray) -> Evaluation:
    """Counts are pooled over the items. With nothing `found`, there is no gold, and no score."""
    if found is None:
        return Evaluation.by(partial(_unscored, logs), len(logs))
    golds = list(map(_closest, found, corpus.analyses or [(item,) for item in corpus]))
    return Evaluation.by(partial(_scored, list(zip(found, golds, strict=True)), logs), len(logs))


def _unscored(logs: np.ndarray, rows: np.ndarray) -> Evaluation:
    by_item = ItemScores(logs[rows], rows * math.nan, np.ones(len(rows)))
    return Evaluation("token_f", by_item, **{f"{level}_f": math.nan for level in LEVELS[1:]})


def _scored(cut: list[tuple[Words, Words]], logs: np.ndarray, rows: np.ndarray) -> Evaluation:
    found, golds = zip(*(cut[row] for row in rows), strict=True)
    tokens = np.array(list(map(_tokens, found, golds)))
    inner = np.array(list(map(_boundaries, found, golds))).sum(axis=0)
    lexicons = set(itertools.chain(*found)), set(itertools.chain(*golds))
    counts = tokens.sum(axis=0), inner, inner + 2 * len(found), _overlap(*lexicons)
    scores = {}
    for level, (right, given, gold) in zip(LEVELS, np.array(counts).tolist(), strict=True):
        scores[f"{level}_f"] = f_score(right, given, gold)
        scores[f"{level}_precision"] = right / given if given else math.nan
        scores[f"{level}_recall"] = right / gold if gold else math.nan
    by_item = ItemScores(logs[rows], 2 * tokens[:, 0], tokens[:, 1] + tokens[:, 2])
    return Evaluation("token_f", by_item, **scores)


def _closest(found: Words, analyses: Sequence[Words]) -> Words:
    """The gold analysis with the best boundary F, among those that spell the word if any do."""

    def merit(gold: Words) -> tuple[bool, float, int]:
        right, given, wanted = _boundaries(found, gold)
        f = f_score(right, given, wanted) if given + wanted else 1.0
        return "".join(gold) == "".join(found), f, -wanted

    return max(analyses, key=merit) if analyses[1:] else analyses[0]


def _edges(parts: Words) -> list[int]:
    return [0, *itertools.accumulate(map(len, parts))]


def _boundaries(found: Words, gold: Words) -> tuple[int, int, int]:
    return _overlap(set(_edges(found)[1:-1]), set(_edges(gold)[1:-1]))


def _tokens(found: Words, gold: Words) -> tuple[int, int, int]:
    return _overlap(set(itertools.pairwise(_edges(found))), set(itertools.pairwise(_edges(gold))))


def _overlap(found: set, gold: set) -> tuple[int, int, int]:
    return len(found & gold), len(found), len(gold)
