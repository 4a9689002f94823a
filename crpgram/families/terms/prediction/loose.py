"""A second, loose reading of a sentence, which takes no notice of the order of its words.

People paraphrase and ramble, so their words often do not follow the term's tree. Here each word
comes from a restaurant of the whole term. Its base is an equal mixture over the term's parts,
which are its heads and its pairs of parent and head, as in IBM Model 1. These restaurants are
counted and not sampled: each dish has one table.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.alignment import Counts, expected_counts, spells
from crpgram.families.terms.notation.lists import Rest
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.inference.settings import require

Part = tuple[str, ...]
"""A head, or a parent with a head."""


@dataclass(frozen=True)
class Loose:
    """The `[loose]` settings."""

    remembered: int
    concentration: float
    pair_concentration: float
    discount: float
    background: float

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
        self._parts = Counter(part for own in parts for part in own)
        self._sizes = self._words.total() + len(self._words) + 1, self._parts.total() + 1
        self._said = _Table(expected_counts(data.sentences, parts, _spells))
        self._meant = _Table(expected_counts(parts, data.sentences, lambda w, p: _spells(p, w)))
        self.sentences = {example.words for example in data.examples if example.is_sentence}
        self.terms: dict[Term, Term] = {}
        """Each training sentence's meaning, with a term for it."""
        self._of_term: dict[Term, Counter[str]] = defaultdict(Counter)
        self._after: dict[tuple[Term, str], Counter[str]] = defaultdict(Counter)
        meanings = {term: data.notation.meaning(term) for term in {e.term for e in data.examples}}
        uses: Counter[Term] = Counter()
        for example in (example for example in data.examples if example.is_sentence):
            self.terms.setdefault(meaning := meanings[example.term], example.term)
            uses[meaning] += 1
            self._of_term[meaning].update(example.words)
            for before, word in pairwise(("", *example.words)):
                self._after[meaning, before][word] += 1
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

    def read(self, words: Words, meanings: Sequence[Term], trees: Sequence[Term]) -> np.ndarray:
        """[term, 4]: log probabilities, each over what would be expected without it.

        They are of the words given the term's parts, then given the whole term, then given the word
        before as well; and of the parts given the words.
        """
        settings, frequencies = self._settings, self._frequencies(words)
        parts = [parts_in(tree) for tree in trees]
        numbers = {part: n for n, part in enumerate(dict.fromkeys(p for own in parts for p in own))}
        usual = np.array([self._parts[part] + 0.5 for part in numbers]) / self._sizes[1]
        said = self._said.chances(list(numbers), words, frequencies)
        meant = self._meant.chances(words, list(numbers), usual).mean(axis=0)
        support = np.log(settings.background + (1 - settings.background) * meant / usual)
        rows = []
        for meaning, own in zip(meanings, parts, strict=True):
            which = [numbers[part] for part in own]
            mixed = (1 - settings.background) * said[which].mean(axis=0)
            chances = mixed = (mixed + settings.background * frequencies).tolist()
            if counts := self._of_term.get(meaning):
                chances = [
                    self._chance(counts, word, base, settings.concentration)
                    for word, base in zip(words, chances, strict=True)
                ]
            paired = list(chances)
            for n, (before, word) in enumerate(pairwise(("", *words))):
                if self._stores_pairs and counts and (after := self._after.get((meaning, before))):
                    paired[n] = self._chance(after, word, paired[n], settings.pair_concentration)
            logs = np.log([frequencies, mixed, chances, paired]).sum(axis=1)
            rows.append((*np.diff(logs), support[which].sum()))
        return np.array(rows).reshape(-1, 4)

    def _chance(self, counts: Counter[str], word: str, base: float, alpha: float) -> float:
        old = max(counts[word] - self._discount, 0)
        return (old + (alpha + self._discount * len(counts)) * base) / (counts.total() + alpha)

    def _frequencies(self, words: Words) -> np.ndarray:
        return np.array([self._words[word] + 1 for word in words]) / self._sizes[0]


class _Table:
    """P(target | source), from expected counts and one more customer from a base."""

    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._totals = {source: sum(own.values()) for source, own in counts.items()}

    def chances(
        self, sources: Sequence[object], targets: Sequence[object], bases: np.ndarray
    ) -> np.ndarray:
        rows = [self._counts.get(source, {}) for source in sources]
        counts = np.array([[row.get(target, 0.0) for target in targets] for row in rows])
        totals = np.array([self._totals.get(source, 0.0) for source in sources])
        return (counts.reshape(len(rows), len(targets)) + bases) / (totals[:, None] + 1)


def parts_in(tree: Term) -> list[Part]:
    """The links of a chain count as the head that it began with."""
    parts: list[Part] = []
    for node in tree.walk():
        is_link = isinstance(node.head, Rest)
        head = node.head.whole if isinstance(node.head, Rest) else node.head
        parts += [] if is_link else [(head,)]
        parts += [(head, a.head) for a in node.arguments if not isinstance(a.head, Rest)]
    return parts


def _spells(part: Part, word: str) -> bool:
    return spells(part[-1], word)
