"""A corpus as numbered words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Words
from crpgram.errors import InputError
from crpgram.inference.posterior import input_of

MOST_SPLITS = 200_000_000
"""In the charts of one sweep."""


@dataclass(frozen=True)
class Data:
    types: Words
    """Commonest first."""
    numbers: dict[str, int]
    tokens: np.ndarray
    bounds: np.ndarray
    """Where each sentence starts among the tokens, and where the last one ends."""
    too_long: int
    """How many sentences were left out."""

    def sentences(self) -> Iterator[np.ndarray]:
        return (self.tokens[start:end] for start, end in pairwise(self.bounds.tolist()))

    @property
    def splits(self) -> int:
        """The ways to cut a span of a sentence in two, which is what a sweep's time follows."""
        lengths = np.diff(self.bounds)
        return int((lengths**3 - lengths).sum()) // 6


def make_data(corpus: Corpus[Any], longest: int) -> Data:
    whole = [words for words in map(input_of, corpus) if words]
    kept = [words for words in whole if len(words) <= longest]
    if not whole:
        raise InputError("there are no words to learn from", corpus.source)
    if not kept:
        cause = f"every sentence has over {longest} words; give one a line, or raise 'longest'"
        raise InputError(cause, corpus.source)
    counts = Counter(word for words in kept for word in words)
    numbers = {word: number for number, (word, _) in enumerate(counts.most_common())}
    tokens = np.array([numbers[word] for words in kept for word in words], np.int32)
    bounds = np.cumsum([0, *map(len, kept)])
    data = Data(tuple(numbers), numbers, tokens, bounds, len(whole) - len(kept))
    if data.splits > MOST_SPLITS:
        size = f"these sentences' charts have {data.splits:,} splits"
        cause = f"{size}, over the limit of {MOST_SPLITS:,}; use fewer, or lower 'longest'"
        raise InputError(cause, corpus.source)
    return data
