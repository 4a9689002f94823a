"""What a new word pays for its letters, so that a likelihood covers all strings, known or not.

A word is spelt from its last character back, and then ends. Each character comes from a
restaurant for the two just spelt, which backs off to fewer, and at last to all of Unicode. The
customers are the characters of the known words. Each level has the concentration under which a
customer is best predicted by the others, so there is nothing to set.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat, zip_longest
from typing import Any, NamedTuple

import numpy as np

END = ""
SHAPE = 3
ANY_CHARACTER = 1 / (0x110000 + 1)
"""Unicode's code points and END are equally likely."""
CONCENTRATIONS = 2.0 ** np.arange(21)

Step = tuple[Any, ...]
"""A character, and then its context from the most telling part to the least."""


class _Level(NamedTuple):
    concentration: float
    eaters: Counter[Step]
    customers: Counter[Step]
    """By context."""


def shape(word: str) -> str:
    """Such as `Xx` for Paris, `x-x` for well-known, and `9.9` for 3.14. A long one is cut short."""
    marks = [_mark(letter) for letter in word]
    runs = [mark for index, mark in enumerate(marks) if not index or mark != marks[index - 1]]
    return "".join(runs[:SHAPE])


def _mark(letter: str) -> str:
    if letter.isalpha():
        return "X" if letter.isupper() else "x"
    return "9" if letter.isdigit() else letter


def _no_shape(word: str) -> None:
    return None


class Spelling:
    def __init__(self, words: Iterable[str], shape: Callable[[str], Hashable] = _no_shape) -> None:
        """`shape` is for a model that draws a word's shape, such as `Xx`, before its letters."""
        self._words, self._shape = words, shape
        self._probs: dict[Step, float] = {}

    def log_prob(self, word: str, shape: Hashable = None, ending: Sequence[str] = ()) -> float:
        """log P(word), given whatever the caller's model has drawn of it already.

        `ending` has its last letters in lower case, last first. They pay only for their case.
        """
        total = 0.0
        for step, letter in zip_longest(_steps(word, shape), ending[: len(word) + 1]):
            total += math.log(self._prob(step))
            if letter is not None:
                cases = dict.fromkeys((letter, letter.upper()))
                of_cases = sum(self._prob((case, *step[1:])) for case in cases)
                # A few characters, such as the Kelvin sign, are neither case of their lower case.
                total += 0.0 if step[0] in cases else math.log(ANY_CHARACTER)
                total -= math.log(of_cases + ANY_CHARACTER)
        return total

    def log_new(self, word: str) -> float:
        """log P(word), given that it is none of the known words."""
        return self.log_prob(word) - self._log_any_new

    @cached_property
    def _log_any_new(self) -> float:
        known = (math.prod(map(self._prob, _steps(word, None))) for word in self._words)
        return math.log1p(-math.fsum(known))

    def _prob(self, step: Step) -> float:
        if step not in self._probs:
            prob = ANY_CHARACTER
            for size, (alpha, eaters, customers) in enumerate(self._levels, 1):
                prob = (eaters[step[:size]] + alpha * prob) / (customers[step[1:size]] + alpha)
            self._probs[step] = prob
        return self._probs[step]

    @cached_property
    def _levels(self) -> list[_Level]:
        steps = Counter(step for word in self._words for step in _steps(word, self._shape(word)))
        counts, levels = np.array(list(steps.values())), []
        left_out, alphas = np.full(len(steps), ANY_CHARACTER), CONCENTRATIONS[:, None]
        for size in range(1, len(next(iter(steps))) + 1):
            eaters, customers = Counter[Step](), Counter[Step]()
            for step, count in steps.items():
                eaters[step[:size]] += count
                customers[step[1:size]] += count
            alike, others = np.transpose([(eaters[s[:size]], customers[s[1:size]]) for s in steps])
            probs = (alike - 1 + alphas * left_out) / (others - 1 + alphas)
            best = np.round((np.log(probs) * counts).sum(axis=1), 6).argmax()
            left_out = probs[best]
            levels.append(_Level(float(CONCENTRATIONS[best]), eaters, customers))
        return levels


def _steps(word: str, shape: Hashable) -> Iterator[Step]:
    spelt = [END, END, *reversed(word), END]
    return zip(spelt[2:], spelt[1:], repeat(shape), spelt, strict=False)
