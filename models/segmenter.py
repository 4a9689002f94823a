"""A unigram word segmenter. Try: crpgram train nursery --model segmenter

A line is a run of words from one restaurant. Its base spells a word letter by letter. The
learner sees the letters alone: spaces in the text only serve as the right answers in a test.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.random import Generator

import crpgram

Line = tuple[str, ...]
NEW_LETTER, UNICODE = 1e-4, 0x110000  # a test's letter may be new, and then any of so many


@dataclass
class State:
    words: crpgram.Restaurant[str]
    lines: list[str]
    cuts: list[list[bool]]  # cuts[n][i]: does a word of line n begin or end before letter i?


@dataclass(frozen=True)
class Segmenter:
    kinds: ClassVar = ("text",)
    sampling: ClassVar = {"sweeps": 100, "anneal": "geometric:3", "samples": 10}
    prior_meanings: ClassVar = {
        "crp": "a lexicon of words that are reused",
        "fixed": "random letters, which learns nothing",
        "smoothed": "a model of which letter follows which, with no lexicon",
    }

    prior: str = "crp"
    concentration: float | str = "gamma(2, 0.1)"
    discount: float | str = "beta(1, 1)"  # under pitman-yor
    word_end: float = 0.4  # the chance that a word ends after a letter
    line_end: float = 0.25  # the chance that a line ends after a word
    longest: int = 20  # the longest word that prediction considers

    def init(self, data: Iterable[Line], rng: Generator) -> State:
        lines = ["".join(line) for line in data]
        spell = self.spelling(lines)
        words: crpgram.Restaurant[str] = crpgram.Restaurant(
            lambda word: spell(word) * (1 - self.word_end) ** (len(word) - 1) * self.word_end,
            math.inf if self.prior in ("fixed", "smoothed") else self.concentration,
            self.discount if self.prior == "pitman-yor" else 0,
        )
        cuts = [[True, *(rng.random(len(line) - 1) < 0.5).tolist(), True] for line in lines]
        for line, cut in zip(lines, cuts, strict=True):
            for start in np.flatnonzero(cut[:-1]):
                words.add(line[start : cut.index(True, start + 1)], rng)
        return State(words, lines, cuts)

    def spelling(self, lines: list[str]) -> Callable[[str], float]:
        """P(a word's letters | its length): uniform or, under `smoothed`, by add-one bigrams."""
        letters, pairs = Counter("".join(lines)), Counter(p for x in lines for p in pairwise(x))
        size = len(letters)
        if self.prior != "smoothed":
            return lambda word: size ** -len(word)
        before = Counter("".join(line[:-1] for line in lines))

        def spell(word: str) -> float:
            first = (letters[word[0]] + 1) / (letters.total() + size)
            rest = ((pairs[a, b] + 1) / (before[a] + size) for a, b in pairwise(word))
            return first * math.prod(rest)

        return spell

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        """At each gap between letters, choose between one word and two."""
        for line, cut in zip(state.lines, state.cuts, strict=True):
            start = 0
            for gap in range(1, len(line)):
                end = cut.index(True, gap + 1)
                one, two = (line[start:end],), (line[start:gap], line[gap:end])
                current, options = two if cut[gap] else one, {one: 1, two: 1 - self.line_end}
                cut[gap] = crpgram.redraw(state.words, current, options, rng, temperature) == two
                start = gap if cut[gap] else start

    def log_joint(self, state: State) -> float:
        ends, others = len(state.lines), state.words.customers() - len(state.lines)
        lengths = ends * math.log(self.line_end) + others * math.log(1 - self.line_end)
        return state.words.log_joint() + lengths

    # The rest is optional: it serves `predict`, `evaluate` and `compare`.

    def predict(self, state: State, line: Line) -> dict[Line, float]:
        total, best = self.chart(state, "".join(line))
        return {words: math.exp(score - total) for score, words in best}

    def log_prob(self, state: State, line: Line) -> float:
        text, known = "".join(line), set("".join(state.lines))
        odds = [1 - NEW_LETTER if letter in known else NEW_LETTER / UNICODE for letter in text]
        odds.append(self.line_end / (1 - self.line_end))
        return self.chart(state, text)[0] + sum(map(math.log, odds))

    def chart(self, state: State, text: str) -> tuple[float, list[tuple[float, Line]]]:
        """The log probability of the text over all segmentations, and the ten best of them."""
        totals = [0.0]
        best: list[list[tuple[float, Line]]] = [[(0.0, ())]]
        for end in range(1, len(text) + 1):
            starts = range(max(end - self.longest, 0), end)
            odds = {i: state.words.prob(text[i:end]) * (1 - self.line_end) for i in starts}
            last = {i: math.log(p) for i, p in odds.items() if p > 0}
            totals.append(np.logaddexp.reduce([totals[i] + last[i] for i in last]))
            paths = [(s + last[i], (*words, text[i:end])) for i in last for s, words in best[i]]
            best.append(sorted(paths, reverse=True)[:10])
        return totals[-1], best[-1]
