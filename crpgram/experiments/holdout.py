"""The one place that splits a corpus into training and test items, and scores the splits."""

from __future__ import annotations

import hashlib
import re
import warnings
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes
from crpgram.errors import CrpgramWarning, InputError
from crpgram.experiments.effort import is_python
from crpgram.fit import Fit, has_settled, parts_of
from crpgram.inference.evaluating import inputs_of, items_to_score, pooled
from crpgram.inference.model import Model
from crpgram.inference.posterior import Evaluation, ItemScores
from crpgram.inference.settings import require
from crpgram.runs.storage import encode

FOLDS = 5
KIND = 8
"""Warnings that open with this many words in common, figures apart, are of one kind."""


class Split(NamedTuple):
    train: Corpus[Any]
    test: Corpus[Any]
    rows: Sequence[int] = ()
    """Where a fold's test items stand in the corpus."""


class Outcome(NamedTuple):
    """How one way of training did, over all its splits."""

    scores: Evaluation
    grammar_size: float | None
    """The mean over the splits, if the model reports a size."""
    settled: bool
    """False if a warning is about the chains, and not just about how well the model fits."""
    trace: dict[str, Any]
    """Some sweeps of the first split: their numbers, temperatures and log joints by chain."""

    def dump(self) -> list[Any]:
        own = self.scores
        return [own.score, own.by_item, own, numbered(own.inputs), own.is_seen, *self[1:]]

    @classmethod
    def restore(cls, saved: list[Any]) -> Outcome:
        score, by_item, keys, inputs, is_seen, *rest = saved
        scores = Evaluation(score, ItemScores(*map(np.array, by_item)), **keys)
        scores.inputs, scores.is_seen = inputs, np.array(is_seen)
        return cls(scores, *rest)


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
    tests = (np.flatnonzero(fold_of == fold) for fold in range(count))
    return [
        Split(corpus.select(firsts[fold_of[firsts] != fold]), corpus.select(rows), rows.tolist())
        for fold, rows in enumerate(tests)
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


def score(fit: Fit, test: Corpus[Any], points: int) -> Outcome:
    """Evaluate a fit, and keep about so many `points` of its trace, the last among them."""
    with warnings.catch_warnings(action="ignore", category=CrpgramWarning):  # they are kept
        scores = fit.evaluate(test)
    traces = fit.traces()
    kept = np.arange(count := len(traces.temperature))[:: -(count // points + 1)][::-1]
    trace: dict[str, Any] = {"sweep": kept + 1, "temperature": traces.temperature[kept]}
    trace["log_joint"] = traces["log_joint"][:, kept]
    if is_python(fit):  # to notice one that ignores its prior
        trace["states"] = hashlib.sha256(encode(parts_of(fit)[2].dump())).hexdigest()
    return Outcome(scores, fit.posterior.grammar().get("size"), has_settled(fit), trace)


def pool(parts: Sequence[Outcome], splits: Sequence[Split]) -> Outcome:
    """The folds' items as one test, in the corpus's order, so that any seed's folds pair up."""
    if len(parts) == 1:
        return parts[0]
    each, sizes, settled, traces = zip(*parts, strict=True)
    scores = pooled(each, np.argsort([row for split in splits for row in split.rows]))
    scores["warnings"] = gather_warnings("fold", enumerate((own.warnings for own in each), 1))
    return Outcome(
        scores, None if None in sizes else float(np.mean(sizes)), all(settled), traces[0]
    )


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
