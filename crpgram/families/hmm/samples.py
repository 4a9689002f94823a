"""What is kept of a state, and the parameters that a set of such samples implies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crpgram.families.hmm.lexicon import Lexicon
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.formulas import predictives
from crpgram.kit.crp.seating import Seating, served


class Sample(NamedTuple):
    restaurants: Records
    new: np.ndarray
    """For each restaurant, the chance of a new table."""
    restaurant: np.ndarray
    """The restaurant of each serving. The other fields are of servings too."""
    dish: np.ndarray
    customers: np.ndarray
    cached: np.ndarray
    """The chance of joining one of the serving's tables."""


def take_sample(seating: Seating) -> Sample:
    restaurants, dishes, customers, tables = served(seating)
    cached, new = predictives(
        seating.restaurants, restaurants, customers.astype(int), tables.astype(int)
    )
    restaurants, dishes = restaurants.astype(np.int32), dishes.astype(np.int32)
    return Sample(seating.restaurants.copy(), new, restaurants, dishes, customers.copy(), cached)


def sample_from_format_1(saved: Plain) -> Plain:
    return {"restaurant" if name == "room" else name: array for name, array in saved.items()}


def align(samples: Sequence[Sample], lexicon: Lexicon) -> list[Sample]:
    """Renumber unnamed tags, so that a number means as nearly as can be the same in each sample.

    The last sample's tags go from the commonest down. Each other sample's are matched to them
    one to one, so as to share the most tokens.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    count = len(lexicon.tags)

    def word_counts(sample: Sample) -> csr_array:
        emitted = sample.restaurant > count
        places = (sample.restaurant[emitted] - count - 1, sample.dish[emitted])
        return csr_array((sample.customers[emitted], places), (count, len(lexicon.words)))

    last = word_counts(samples[-1])
    order = np.lexsort((last.argmax(axis=1).ravel(), -last.sum(axis=1)))
    shares = csr_array(last[order] / np.maximum(last.sum(axis=0), 1))
    numbers = (
        linear_sum_assignment((word_counts(sample) @ shares.T).toarray(), maximize=True)[1]
        for sample in samples
    )
    return list(map(_renumber, samples, numbers))


def _renumber(sample: Sample, numbers: np.ndarray) -> Sample:
    count = len(numbers)
    restaurants = np.r_[numbers, count, numbers + count + 1]
    old, dish, moves = np.argsort(restaurants), sample.dish.copy(), sample.restaurant <= count
    dish[moves] = restaurants[dish[moves]]
    return sample._replace(
        restaurants=sample.restaurants[old],
        new=sample.new[old],
        restaurant=restaurants[sample.restaurant],
        dish=dish,
    )


class Counts(NamedTuple):
    """Each word and tag that some sample pairs, in order of word, with their mean tokens."""

    word: np.ndarray
    tag: np.ndarray
    tokens: np.ndarray


class Parameters:
    """The probability of each next tag and each word, as every sample predicts them.

    Nothing is held by word and tag, or by sample and two tags: a large tag set would not fit.
    """

    def __init__(self, samples: Sequence[Sample], lexicon: Lexicon) -> None:
        count, self._lexicon, self._samples = len(lexicon.tags), lexicon, samples
        self.new_word = np.array([sample.new[count + 1 :] for sample in samples])
        """By sample and tag, the chance of ordering a word from the base."""
        emitted = [sample.restaurant > count for sample in samples]
        sizes = [np.count_nonzero(own) for own in emitted]

        def column(name: str) -> np.ndarray:
            parts = zip(samples, emitted, strict=True)
            return np.concatenate([getattr(sample, name)[own] for sample, own in parts])

        order = np.argsort(column("dish") * np.int64(count) + column("restaurant"), kind="stable")
        word, self._tag = column("dish")[order], column("restaurant")[order] - count - 1
        self._starts = np.searchsorted(word, np.arange(len(lexicon.words) + 1, dtype=word.dtype))
        self._owner = np.repeat(np.arange(len(samples), dtype=np.int32), sizes)[order]
        self._cached = column("cached")[order]
        firsts = np.flatnonzero(np.r_[True, np.diff(word) | np.diff(self._tag)])
        tokens = np.add.reduceat(column("customers")[order], firsts) / len(samples)
        self.counts = Counts(word[firsts], self._tag[firsts], tokens)

    def transitions(self, sample: int) -> tuple[np.ndarray, np.ndarray]:
        """P(next tag | tag) by tag and next tag, and its log."""
        own, size = self._samples[sample], len(self._lexicon.tags) + 1
        moves = own.restaurant < size
        places = own.restaurant[moves], own.dish[moves]
        from_base = (own.new * self._lexicon.text.bases)[:size, None]
        probs, logs = (np.repeat(column, size, axis=1) for column in (from_base, np.log(from_base)))
        probs[places] += own.cached[moves]
        logs[places] = np.log(probs[places])
        return probs, logs

    def emissions(self, word: int) -> np.ndarray:
        """P(word | tag), by sample and tag."""
        lexicon, own = self._lexicon, slice(self._starts[word], self._starts[word + 1])
        base = lexicon.allowed(word) * lexicon.text.bases[len(lexicon.tags) + 1 :]
        found = self.new_word * base
        found[self._owner[own], self._tag[own]] += self._cached[own]
        return found
