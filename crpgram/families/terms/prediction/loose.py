"""A second, loose reading of a sentence, which takes no notice of the order of its words.

People paraphrase and ramble, so their words often do not follow the term's tree. Here each word
comes from a restaurant of the whole term. Its base is an equal mixture over the term's parts,
which are its heads and its pairs of parent and head, as in IBM Model 1. These restaurants are
counted and not sampled: each dish has one table.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.alignment import Counts, expected_counts, spells
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prediction.expecting import Expectations, Expecting, Part, parts_in
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.inference.settings import require


@dataclass(frozen=True)
class Loose:
    """The `[loose]` settings."""

    remembered: int
    concentration: float
    pair_concentration: float
    discount: float
    background: float
    expecting: Expecting

    def __post_init__(self) -> None:
        require(self.remembered >= 0, "remembered", "0 or more", self.remembered)
        for name in ("concentration", "pair_concentration"):
            value = getattr(self, name)
            require(0 < value < np.inf, name, "positive and finite", value)
        require(0 <= self.discount < 1, "discount", "at least 0 and below 1", self.discount)
        require(0 < self.background < 1, "background", "above 0 and below 1", self.background)


class LooseReader:
    def __init__(self, data: Encoding, settings: Loose, prior: str) -> None:
        self._settings, self._stores_pairs = settings, prior != "smoothed"
        self._discount = settings.discount if prior == "pitman-yor" else 0.0
        parts = [parts_in(tree) for tree in data.terms]
        self._words = Counter(word for words in data.sentences for word in words)
        self._size = self._words.total() + len(self._words) + 1
        self._said = _Table(expected_counts(data.sentences, parts, _spells))
        self.expected = Expectations(data.examples, settings.expecting).of
        self.sentences = {example.words for example in data.examples if example.is_sentence}
        self.pairs = {pair for words in self.sentences for pair in pairwise(("", *words, ""))}
        self.terms: dict[Term, Term] = {}
        """Each training sentence's meaning, with a term for it."""
        self._of_term: dict[Term, _Served] = defaultdict(_Served)
        self._after: dict[Term, dict[str, _Served]] = defaultdict(lambda: defaultdict(_Served))
        meanings = {term: data.notation.meaning(term) for term in {e.term for e in data.examples}}
        uses: Counter[Term] = Counter()
        for example in (example for example in data.examples if example.is_sentence):
            self.terms.setdefault(meaning := meanings[example.term], example.term)
            uses[meaning] += 1
            self._of_term[meaning].update(example.words)
            for before, word in pairwise(("", *example.words)):
                self._after[meaning][before][word] += 1
        self._listed, self._log_uses = list(uses), np.log(list(uses.values()))
        self._lengths = np.array([self._of_term[meaning].total() for meaning in uses])
        postings = defaultdict(list)
        for index, meaning in enumerate(uses):
            for word, count in self._of_term[meaning].items():
                postings[word].append((index, count))
        self._postings = {word: np.array(own).T for word, own in postings.items()}

    def remembered(self, words: Words) -> list[Term]:
        """The training meanings that naive Bayes likes best."""
        alpha = self._settings.concentration
        logs = self._log_uses - len(words) * np.log(self._lengths + alpha)
        for word, frequency in zip(words, self._frequencies(words), strict=True):
            if word in self._postings:
                which, counts = self._postings[word]
                logs[which] += np.log1p(counts / (alpha * frequency))
        best = np.argsort(-logs, kind="stable")[: self._settings.remembered]
        return [self._listed[index] for index in best]

    def read(
        self, words: Words, meanings: Sequence[Term], parts: Sequence[Sequence[Part]]
    ) -> np.ndarray:
        """[term, 3]: log probabilities of the words, each over the one before.

        They are given the term's parts, then the whole term, then the word before as well.
        """
        settings, frequencies = self._settings, self._frequencies(words)
        numbers: dict[Part, int] = {}
        which = [numbers.setdefault(part, len(numbers)) for own in parts for part in own]
        sizes = np.array([len(own) for own in parts])
        starts = np.cumsum(sizes) - sizes
        said = self._said.chances(list(numbers), words, frequencies)
        mixed = np.add.reduceat(said[which], starts) / sizes[:, None]
        mixed = (1 - settings.background) * mixed + settings.background * frequencies
        found = np.zeros((len(parts), 3))
        found[:, 0] = np.log(mixed / frequencies).sum(axis=1)
        for row, meaning in enumerate(meanings):
            if meaning in self._of_term:
                found[row, 1:] = self._gains(meaning, words, mixed[row].tolist())
        return found

    def _gains(self, meaning: Term, words: Words, bases: list[float]) -> tuple[float, float]:
        """In log probability, from a training term's own restaurant and then from its pairs'."""
        settings, of_words, of_pairs = self._settings, 0.0, 0.0
        own, following = self._of_term[meaning], self._after[meaning]
        for before, word, base in zip(("", *words), words, bases, strict=False):
            chance = own.chance(word, base, settings.concentration, self._discount)
            of_words += math.log(chance / base)
            if self._stores_pairs and (after := following.get(before)):
                paired = after.chance(word, chance, settings.pair_concentration, self._discount)
                of_pairs += math.log(paired / chance)
        return of_words, of_pairs

    def _frequencies(self, words: Words) -> np.ndarray:
        return np.array([self._words[word] + 1 for word in words]) / self._size


class _Served(Counter[str]):
    """The words of one restaurant."""

    @cached_property
    def customers(self) -> int:
        return self.total()

    def chance(self, word: str, base: float, alpha: float, discount: float) -> float:
        old = max(self.get(word, 0) - discount, 0)
        return (old + (alpha + discount * len(self)) * base) / (self.customers + alpha)


class _Table:
    """P(target | source), from expected counts and one more customer from a base."""

    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._totals = {source: sum(own.values()) for source, own in counts.items()}

    def chances(
        self, sources: Sequence[object], targets: Sequence[object], bases: np.ndarray
    ) -> np.ndarray:
        rows = [self._counts.get(source, {}) for source in sources]
        counts = np.array([row.get(target, 0.0) for row in rows for target in targets])
        totals = np.array([self._totals.get(source, 0.0) for source in sources])
        return (counts.reshape(-1, len(targets)) + bases) / (totals[:, None] + 1)


def _spells(part: Part, word: str) -> bool:
    return spells(part[-1], word)
