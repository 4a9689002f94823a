"""The probability of any word under any tag, whether or not the treebank pairs them.

Each word's counts are smoothed towards the tags of words like it, and words that were never seen
share as much mass as the words seen once. Likeness is by signature: the word's shape and ending.
Nothing here knows a language.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from crpgram.families.tsg.settings import LexiconSettings
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.counting import check_probabilities
from crpgram.kit.scoring.spelling import Spelling

Signature = tuple[Any, ...]
Counts = Mapping[str, Mapping[int, int]]


class Lexicon:
    """P(word | tag), from the count of each tag for each word. Tags are numbered from 0."""

    _rare: dict[Signature, Counter[int]]

    def __init__(
        self, counts: Counts, tags: int, settings: LexiconSettings, saved: Any = None
    ) -> None:
        """`saved` is what `dump` gave for the same counts."""
        self.counts, self.spelling = counts, Spelling(counts, _shape)
        self._tags, self._settings = tags, settings
        self._guesses: dict[Signature, np.ndarray] = {}
        if saved is None:
            self._learn(counts)
        else:
            self._rare, self._kin, self._unseen, self._totals = saved
            self._check()

    def dump(self) -> Any:
        return self._rare, self._kin, self._unseen, self._totals

    def _check(self) -> None:
        """Raise `ValueError` unless what was saved fits these tags."""
        rare = self._rare
        within([tag for row in rare.values() for tag in row], 0, self._tags, "tags")
        holds([() in rare, *(s[:-1] in rare and self._unseen[s] > 0 for s in rare)], "signatures")
        check_probabilities(self._kin, (self._tags, self._tags), "kinships")
        holds(self._totals.shape == (self._tags,) and np.all(self._totals > 0), "counts")

    def _learn(self, counts: Counts) -> None:
        self._rare = defaultdict(Counter)
        totals = {word: sum(row.values()) for word, row in counts.items()}
        rare = max(self._settings.rare, min(totals.values()))
        for word, row in counts.items():
            if totals[word] <= rare:
                for signature in self._signatures(word):
                    self._rare[signature].update({t: n / totals[word] for t, n in row.items()})
        # A signature of one word would only repeat that word's tags.
        self._rare = {s: row for s, row in self._rare.items() if len(s) < 2 or row.total() > 1.5}
        self._kin = self._tag_kinship()
        self._unseen = dict.fromkeys(self._rare, 0.01) | {(): 1.0}
        """By signature, the count that words never seen share."""
        for word in counts:
            self._unseen[self._signature(word)] += totals[word] == 1
        self._totals = sum(map(self._smoothed_counts, counts)) + sum(
            count * self._guess(signature) for signature, count in self._unseen.items()
        )

    def log_probs(self, word: str) -> np.ndarray:
        """The log probability of the word under each tag."""
        if word in self.counts:
            return np.log(self._smoothed_counts(word) / self._totals)
        signature = self._signature(word)
        of_signature = self._unseen[signature] * self._guess(signature) / self._totals
        shape, ending = signature[0] if signature else None, signature[2:]
        return np.log(of_signature) + self.spelling.log_prob(word, shape, ending)

    def _smoothed_counts(self, word: str) -> np.ndarray:
        tags, counts = list(self.counts[word]), list(self.counts[word].values())
        total = sum(counts)
        by_kinship = np.dot(counts, self._kin[tags]) / total
        added, kinship = self._settings.word_smoothing, self._settings.kinship
        row = added * (kinship * by_kinship + (1 - kinship) * self._guess(self._signature(word)))
        row[tags] += counts
        return row * (total / (total + added))

    def _tag_kinship(self) -> np.ndarray:
        """For each tag, the other tags that its words also take."""
        shared = np.full((self._tags, self._tags), 1e-3) + np.eye(self._tags)
        for row in self.counts.values():
            shared[np.ix_(list(row), list(row))] += 1 / len(row)
        shared[np.diag_indices(self._tags)] *= self._settings.same_tag
        return shared / shared.sum(axis=1, keepdims=True)

    def _guess(self, signature: Signature) -> np.ndarray:
        """P(tag | signature), backed off to ever shorter signatures."""
        if signature not in self._guesses:
            shorter = self._guess(signature[:-1]) if signature else np.ones(self._tags) / self._tags
            row = self._settings.signature_smoothing * shorter
            row[list(self._rare[signature])] += list(self._rare[signature].values())
            self._guesses[signature] = row / row.sum()
        return self._guesses[signature]

    def _signature(self, word: str) -> Signature:
        """The longest signature of the word that rare words have shown."""
        return next(s for s in reversed(self._signatures(word)) if s in self._rare)

    def _signatures(self, word: str) -> list[Signature]:
        lower = self.counts.get(word.lower()) if word.lower() != word else None
        tag_in_lower_case = max(lower, key=lower.__getitem__) if lower else None
        ending = word.lower()[::-1][: self._settings.ending] if word[-1:].isalpha() else ""
        features = (_shape(word), tag_in_lower_case, *ending)
        return [features[:length] for length in range(len(features) + 1)]


def _shape(word: str) -> tuple[bool, ...]:
    has_letter, has_digit = any(map(str.isalpha, word)), any(map(str.isdigit, word))
    return word[:1].isupper(), has_letter, has_digit, has_letter and "-" in word
