"""The probability of what the chunker sets aside: punctuation, capitals and new words' letters.

With these, a sentence's probability is that of the text as written, and can be set against any
other model's. None of it bears on the chunks.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.chunks.data import Data
from crpgram.kit.scoring.spelling import Spelling
from crpgram.kit.scoring.unlabelled import is_punctuation

SEGMENT, EDGE, MARK = "a segment", "an edge", "a mark"
"""No word has a space."""


class Surface:
    """A choice has its count in its context, plus its base probability, over the total plus 1."""

    def __init__(self, data: Data) -> None:
        self._known, self._spelling = data.numbers, Spelling(data.numbers)
        self._counts = Counter(choice for words in data.sentences for choice in _choices(words))
        self._totals = Counter[str]()
        for (context, _), count in self._counts.items():
            self._totals[context] += count

    def log_prob(self, words: Words) -> float:
        total = 0.0
        for context, choice in _choices(words):
            log = self._log_base(context, choice)
            if count := self._counts[context, choice]:
                log = np.logaddexp(log, math.log(count))
            total += log - math.log1p(self._totals[context])
            if context not in (SEGMENT, EDGE, MARK) and context not in self._known:
                total += self._spelling.log_new(context)
        return float(total)

    def _log_base(self, context: str, choice: str) -> float:
        """There are three kinds of piece, and four ways to write a word. The last is spelt out."""
        if context in (SEGMENT, EDGE, MARK):
            usual: Words = (SEGMENT, EDGE)
        else:
            usual = (context, context.capitalize(), context.upper())
        return -math.log1p(len(usual)) + (0 if choice in usual else self._spelling.log_prob(choice))


def _choices(words: Words) -> Iterator[tuple[str, str]]:
    """Each segment or mark given the kind of piece before, and each word given its lower case."""
    pieces = [EDGE]
    for is_mark, run in groupby(words, is_punctuation):
        if is_mark:
            pieces += run
        else:
            pieces.append(SEGMENT)
            yield from ((word.lower(), word) for word in run)
    for before, piece in pairwise([*pieces, EDGE]):
        yield before if before in (SEGMENT, EDGE) else MARK, piece
