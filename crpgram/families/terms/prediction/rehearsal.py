"""Answering some training sentences without having learned from them, to fit the weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from numpy.random import Generator

from crpgram.families.terms.notation.layer import Example
from crpgram.families.terms.prediction.reading import Reader
from crpgram.families.terms.prediction.weighing import Evidence, Weighing
from crpgram.families.terms.prior.encoding import Encoding

FOLDS = 5
LONGEST = 40
"""Words. Longer sentences are slow, and are left out altogether."""


def rehearse(
    data: Encoding,
    settings: Weighing,
    learn: Callable[[Sequence[Example]], Reader],
    rng: Generator,
) -> Iterator[tuple[Evidence, int | None]]:
    """For each held-out sentence, its evidence and the place of its term among those listed.

    No fold is tested on a sentence that it learned from. Every second one has not met the
    meaning either, since a user's sentences may mean new things more often than the corpus's do.
    """
    examples = [example for example in data.examples if len(example.words) <= LONGEST]
    distinct = list({e.words: e for e in examples if e.is_sentence}.values())
    if len(distinct) < settings.fewest:
        return
    shuffled = [distinct[index] for index in rng.permutation(len(distinct))]
    size = min(len(distinct) // FOLDS, settings.held_out)
    for fold in range(min(-(-settings.held_out // size), FOLDS) if size else 0):
        held = shuffled[fold * size : (fold + 1) * size]
        sentences = {example.words for example in held}
        reader = learn([e for e in examples if e.words not in sentences or not e.is_sentence])
        for example in held:
            reading = reader.read(example.spelt)
            if reading.evidence:
                yield reading.evidence, reading.place_of(example.term)
