"""The hidden Markov model that one sample predicts with, and the matching of samples' classes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from crpgram.families.word_classes.data import WORD_START, Data, count_spellings, features_of
from crpgram.families.word_classes.settings import ClassSettings
from crpgram.families.word_classes.state import ANY_WORD
from crpgram.families.word_classes.transitions import first_restaurant
from crpgram.inference.model import Plain
from crpgram.kit.crp.formulas import predictives
from crpgram.kit.scoring.spelling import END, Spelling, shape

MATCHING_ROUNDS = 3
UNSEEN = -1
"""In place of a feature that no known word has."""


class Predictive:
    def __init__(self, settings: ClassSettings, data: Data, sample: Plain) -> None:
        self._settings, self._text = settings, data.text
        self.classes = sample["classes"].astype(np.int64)
        self.transitions = _transitions(sample, settings.order, settings.tags + 1)
        """By the two classes before and the next. For bigrams the first axis has one entry."""
        known, self._new_word = _emissions(sample, data.text.words["tokens"], settings)
        self.log_known = np.log(known)
        """For each known word, log P(word | its class)."""
        self._spelt = count_spellings(data.text, self.classes, settings.tags)

    def unknown(self, features: np.ndarray) -> np.ndarray:
        """By word and class, P(a new word with these features | class).

        The base's chance of the first unseen feature is left out, since no class changes it.
        """
        probs = np.tile(self._new_word, (len(features), 1))
        for index, own in enumerate(features.T):
            alpha = self._settings.spelling_concentration(is_shape=index == 0)
            parent = features[:, index - 1] if index > 1 else np.full_like(own, ANY_WORD)
            rows = np.flatnonzero((own != ANY_WORD) & (parent != UNSEEN))
            is_seen = (own[rows] != UNSEEN)[:, None]
            base = np.where(is_seen, self._text.features["base"][own[rows], None], 1.0)
            if alpha == math.inf:
                probs[rows] *= base
            else:
                alike = self._spelt[own[rows]] * is_seen + alpha * base
                probs[rows] *= alike / (self._spelt[parent[rows]] + alpha)
        return probs


class UnknownWords:
    """A new word's features, and the log of the part of its chance that no class changes."""

    def __init__(self, data: Data, letters: int) -> None:
        self._data, self._letters = data, letters
        self._types = np.bincount(data.text.spellings.ravel())
        self._types[ANY_WORD] = len(data.types)
        self._spelling = Spelling(data.types, shape)

    def spell(self, word: str) -> tuple[list[int], float]:
        found = [
            self._data.features.get(own, UNSEEN) for own, _ in features_of(word, self._letters)
        ]
        of_shape, *endings = found
        known = [ANY_WORD, *(ending for ending in endings if ending != UNSEEN)]
        drawn = (WORD_START + word.lower())[::-1][: len(known) - 1]
        ending = [END if letter == WORD_START else letter for letter in drawn]
        log_rest = self._spelling.log_prob(word, shape(word), ending)
        for parent, is_new in ((ANY_WORD, of_shape == UNSEEN), (known[-1], UNSEEN in endings)):
            log_rest -= math.log(self._types[parent] + 1) if is_new else 0.0
        return found + [ANY_WORD] * (self._letters + 1 - len(found)), log_rest


def match_classes(
    samples: Sequence[np.ndarray], tokens: np.ndarray, count: int
) -> list[np.ndarray]:
    """For each sample's classes, their numbers in a naming that all share, largest class first.

    Each sample is matched one to one with the last, and then with the votes of them all. A word
    weighs the square root of its count, so that neither the rare nor the common words decide.
    """
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    words = np.arange(len(tokens))
    members = [csr_array((np.sqrt(tokens), (own, words)), (count, len(words))) for own in samples]
    votes = np.zeros((len(words), count), np.float32)
    votes[words, samples[-1]] = 1
    for _ in range(MATCHING_ROUNDS):
        names = [linear_sum_assignment(own @ votes, maximize=True)[1] for own in members]
        votes[:] = 0
        for own, name in zip(samples, names, strict=True):
            votes[words, name[own]] += 1
    ranks = np.argsort(np.argsort(-np.bincount(votes.argmax(axis=1), tokens, count), kind="stable"))
    return [ranks[name] for name in names]


def _transitions(sample: Plain, order: int, size: int) -> np.ndarray:
    where, dishes, customers, tables = (column.astype(np.int64) for column in sample["served"])
    cached, new = predictives(sample["transitions"], where, customers, tables)
    joining = np.zeros((len(new), size))
    joining[where, dishes] = cached
    probs = np.full(size, 1 / size)
    for level in range(1, order + 1):
        own = slice(first_restaurant(level, size), first_restaurant(level + 1, size))
        contexts = (size,) * (level - 1)
        probs = joining[own].reshape(*contexts, size) + new[own].reshape(*contexts, 1) * probs
    return probs.reshape(-1, size, size)


def _emissions(
    sample: Plain, tokens: np.ndarray, settings: ClassSettings
) -> tuple[np.ndarray, np.ndarray]:
    """P(word | its class) for each known word, and P(a new word | class) for each class."""
    rows, classes = sample["emissions"], sample["classes"].astype(np.int64)
    if settings.caches_words:
        return predictives(rows, classes, tokens.astype(np.int64), np.ones_like(classes))
    types, totals, added = rows["tables"], rows["customers"], sample["added"]
    if added == math.inf:
        return 0.5 / types[classes], np.where(types, 0.5, 1.0)
    # Good and Turing's estimate: new words are as common as those seen once.
    new = np.where(types, (np.bincount(classes, tokens == 1, len(rows)) + 0.5) / (totals + 1), 1.0)
    return (1 - new[classes]) * (tokens + added) / (totals + added * types)[classes], new
