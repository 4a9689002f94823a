"""A corpus as numbered word types, and the features of their spelling."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crpgram.corpus.kinds import Tagged, Words
from crpgram.families.word_classes.state import ANY_WORD, FEATURE, WORD, Text
from crpgram.kit.scoring.spelling import shape
from crpgram.kit.scoring.tags import Unread

Feature = tuple[int, str]
"""A kind and a value. Kind 0 is the shape, and kind n is the last n letters."""
WORD_START = " "
"""Stands before the first letter, so that a short word is not taken for an ending."""


@dataclass(frozen=True)
class Data:
    types: Words
    """Commonest first."""
    numbers: dict[str, int]
    """The type of each spelling in the corpus."""
    features: dict[Feature, int]
    text: Text
    log_forms: dict[tuple[str, bool], float]
    """Where spellings share a type, log P(spelling | the type, whether it starts a sentence)."""
    unread: Unread


def features_of(word: str, suffix: int) -> Iterator[tuple[Feature, Feature | None]]:
    """A word's shape and then its endings, each with the feature that it refines."""
    yield (0, shape(word)), None
    letters = WORD_START + word.lower()
    for length in range(1, min(suffix, len(letters)) + 1):
        shorter = (length - 1, letters[1 - length :]) if length > 1 else None
        yield (length, letters[-length:]), shorter


def make_data(tagged: Sequence[Tagged], order: int, suffix: int, fold_capitals: bool) -> Data:
    sentences = [sentence.words for sentence in tagged]
    counts = Counter(word for sentence in sentences for word in sentence)
    folded = _capitalised_by_position(sentences, counts) if fold_capitals else {}
    for word, lower in folded.items():
        counts[lower] += counts.pop(word)
    types = tuple(word for word, _ in counts.most_common())
    numbers = {word: number for number, word in enumerate(types)}
    numbers |= {word: numbers[lower] for word, lower in folded.items()}
    tokens = [len(types)]
    for sentence in sentences:
        tokens += [*map(numbers.__getitem__, sentence), len(types)]
    features, spellings, table = _number_features(types, suffix)
    text = make_text(np.array(tokens, np.int32), order, spellings, table)
    return Data(types, numbers, features, text, _log_forms(sentences, folded), Unread.of(tagged))


def make_text(tokens: np.ndarray, order: int, spellings: np.ndarray, features: np.ndarray) -> Text:
    """`tokens` numbers the types from the commonest down."""
    boundary, size = len(spellings), len(tokens)
    positions = np.flatnonzero(tokens != boundary)
    keys = []
    for distance in range(order):  # a word bears on its own transition, and on the next few
        keys.append(tokens[positions - distance] * np.int64(size) + positions)
        positions = positions[tokens[positions] != boundary] + 1
    owners, touched = np.divmod(np.unique(np.concatenate(keys)), size)
    words = np.zeros(boundary, WORD)
    words["tokens"] = np.bincount(tokens)[:boundary]
    bounds = np.searchsorted(owners, np.arange(boundary + 1))
    words["first"], words["last"] = bounds[:-1], bounds[1:]
    return Text(tokens, words, touched.astype(np.int32), spellings, features)


def first_word(words: Words) -> str:
    """The word that a sentence capitalises: the first that is not punctuation."""
    return next((word for word in words if any(map(str.isalnum, word))), "")


def _capitalised_by_position(sentences: Sequence[Words], counts: Counter[str]) -> dict[str, str]:
    """Words that mostly start sentences and also occur in lower case, each with that form."""
    firsts = Counter(map(first_word, sentences))
    return {
        word: word.lower()
        for word, count in firsts.items()
        if 2 * count > counts[word] and word != word.lower() and word.lower() in counts
    }


def _log_forms(sentences: Sequence[Words], folded: dict[str, str]) -> dict[tuple[str, bool], float]:
    """Each spelling's share of its type's tokens, with a half added to each count."""
    types = folded | {lower: lower for lower in folded.values()}
    counts = Counter((w, not at) for words in sentences for at, w in enumerate(words) if w in types)
    weights = {
        (w, is_first): counts[w, is_first] + 0.5 for w in types for is_first in (True, False)
    }
    totals: dict[tuple[str, bool], float] = defaultdict(float)
    for (word, is_first), weight in weights.items():
        totals[types[word], is_first] += weight
    return {(w, first): math.log(n / totals[types[w], first]) for (w, first), n in weights.items()}


def _number_features(
    types: Words, suffix: int
) -> tuple[dict[Feature, int], np.ndarray, np.ndarray]:
    numbers: dict[Feature, int] = {}
    rows, spellings = (
        [(ANY_WORD, False, 1.0)],
        np.full((len(types), suffix + 1), ANY_WORD, np.int32),
    )
    for word, spelling in enumerate(types):
        for index, (feature, parent) in enumerate(features_of(spelling, suffix)):
            if feature not in numbers:
                numbers[feature] = len(rows)
                rows.append((numbers[parent] if parent else ANY_WORD, index == 0, 0.0))
            spellings[word, index] = numbers[feature]
    table, counts = np.array(rows, FEATURE), np.bincount(spellings.ravel())
    counts[ANY_WORD] = len(types)
    table["base"] = counts / (counts[table["parent"]] + 1)  # the rest is for features never seen
    return numbers, spellings, table


def count_spellings(text: Text, of_word: np.ndarray, count: int) -> np.ndarray:
    """By feature and class, the number of word types."""
    own = of_word[: len(text.words)]
    cells = text.spellings * np.int64(count) + own[:, None]
    spelt = np.bincount(cells.ravel(), minlength=len(text.features) * count).reshape(-1, count)
    spelt[ANY_WORD] = np.bincount(own, minlength=count)
    return spelt.astype(np.int32)
