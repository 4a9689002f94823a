"""Scoring tags against the right ones."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Corpus, Tagged, Text, Treebank, Words
from crpgram.corpus.notices import warn
from crpgram.corpus.trees import clean, has_words, tagged_leaves
from crpgram.errors import InputError
from crpgram.inference.posterior import Evaluation, ItemScores

Pairs = Counter[tuple[str, str]]
"""How many tokens have each invented class together with each right tag."""


class Unread(NamedTuple):
    """The corpus's own tags, where a model invents others. Only `evaluate` looks at them."""

    names: Words
    tags: np.ndarray
    """The number of each word's tag, in the order of the text. Raw text has none."""

    @classmethod
    def of(cls, text: Iterable[Tagged]) -> Unread:
        names: dict[str, int] = {}
        tags = [names.setdefault(tag, len(names)) for sentence in text for tag in sentence.tags]
        return cls(tuple(names), np.array(tags, np.int32))

    def paired(self, classes: np.ndarray, names: Sequence[str]) -> Counter[tuple[str, str]]:
        """How many words have each class and tag, given the number of each one's class."""
        pairs = Counter(zip(classes.tolist(), self.tags.tolist(), strict=True))
        return Counter({(names[own], self.names[tag]): n for (own, tag), n in pairs.items()})


def sentences(corpus: Corpus[Any], cut_tags: bool = False) -> list[Tagged]:
    """The sentences of any corpus that the tagger takes. Those of raw text have no tags."""
    if isinstance(corpus, Treebank):
        return [tagged_leaves(tree) for tree in clean(corpus, cut_tags=cut_tags)[0]]
    return [Tagged(words, ()) for words in corpus] if isinstance(corpus, Text) else list(corpus)


def sentences_to_score(test: Corpus[Any], cut_tags: bool = False) -> list[Tagged]:
    """One for each item. That of a tree of traces alone has no words."""
    text = sentences(test, cut_tags)
    if not text:
        raise InputError("there are no words to evaluate on", test.source)
    if not isinstance(test, Treebank):
        return text
    rest = iter(text)
    return [next(rest) if has_words(tree) else Tagged((), ()) for tree in test]


def evaluate_tags(
    text: Sequence[Tagged],
    found: Sequence[Words],
    logs: np.ndarray,
    unseen: np.ndarray,
    in_training: Pairs | None,
) -> Evaluation:
    """The log-likelihood is of the words alone. Raw text has no accuracy, so it gets NaN.

    `unseen` marks the tokens whose words were not in training. `in_training` is None unless the
    model invented its tags.
    """
    if not any(sentence.tags for sentence in text):
        return Evaluation("accuracy", ItemScores(logs, logs * math.nan, np.ones(len(text))))
    truth, guesses = [tag for s in text for tag in s.tags], [tag for tags in found for tag in tags]
    hits, mapped_by = np.array(truth) == np.array(guesses), ""
    if in_training is not None:
        hits, mapped_by = _many_to_one(text, found, in_training)
    items = np.repeat(np.arange(len(text)), [len(sentence.words) for sentence in text])
    columns: list[Any] = [items, truth, guesses, hits, unseen]
    tokens = np.rec.fromarrays(columns, formats=None, names="item,tag,guess,hit,is_new")
    return Evaluation.by(partial(_scores, tokens, logs, mapped_by), len(text))


def _scores(tokens: np.ndarray, logs: np.ndarray, mapped_by: str, rows: np.ndarray) -> Evaluation:
    """Of the sentences in `rows`. What a class stands for was settled on the whole test."""
    own = tokens[np.isin(tokens["item"], rows)]
    hits, is_new = own["hit"], own["is_new"]
    others: dict[str, Any] = {"tokens": len(own), "unknown_tokens": int(is_new.sum())}
    if mapped_by:
        others |= {"many_to_one": float(hits.mean()), "mapped_by": mapped_by}
        others |= v_measures(_Table(Counter(own[["guess", "tag"]].tolist())).counts[:-1])
    if is_new.any():
        others["unknown_accuracy"] = float(hits[is_new].mean())
    right, lengths = (np.bincount(own["item"], each, len(logs))[rows] for each in (hits, None))
    return Evaluation("accuracy", ItemScores(logs[rows], right, lengths), **others)


class _Table:
    def __init__(self, pairs: Pairs) -> None:
        self._rows, self.columns = (
            {name: n for n, name in enumerate(sorted(set(side)))}
            for side in zip(*pairs, strict=True)
        )
        self.counts = np.zeros((len(self._rows) + 1, len(self.columns)), np.int64)
        """By class and tag. The last row is empty, for any other class."""
        self.add(pairs, 1)

    def add(self, pairs: Pairs, times: int) -> None:
        for (name, tag), count in pairs.items():
            self.counts[self._rows[name], self.columns[tag]] += times * count

    def hits(self, classes: Words, tags: Words) -> np.ndarray:
        """Whether each tag is its class's commonest. A tie goes to the commoner tag overall."""
        totals = self.counts.sum(axis=0)
        rows = self.counts[[self._rows.get(name, -1) for name in classes]]
        best = (rows + totals / (totals.sum() + 1)).argmax(axis=1)
        return best == [self.columns.get(tag, -1) for tag in tags]


def _many_to_one(
    text: Sequence[Tagged], found: Sequence[Words], in_training: Pairs
) -> tuple[np.ndarray, str]:
    """Which tokens are right if a class stands for its commonest tag, and where that was counted.

    Counting a sentence's own tags would reward chance. So they are counted in training, or, if
    that lacked this set of tags, in the test's other sentences. A repeat is not another sentence.
    """
    truth, known = tuple(tag for s in text for tag in s.tags), {tag for _, tag in in_training}
    if 2 * sum(tag in known for tag in truth) > len(truth):
        guesses = tuple(name for classes in found for name in classes)
        return _Table(in_training).hits(guesses, truth), "training"
    by_words: dict[Words, Pairs] = defaultdict(Counter)
    for (words, tags), classes in zip(text, found, strict=True):
        by_words[words].update(zip(classes, tags, strict=True))
    if sum(map(bool, by_words)) < 2:
        warn("training had none of these tags, so many-to-one needs two different test sentences")
        return np.full(len(truth), math.nan), "nothing"
    pooled: Pairs = Counter()
    for own in by_words.values():
        pooled.update(own)
    table, hits = _Table(pooled), []
    for (words, tags), classes in zip(text, found, strict=True):
        table.add(by_words[words], -1)
        hits.append(table.hits(classes, tags))
        table.add(by_words[words], 1)
    return np.concatenate(hits), "other test sentences"


def v_measures(table: np.ndarray) -> dict[str, float]:
    """V-measure, which is I(X; Y) over the mean of H(X) and H(Y), from a table of counts.

    On few tokens chance alone makes I large, so the adjusted measure takes that much from both.
    """
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    mean = (_entropy(rows) + _entropy(columns)) / 2
    shared, chance = max(2 * mean - _entropy(table), 0.0), _shuffled_information(rows, columns)
    return {
        "v_measure": shared / mean if mean else 1.0,
        "adjusted_v_measure": (shared - chance) / (mean - chance) if mean > chance + 1e-9 else 0.0,
    }


def _shuffled_information(rows: np.ndarray, columns: np.ndarray) -> float:
    """The mean of I(X; Y) over all shuffles of the tags, under which a cell is hypergeometric."""
    total, found = int(rows.sum()), 0.0
    log_factorials = np.r_[0.0, np.log(np.arange(1, total + 1)).cumsum()]

    def log_choose(n: int, k: Any) -> Any:
        return log_factorials[n] - log_factorials[k] - log_factorials[n - k]

    for a in rows.tolist():
        for b in columns.tolist():
            n = np.arange(max(1, a + b - total), min(a, b) + 1)
            probs = np.exp(log_choose(a, n) + log_choose(total - a, b - n) - log_choose(total, b))
            found += float((probs * n * np.log(n * total / (a * b))).sum()) / total
    return found


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())
