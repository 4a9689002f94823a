"""Two ways to answer with no model at all, which a model of pairs ought to beat."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from crpgram.corpus.kinds import Corpus, Episodes, Pair, Words

Meant = Callable[[Words], Hashable]


def baseline_hits(trained: Corpus[Any], test: Corpus[Any], meant: Meant) -> dict[str, np.ndarray]:
    """Which test items each baseline gets right. Outputs are equal if they have one `meant`."""
    ours, theirs = (list(c) if isinstance(c, Episodes) else [c] for c in (trained, test))
    meant = cache(meant)
    hits: dict[str, list[bool]] = {"nearest": [], "commonest": []}
    for study, queries in zip(ours, theirs, strict=True):
        nearest, commonest = _Nearest(study), _commonest(pair.output for pair in study)
        for given, output in queries:
            for name, guess in (("nearest", nearest.answer(given)), ("commonest", commonest)):
                hits[name].append(guess is not None and meant(guess) == meant(output))
    return {name: np.array(own) for name, own in hits.items()}


class _Nearest:
    """Similarity is the share of two inputs' words, and pairs of neighbours, that both have."""

    def __init__(self, study: Iterable[Pair]) -> None:
        self._outputs: dict[Words, list[Words]] = defaultdict(list)
        for given, output in study:
            self._outputs[given].append(output)
        self._inputs, holders, sizes = list(self._outputs), defaultdict(list), []
        for number, features in enumerate(map(_features, self._inputs)):
            sizes.append(len(features))
            for feature in features:
                holders[feature].append(number)
        self._holders = {feature: np.array(numbers) for feature, numbers in holders.items()}
        self._sizes = np.array(sizes)

    def answer(self, given: Words) -> Words | None:
        if self._inputs and given not in self._outputs:
            features, shared = _features(given), np.zeros(len(self._inputs))
            for feature in features & self._holders.keys():
                shared[self._holders[feature]] += 1
            given = self._inputs[np.argmax(shared / (self._sizes + len(features) - shared))]
        return _commonest(self._outputs.get(given, ()))


def _features(words: Words) -> set[Any]:
    folded = [word.casefold() for word in words]
    return {*folded, *pairwise(["", *folded, ""])}


def _commonest(outputs: Iterable[Words]) -> Words | None:
    return next((output for output, _ in Counter(outputs).most_common(1)), None)
