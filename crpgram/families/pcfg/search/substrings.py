"""The inside-outside algorithm on many sentences at once.

A span's inside probabilities depend on its string alone, so all sentences share one chart, with
one cell for each distinct string of word classes. That is some thirty times fewer cells.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.jit import kernel, routine

BEAM = 1e-3
"""A cell keeps the categories that are at least this likely beside its likeliest."""
RARE = 1e-4
"""A category that is expected in a cell less often than this adds to no count."""


class Substrings(NamedTuple):
    """Shortest first, so that the first cells are the classes themselves."""

    sentences: np.ndarray
    """How many sentences are each cell's string."""
    first_split: np.ndarray
    splits: np.ndarray
    """The cells of the two parts."""


class Counts(NamedTuple):
    """A number for each rule: its expected count, or else its probability."""

    pairs: np.ndarray
    """By parent, left child and right child."""
    classes: np.ndarray
    """By category and word class."""
    roots: np.ndarray

    @property
    def totals(self) -> np.ndarray:
        return self.pairs.sum(axis=(1, 2)) + self.classes.sum(axis=1)


def share(sentences: Iterable[tuple[int, ...]], classes: int, most_splits: int) -> Substrings:
    """The chart of as many of the sentences as fit, in their order."""
    strings: set[tuple[int, ...]] = {(tag,) for tag in range(classes)}
    whole: Counter[tuple[int, ...]] = Counter()
    for tags in sentences:
        if tags not in strings:
            new = {tags[i:j] for j in range(len(tags) + 1) for i in range(j)} - strings
            most_splits -= sum(map(len, new)) - len(new)
            if most_splits < 0 and whole:
                break
            strings |= new
        whole[tags] += 1
    cells = {tags: cell for cell, tags in enumerate(sorted(strings, key=lambda s: (len(s), s)))}
    splits = [(cells[s[:at]], cells[s[at:]]) for s in cells for at in range(1, len(s))]
    return Substrings(
        np.array([whole[tags] for tags in cells], float),
        np.cumsum([0, *(len(tags) - 1 for tags in cells)]),
        np.array(splits, np.int32).reshape(-1, 2),
    )


@kernel
def expect(chart: Substrings, probs: Counts, totals: np.ndarray, found: Counts) -> float:
    """Add the expected counts to `found`, and return the log likelihood.

    `totals` says how common each category is, for the beam.
    """
    cells, (count, classes) = len(chart.sentences), probs.classes.shape
    inside, outside = np.zeros((cells, count)), np.zeros((cells, count))
    below, above = np.zeros((cells, count * count)), np.zeros(count * count)
    rules, used = probs.pairs.reshape(count, -1), found.pairs.reshape(count, -1)
    by_pair = np.empty((count * count, count))
    for category in range(count):
        for pair in range(count * count):
            by_pair[pair, category] = rules[category, pair]
        for tag in range(classes):
            inside[tag, category] = probs.classes[category, tag]
    for cell in range(cells):
        _add_pairs(chart, inside, cell, below)
        _add_parents(by_pair, below, cell, inside)
        _apply_beam(inside, cell, totals)
    log_likelihood = 0.0
    for cell in range(cells - 1, -1, -1):
        if chart.sentences[cell]:
            log_likelihood += _add_roots(chart, probs, inside, cell, outside, found)
        is_used = False
        for category in range(count):
            weight = outside[cell, category]
            if cell < classes:
                found.classes[category, cell] += weight * inside[cell, category]
            elif weight * inside[cell, category] > RARE:
                is_used = True
                for pair in range(count * count):
                    above[pair] += weight * rules[category, pair]
                for pair in range(count * count):
                    used[category, pair] += weight * rules[category, pair] * below[cell, pair]
        if is_used:
            _pass_down(chart, inside, cell, above, outside)
    return log_likelihood


@routine
def _add_pairs(chart: Substrings, inside: np.ndarray, cell: int, below: np.ndarray) -> None:
    """For each two categories, the probability that they make up the cell's string."""
    count = inside.shape[1]
    for split in range(chart.first_split[cell], chart.first_split[cell + 1]):
        first, second = inside[chart.splits[split, 0]], inside[chart.splits[split, 1]]
        for left in range(count):
            prob, row = first[left], below[cell, left * count :]
            if prob > 0.0:
                for right in range(count):
                    row[right] += prob * second[right]


@routine
def _add_parents(by_pair: np.ndarray, below: np.ndarray, cell: int, inside: np.ndarray) -> None:
    for pair in range(len(by_pair)):
        prob = below[cell, pair]
        if prob > 0.0:
            for category in range(inside.shape[1]):
                inside[cell, category] += prob * by_pair[pair, category]


@routine
def _apply_beam(inside: np.ndarray, cell: int, totals: np.ndarray) -> None:
    best = 0.0
    for category in range(len(totals)):
        best = max(best, inside[cell, category] * totals[category])
    for category in range(len(totals)):
        if inside[cell, category] * totals[category] < BEAM * best:
            inside[cell, category] = 0.0


@routine
def _add_roots(
    chart: Substrings,
    probs: Counts,
    inside: np.ndarray,
    cell: int,
    outside: np.ndarray,
    found: Counts,
) -> float:
    total = 1e-300
    for category in range(len(probs.roots)):
        total += probs.roots[category] * inside[cell, category]
    for category in range(len(probs.roots)):
        weight = chart.sentences[cell] * probs.roots[category] / total
        outside[cell, category] += weight
        found.roots[category] += weight * inside[cell, category]
    return chart.sentences[cell] * np.log(total)


@routine
def _pass_down(
    chart: Substrings, inside: np.ndarray, cell: int, above: np.ndarray, outside: np.ndarray
) -> None:
    """Share `above`, the outside probability of each two children, among the parts. Clears it."""
    count = inside.shape[1]
    for split in range(chart.first_split[cell], chart.first_split[cell + 1]):
        first, second = chart.splits[split, 0], chart.splits[split, 1]
        for left in range(count):
            prob, row, total = inside[first, left], above[left * count :], 0.0
            if prob > 0.0:
                for right in range(count):
                    total += row[right] * inside[second, right]
                    outside[second, right] += row[right] * prob
                outside[first, left] += total
    for pair in range(len(above)):
        above[pair] = 0.0
