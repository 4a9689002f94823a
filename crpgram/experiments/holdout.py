"""The one place that splits a corpus into training and test items, and scores the splits."""

from __future__ import annotations

import re
import warnings
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes
from crpgram.errors import CrpgramWarning, InputError
from crpgram.fit import Fit, has_settled
from crpgram.inference.evaluating import inputs_of, items_to_score, pooled
from crpgram.inference.model import Model
from crpgram.inference.posterior import Evaluation
from crpgram.inference.settings import require

FOLDS = 5
KIND = 8
"""Warnings that open with this many words in common, figures apart, are of one kind."""


class Split(NamedTuple):
    train: Corpus[Any]
    test: Corpus[Any]


class Outcome(NamedTuple):
    """How one way of training did, over all its splits."""

    scores: Evaluation
    grammar_size: float | None
    """The mean over the splits, if the model reports a size."""
    settled: bool
    """False if a warning is about the chains, and not just about how well the model fits."""


def make_splits(
    model: Model[Any, Any],
    corpus: Corpus[Any],
    test: Corpus[Any] | None,
    folds: int | None,
    seed: int,
) -> list[Split]:
    """The test corpus if there is one, else an episode's queries, else random folds.

    Items with equal inputs share a fold, so that each is scored as a new one. Training then
    takes each item once, or it would teach a model to expect repeats that the test cannot hold.
    """
    if test is not None and folds is not None:
        raise InputError("give a test corpus or a number of folds, not both")
    if isinstance(corpus, Episodes) and test is None:
        if folds is not None or any(episode.queries is None for episode in corpus):
            cause = "several episodes are scored on their queries; they cannot make folds"
            raise InputError(cause, corpus.source)
        test = corpus
    if test is None and folds is None and getattr(corpus, "queries", None):
        test = corpus
    if test is not None:
        return [Split(corpus, items_to_score(model, corpus, test))]
    groups = numbered(inputs_of(model, corpus))
    distinct = int(groups.max(initial=-1)) + 1
    count = max(min(FOLDS, distinct), 2) if folds is None else folds
    require(type(count) is int and count >= 2, "folds", "a whole number, at least 2", count)
    if count > distinct:
        raise InputError(f"{distinct} distinct input(s) cannot make {count} folds", corpus.source)
    fold_of = (np.random.default_rng(seed).permutation(distinct) % count)[groups]
    firsts = np.unique(groups if corpus.kind == "text" else numbered(corpus), return_index=True)[1]
    return [
        Split(*map(corpus.select, (firsts[fold_of[firsts] != n], np.flatnonzero(fold_of == n))))
        for n in range(count)
    ]


def numbered(inputs: Iterable[Hashable]) -> np.ndarray:
    """A number for each input, counting from 0, which equal inputs share."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(given, len(numbers)) for given in inputs], int)


def subsample(corpus: Corpus[Any], size: int, seed: int) -> Corpus[Any]:
    """Random items, in their order. Under one seed, a larger sample holds every smaller one."""
    if size > len(corpus):
        raise InputError(f"there are {len(corpus)} training items, not {size}", corpus.source)
    return corpus.select(sorted(np.random.default_rng(seed).permutation(len(corpus))[:size]))


def score(trials: Iterable[tuple[Fit, Corpus[Any]]]) -> Outcome:
    """Evaluate each fit on its test corpus, and pool the items."""
    parts: list[Evaluation] = []
    sizes: list[Any] = []
    settled = True
    for fit, test in trials:
        with warnings.catch_warnings(action="ignore", category=CrpgramWarning):  # they are kept
            parts.append(fit.evaluate(test))
        sizes.append(fit.posterior.grammar().get("size"))
        settled &= has_settled(fit)
    scores = parts[0]
    if len(parts) > 1:
        scores = pooled(parts)
        scores["warnings"] = gather_warnings("fold", enumerate((p.warnings for p in parts), 1))
    return Outcome(scores, None if None in sizes else float(np.mean(sizes)), settled)


def gather_warnings(unit: str, runs: Iterable[tuple[int, list[str]]]) -> list[str]:
    """Each kind of warning once, from the first fold or seed that has it, with how many do."""
    kinds: dict[str, dict[int, str]] = {}
    for number, texts in runs:
        for text in texts:
            opening = re.sub(r"'.*'|[\d.,]+", "", text).split()[:KIND]
            kinds.setdefault(" ".join(opening), {}).setdefault(number, text)
    gathered = []
    for texts_by_run in kinds.values():
        (number, text), *others = texts_by_run.items()
        likewise = f" (likewise in {len(others)} more {unit}{'s' * (len(others) > 1)})"
        gathered.append(f"{unit} {number}: {text}{likewise * bool(others)}")
    return gathered
