"""Answering some training sentences without having learned from them, to fit the weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.layer import Example
from crpgram.families.terms.notation.term import Term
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
    """For each held-out sentence, its evidence and the place of its term among those listed."""
    examples = [example for example in data.examples if len(example.words) <= LONGEST]
    for held in _folds(data, [e for e in examples if e.is_sentence], settings, rng):
        reader = learn([e for e in examples if e.words not in held or not e.is_sentence])
        for example in held.values():
            reading = reader.read(example.spelt)
            if reading.evidence:
                yield reading.evidence, reading.place_of(example.term)


def _folds(
    data: Encoding, examples: Sequence[Example], settings: Weighing, rng: Generator
) -> Iterator[dict[Words, Example]]:
    """Distinct sentences. A user's may mean new things more often than the corpus's own do.

    So a share of each fold is all the sentences of some meanings: in the first, the largest.
    """
    distinct = list({example.words: example for example in examples}.values())
    if len(distinct) < settings.fewest or not settings.held_out:
        return
    shuffled = [distinct[index] for index in rng.permutation(len(distinct))]
    groups: dict[Term, list[Example]] = defaultdict(list)
    for example in shuffled:
        groups[data.notation.meaning(example.term)].append(example)
    size = min(len(distinct) // FOLDS, settings.held_out)
    quota, count = settings.new_meanings * size, min(-(-settings.held_out // size), FOLDS)
    meanings = [meaning for meaning, own in groups.items() if 2 * len(own) <= quota]
    by_size = sorted(meanings, key=lambda meaning: -sum(1 for _ in meaning.walk()))
    for fold in range(count):
        held: list[Example] = []
        for meaning in by_size if fold == 0 and count > 1 else meanings[fold::count]:
            if len(held) < quota:
                held += groups[meaning]
        held += shuffled[fold * size :][: max(size - len(held), 0)]
        yield {example.words: example for example in held}
