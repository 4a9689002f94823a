"""One chain's mean grammar, and what it makes of a sentence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crpgram.errors import InputError
from crpgram.families.pcfg.brackets import Splits
from crpgram.families.pcfg.grammar import fill_chart, make_grammar
from crpgram.families.pcfg.settings import PcfgSettings
from crpgram.inference.model import Plain
from crpgram.kit.charts.forest import EDGE, ITEM, USE, Forest, prune
from crpgram.kit.charts.inside import Inside
from crpgram.kit.crp.formulas import predictives

THRESHOLD = 1e-6
"""A use of a rule that is less likely than this adds to no bracket's probability."""


class Chart(NamedTuple):
    log_prob: float
    labels: np.ndarray
    """By start, end and category, the probability that the span is a phrase of that category."""
    inside: np.ndarray


class Average:
    """The restaurants' predictive probabilities, averaged over the chain's samples.

    Categories and classes are numbered from the most used down. The last word is any unknown one.
    """

    def __init__(self, settings: PcfgSettings, types: int, samples: Sequence[Plain]) -> None:
        count, classes = settings.categories, settings.classes
        shapes = (count, count**2 + classes), (1, count), (classes, types + 1)
        cached, used = ([np.zeros(shape) for shape in shapes] for _ in range(2))
        new = np.zeros(count + 1 + classes)
        for sample in samples:
            where, dishes, customers, tables = (xs.astype(np.int64) for xs in sample["served"])
            joining, opening = predictives(sample["restaurants"], where, customers, tables)
            new += opening / len(samples)
            for first, probs, counts in zip((0, count, count + 1), cached, used, strict=True):
                own = (first <= where) & (where < first + len(probs))
                probs[where[own] - first, dishes[own]] += joining[own] / len(samples)
                counts[where[own] - first, dishes[own]] += customers[own] / len(samples)
        order, tags = (np.argsort(-used[part].sum(axis=1), kind="stable") for part in (0, 2))
        renumbered = np.ix_(order, np.r_[(order[:, None] * count + order).ravel(), count**2 + tags])
        self.rule_counts, self.root_counts = used[0][renumbered], used[1][0, order]
        self.word_counts = used[2][tags, :-1]
        pairs, to_class = np.split(cached[0][renumbered], [count**2], axis=1)
        pairs, any_pair = pairs.reshape(count, count, count), new[order] * 0.5 / count**2
        self.pairs = pairs + any_pair[:, None, None]
        self.to_class = to_class + new[order, None] * 0.5 / classes
        self.roots = cached[1][0, order] + new[count] / count
        base = np.r_[np.full(types, (1 - settings.unknown_words) / types), settings.unknown_words]
        self.emissions = (cached[2] + new[count + 1 :, None] * base)[tags].T.copy()
        self._grammar = make_grammar(pairs, any_pair, self.roots, self.to_class)

    def fill(self, words: np.ndarray) -> tuple[Inside, float]:
        """The inside chart, and the log probability of the words."""
        inside, log_prob = fill_chart(self._grammar, self.emissions[words])
        if math.isnan(log_prob):
            raise InputError(f"a sentence of {len(words)} words is too improbable to parse")
        return inside, log_prob

    def chart(self, words: np.ndarray) -> Chart:
        inside, log_prob = self.fill(words)
        outside = self._outside(inside)
        below = inside.top[..., :-1]  # a phrase under ANY has that label's outside probability
        return Chart(log_prob, (outside[..., :-1] + outside[..., -1:]) * below, below)

    def log_bracketed(self, words: np.ndarray, splits: Splits) -> float:
        """log P(the words, with these brackets), summed over all labels."""
        of_words = np.einsum("it,at->ia", self.emissions[words], self.to_class)
        cells, log_scale = {(at, at + 1): row for at, row in enumerate(of_words)}, 0.0
        for (start, end), split in sorted(splits.items(), key=lambda s: s[0][1] - s[0][0]):
            below = np.outer(cells[start, split], cells[split, end])
            probs = np.einsum("abc,bc->a", self.pairs, below)
            cells[start, end], log_scale = probs / probs.max(), log_scale + math.log(probs.max())
        return log_scale + math.log(self.roots @ cells[0, len(words)])

    def _outside(self, inside: Inside) -> np.ndarray:
        """Over the sentence's total."""
        (length, _, labels), pcfg = inside.top.shape, self._grammar.pcfg
        roots = self.roots / (self.roots @ inside.top[0, length, :-1])
        scratch, cell = np.empty((2, labels)), np.zeros((2, labels), USE)
        room = 8 * length * (len(pcfg.binary) + labels)
        while True:
            tops = np.zeros(inside.top.shape, USE)
            tops["outside"][0, length, :-1] = roots
            forest = Forest(np.empty(room, ITEM), np.empty(room, EDGE), np.array([length + 1, 0]))
            rules = np.zeros((length, labels), np.int32)
            if prune(pcfg, inside, scratch, rules, tops, cell, THRESHOLD, forest):
                return tops["outside"]
            room *= 4
