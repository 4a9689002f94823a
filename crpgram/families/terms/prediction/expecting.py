"""How often each part of a term is to be expected, given a sentence's words.

The tree can leave a telling word in a marker, or add a silent node that no word asks for, at little
cost. A ridge regression from a sentence's words to the counts of its term's parts notices both. It
steers the search, and each listed term's distance from it is a clue.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.layer import Example
from crpgram.families.terms.notation.lists import Rest
from crpgram.families.terms.notation.term import Term
from crpgram.inference.settings import require

Part = tuple[str, ...]
"""A head, or a parent with a head."""
Features = dict[tuple[str, ...], float]
FREE = 3.0
"""The value of the constant feature, so large that the ridge hardly holds it back."""


@dataclass(frozen=True)
class Expecting:
    """The `[expecting]` settings."""

    ridge: float
    pairs: float
    letters: float
    stretch: int
    most: int
    steering: float

    def __post_init__(self) -> None:
        require(0 < self.ridge < np.inf, "ridge", "positive and finite", self.ridge)
        for name in ("pairs", "letters", "steering"):
            require(0 <= getattr(self, name) <= 20, name, "from 0 to 20", getattr(self, name))
        require(self.stretch >= 1, "stretch", "at least 1", self.stretch)
        require(1 <= self.most <= 10_000, "most", "from 1 to 10,000", self.most)


class Expected(NamedTuple):
    """For one sentence."""

    numbers: Mapping[Part, int]
    counts: np.ndarray
    squares: tuple[float, float]
    """The sums of the squared counts, for heads and for pairs."""
    steering: float

    def favours(self, heads: Sequence[str]) -> np.ndarray:
        """The factor by which one use of each head lessens the distance. Others are neutral."""
        places = np.array([self.numbers.get((head,), -1) for head in heads])
        counts = np.where(places < 0, 0.5, np.minimum(self.counts[places], 1))
        return np.exp(self.steering * (2 * counts - 1))

    def closeness(self, terms: Sequence[Sequence[Part]]) -> np.ndarray:
        """[term, 2]: the squared distances of its heads and of its pairs, negated."""
        counts, rows = self.counts.tolist(), []
        for parts in terms:
            row = [-square for square in self.squares]
            for part, count in Counter(parts).items():
                expected = counts[self.numbers[part]] if part in self.numbers else 0.0
                row[len(part) - 1] += count * (2 * expected - count)
            rows.append(row)
        return np.array(rows)


class Expectations:
    def __init__(self, examples: Sequence[Example], settings: Expecting) -> None:
        self._settings = settings
        pairs = dict.fromkeys((example.words, example.tree) for example in examples)
        given, self._columns = _matrix((self._features(words) for words, _ in pairs), settings.most)
        wanted, self._numbers = _matrix(
            (Counter(parts_in(tree)) for _, tree in pairs), settings.most
        )
        self._heads = sum(len(part) == 1 for part in self._numbers)
        self._slopes = np.ascontiguousarray(_slopes(given, wanted, settings.ridge))

    def of(self, words: Words) -> Expected:
        features = self._features(words).items()
        known = {self._columns[key]: value for key, value in features if key in self._columns}
        counts = np.fromiter(known.values(), float) @ self._slopes[list(known)]
        counts = np.maximum(counts, 0).round(6)  # machines differ in the last digits
        heads, pairs = counts[: self._heads], counts[self._heads :]
        squares = float(np.sum(heads**2)), float(np.sum(pairs**2))
        return Expected(self._numbers, counts, squares, self._settings.steering)

    def _features(self, words: Words) -> Features:
        """A constant, the words, their pairs, and stretches of their letters."""
        settings, size = self._settings, self._settings.stretch
        found: Features = defaultdict(float, {(): FREE})
        for word in words:
            found[word,] += 1
            for start in range(len(word) + 3 - size):
                found[f" {word} "[start : start + size], "", ""] += settings.letters
        for pair in pairwise(("", *words, "")):
            found[pair] += settings.pairs
        return found


def parts_in(tree: Term) -> list[Part]:
    """The links of a chain count as the head that it began with."""
    parts: list[Part] = []
    for node in tree.walk():
        is_link = isinstance(node.head, Rest)
        head = node.head.whole if isinstance(node.head, Rest) else node.head
        parts += [] if is_link else [(head,)]
        parts += [(head, a.head) for a in node.arguments if not isinstance(a.head, Rest)]
    return parts


def _matrix(rows: Iterable[Mapping[Part, float]], most: int) -> tuple[Any, dict[Part, int]]:
    """With columns for single words or heads first, and then for the commonest that recur."""
    from scipy.sparse import csr_array

    numbers, columns, values, stops = dict[Part, int](), array("q"), array("d"), [0]
    for row in rows:
        columns.extend(numbers.setdefault(key, len(numbers)) for key in row)
        values.extend(row.values())
        stops.append(len(values))
    keys, uses = list(numbers), np.bincount(columns)
    is_joint = np.array([len(key) > 1 for key in keys])
    order = np.lexsort((-uses, is_joint))
    kept = order[(uses[order] > 1) | ~is_joint[order]][:most].tolist()
    whole = csr_array((np.array(values), np.array(columns), stops))
    return whole[:, kept], {keys[column]: number for number, column in enumerate(kept)}


def _slopes(given: Any, wanted: Any, ridge: float) -> np.ndarray:
    """In Fortran's order, so that solving copies neither matrix."""
    from scipy.linalg import cho_factor, cho_solve

    square = (given.T @ given).toarray("F")
    square[np.diag_indices_from(square)] += ridge
    factor = cho_factor(square, overwrite_a=True)
    return cho_solve(factor, (given.T @ wanted).toarray("F"), overwrite_b=True)
