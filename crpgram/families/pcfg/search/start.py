"""Annealed search over grammars, with restarts.

A sampler that redraws one tree at a time cannot leave a poor grammar, because every other tree
holds it there. So a chain starts from trees drawn under the best grammar that this search finds.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.pcfg.data import Data
from crpgram.families.pcfg.grammar import CUSTOMER, draw_tree, make_grammar
from crpgram.families.pcfg.search import clustering, edits
from crpgram.families.pcfg.search.scoring import Fitted, fit, probabilities
from crpgram.families.pcfg.search.substrings import Counts, Substrings, share
from crpgram.families.pcfg.settings import PcfgSettings

SHORT, LONG = 10, 16
"""The search reads sentences up to the median length, but that bound stays between these."""
MOST_SPLITS = 10_000
FIRST_SIZE = 16
"""Categories in the random grammar that an attempt starts from."""
HOTTEST, COLDEST = 20.0, 2.0
"""An edit that loses this many nats is kept one time in e."""
STRAY = 1e-3
"""The chance that a token strays from its word's class."""


def first_trees(data: Data, settings: PcfgSettings, rng: Generator) -> np.ndarray:
    """The customers of a tree for each sentence."""
    size = min(FIRST_SIZE, settings.categories)
    if not settings.search.edits or settings.prior == "fixed":
        classes = rng.integers(settings.classes, size=len(data.types))
        counts = edits.random_counts(settings.categories, settings.classes, rng)
        return _draw_trees(data, settings, classes, counts, rng)
    classes = clustering.by_neighbours(data, settings.classes)
    chart = _chart(data, classes, rng)
    attempts = [
        _anneal(chart, edits.random_counts(size, classes.max() + 1, rng), settings, rng)
        for _ in range(settings.search.restarts + 1)
    ]
    best = max(attempts, key=lambda attempt: attempt.score)
    trees = _draw_trees(data, settings, classes, best.counts, rng)
    classes, counts = _reclassify(data, settings, trees)
    best = _anneal(_chart(data, classes, rng), counts, settings, rng)
    return _draw_trees(data, settings, classes, best.counts, rng)


def _chart(data: Data, classes: np.ndarray, rng: Generator) -> Substrings:
    """Of a random sample of the short sentences, each cut off if there are none."""
    lengths = np.diff(data.bounds)
    short = np.flatnonzero(lengths <= max(np.clip(np.median(lengths), SHORT, LONG), lengths.min()))
    tags = classes[data.tokens]
    spans = ((data.bounds[index], data.bounds[index + 1]) for index in rng.permutation(short))
    strings = (tuple(tags[start:end][:LONG].tolist()) for start, end in spans)
    return share(strings, classes.max() + 1, MOST_SPLITS)


def _anneal(chart: Substrings, counts: Counts, settings: PcfgSettings, rng: Generator) -> Fitted:
    """The best grammar on a walk of edits, each of which is refitted and then kept or undone."""
    harmony = settings.search.harmony
    best = current = fit(chart, counts, harmony)
    for temperature in np.geomspace(HOTTEST, COLDEST, settings.search.edits):
        edit = edits.EDITS[rng.integers(len(edits.EDITS))]
        counts = edit(edits.without_unused(current.counts), rng)
        if len(counts.roots) > settings.categories:
            counts = edits.merge(counts, rng)
        goal = current.score + temperature * math.log1p(-rng.random())
        if (edited := fit(chart, counts, harmony, goal)).score > goal:
            current = edited
            best = max(best, current, key=lambda fitted: fitted.score)
    return best


def _draw_trees(
    data: Data, settings: PcfgSettings, classes: np.ndarray, counts: Counts, rng: Generator
) -> np.ndarray:
    """Categories and classes that the counts lack are given no chance."""
    spare = settings.categories - len(counts.roots)
    pairs, to_class, roots = probabilities(counts)
    cached = np.pad(pairs * (counts.pairs > 0.1), (0, spare))
    any_pair = np.pad(pairs.min(axis=(1, 2)), (0, spare))
    to_class = np.pad(to_class, ((0, spare), (0, 0)))
    grammar = make_grammar(cached, any_pair, np.pad(roots, (0, spare)), to_class)
    tokens = np.bincount(classes[data.tokens], minlength=to_class.shape[1])
    trees = np.zeros(3 * len(data.tokens), CUSTOMER)
    for words, tree in zip(data.sentences(), np.split(trees, 3 * data.bounds[1:-1]), strict=True):
        emissions = np.full((len(words), len(tokens)), STRAY / len(data.tokens))
        emissions[np.arange(len(words)), classes[words]] = 1 / tokens[classes[words]]
        if not draw_tree(grammar, emissions, words, tree, rng):
            raise InputError(f"a sentence of {len(words)} words is too improbable to parse")
    return trees


def _reclassify(data: Data, settings: PcfgSettings, trees: np.ndarray) -> tuple[np.ndarray, Counts]:
    """Classes by the categories that the trees give each word, and the trees' counts with those.

    Neighbours alone may confuse two classes that the grammar tells apart, or cut one in two.
    """
    size, restaurants, dishes = settings.categories, trees["restaurant"], trees["dish"]
    of_token = restaurants[np.flatnonzero(restaurants > size) - 1]
    classes = clustering.by_features(data.tokens, of_token, settings.classes)
    is_pair = (restaurants < size) & (dishes < size**2)
    counts = Counts(np.zeros((size,) * 3), np.zeros((size, classes.max() + 1)), np.zeros(size))
    np.add.at(counts.pairs, (restaurants[is_pair], *np.divmod(dishes[is_pair], size)), 1)
    np.add.at(counts.classes, (of_token, classes[data.tokens]), 1)
    np.add.at(counts.roots, dishes[restaurants == size], 1)
    return classes, edits.without_unused(counts)
