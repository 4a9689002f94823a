"""A corpus as segments of numbered words, in the direction in which it is read."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from math import fsum, log
from typing import Any, Literal

import numpy as np

from crpgram.corpus.kinds import Corpus, Words
from crpgram.errors import InputError
from crpgram.inference.posterior import input_of
from crpgram.kit.scoring.unlabelled import segments

Direction = Literal["learned", "right", "left"]


@dataclass(frozen=True)
class Data:
    """Whatever branches left is held mirrored, so that the rest of the code knows one direction."""

    is_mirrored: bool
    lean: float
    """The mean of log count(first word) - log count(last word), over the segments as written."""
    sentences: list[Words]
    numbers: dict[str, int]
    """Of the words in lower case, in the order in which they first occur."""
    tokens: np.ndarray
    bounds: np.ndarray
    """Where each segment starts among the tokens, and where the last one ends."""

    def turned(self, words: Words) -> Words:
        """From the written order to the order of reading, or back."""
        return words[::-1] if self.is_mirrored else words


def make_data(corpus: Corpus[Any], direction: Direction) -> Data:
    """Common words stand at the open end of a phrase, so they show which way a text branches."""
    sentences = [words for words in map(input_of, corpus) if words]
    written = [list(map(lowered, segments(words))) for words in sentences]
    counts = Counter(word for own in written for segment in own for word in segment)
    if not counts:
        raise InputError("there are no words to learn from", corpus.source)
    ends = [log(counts[one[0]]) - log(counts[one[-1]]) for own in written for one in own]
    lean = fsum(ends) / len(ends)
    is_mirrored = lean < 0 if direction == "learned" else direction == "left"
    step, numbers = -1 if is_mirrored else 1, dict[str, int]()
    read = [segment[::step] for own in written for segment in own[::step]]
    tokens = np.array([numbers.setdefault(w, len(numbers)) for one in read for w in one], np.int32)
    bounds = np.cumsum([0, *map(len, read)])
    return Data(is_mirrored, lean, [words[::step] for words in sentences], numbers, tokens, bounds)


def lowered(words: Words) -> Words:
    return tuple(word.lower() for word in words)
