"""From lines of text to the units that a grammar sees: phones, or else grapheme clusters."""

from __future__ import annotations

import itertools
import math
import unicodedata
from collections.abc import Collection, Iterable, Sequence

import regex

from crpgram.corpus.decoding import normalise
from crpgram.corpus.formats.wordlists import WORD_END, parse_wordseg
from crpgram.corpus.kinds import Text, Words

MAX_UNITS = 1_000
"""In one line. The time that a line takes can grow with the cube of its length."""

GOLD_SHARE = 0.25
"""Spaces are gold if the lines that they cut into words have more than this share of the units."""

_CLUSTER = regex.compile(r"\X")


def clusters(text: str) -> Words:
    """What a reader takes for letters: each character with its combining marks."""
    return tuple(text if text.isascii() else _CLUSTER.findall(text))


class Splitter:
    """Splits strings into units, given any phones of several letters that are known."""

    def __init__(self, phones: Iterable[str]) -> None:
        self._phones = set(phones)
        self._longest = max(map(len, self._phones), default=0)
        self._are_letters = all(len(clusters(phone)) == 1 for phone in self._phones)

    def read(self, corpus: Text) -> tuple[list[Words], bool]:
        """Each item's units, and whether the corpus has gold boundaries.

        Neither a few stray spaces are gold, nor a space after every unit, as in py-cfg's input.
        """
        if corpus.units:
            lines = [tuple(unit for word in item for unit in word) for item in corpus.units]
            return lines, any(len(item) > 1 for item in corpus)
        if not corpus.analyses and all(map(self._phones.issuperset, corpus)):
            return list(corpus), False
        lines = [self._split("".join(item)) for item in corpus]
        pairs = zip(corpus, map(len, lines), strict=True)
        in_words = sum(units for item, units in pairs if 1 < len(item) < units)
        return lines, bool(corpus.analyses) or in_words > GOLD_SHARE * sum(map(len, lines))

    def query(self, words: Words) -> Words:
        if any(WORD_END in word for word in words):
            lines = self.read(parse_wordseg(" ".join(words), ""))[0]
            return lines[0] if lines else ()
        return words if self._phones.issuperset(words) else self._split("".join(words))

    def _split(self, text: str) -> Words:
        """The split that leaves fewest clusters outside a phone, and takes long phones first.

        A cluster is taken apart only where phones cover all of it.
        """
        letters = clusters(text)
        is_plain = not self._phones or text.isascii() or self._phones.issuperset(letters)
        if self._are_letters and is_plain:
            return letters
        ends = dict(itertools.pairwise([0, *itertools.accumulate(map(len, letters))]))
        strays, stops = [0.0] * (len(text) + 1), [0] * len(text)
        for start in reversed(range(len(text))):
            options = [(strays[ends[start]] + 1, -ends[start]) if start in ends else (math.inf, 0)]
            for stop in range(start + 1, min(start + self._longest, len(text)) + 1):
                if text[start:stop] in self._phones:
                    options.append((strays[stop], -stop))
            strays[start], stops[start] = min(options)[0], -min(options)[1]
        units, start = [], 0
        while start < len(text):
            units.append(text[start : stops[start]])
            start = stops[start]
        return tuple(units)


def listed_vowels(vowels: str, units: Sequence[str]) -> set[str]:
    """Single letters may be run together. Phones of several letters need spaces between them."""
    listed = normalise(vowels).split()
    return set(clusters(listed[0]) if len(listed) == 1 and listed[0] not in units else listed)


def is_vowel(unit: str, vowels: Collection[str]) -> bool:
    """A listed vowel is one with any accents too."""
    letters = unicodedata.normalize("NFD", unit)
    return unit in vowels or "".join(c for c in letters if not unicodedata.combining(c)) in vowels
