"""Answering some training sentences without having learned from them, to fit the weights."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.layer import Example
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prediction.expecting import Part, parts_in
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

    So a share of each fold is whole groups: all the sentences of some meanings, or all those that
    put some head under some parent. In the first of several folds they are the largest meanings.
    """
    distinct = list({example.words: example for example in examples}.values())
    if len(distinct) < settings.fewest or not settings.held_out:
        return
    shuffled = [distinct[index] for index in rng.permutation(len(distinct))]
    size = min(len(distinct) // FOLDS, settings.held_out)
    quota, count = settings.new_meanings * size, min(-(-settings.held_out // size), FOLDS)
    of_meaning: dict[Term, list[Example]] = defaultdict(list)
    for example in shuffled:
        of_meaning[data.notation.meaning(example.term)].append(example)
    meanings, pairs = (
        [group for group in groups if 2 * len(group) <= quota]
        for groups in (of_meaning.values(), _by_pair(shuffled))
    )
    by_size = sorted(meanings, key=lambda group: -sum(1 for _ in group[0].term.walk()))
    for fold in range(count):
        held: dict[Words, Example] = {}
        if fold == 0 and count > 1:
            _fill(held, by_size, quota)
        _fill(held, pairs[fold::count], quota / 2)
        _fill(held, meanings[fold::count], quota)
        _fill(held, ([example] for example in shuffled[fold * size :]), size)
        yield held


def _by_pair(examples: Sequence[Example]) -> list[list[Example]]:
    """The sentences of each pair of parent and head, if both heads mostly occur apart."""
    having: dict[Part, list[Example]] = defaultdict(list)
    for example in examples:
        for part in dict.fromkeys(parts_in(example.tree)):
            having[part].append(example)
    return [
        group
        for part, group in having.items()
        if len(part) == 2 and all(2 * len(group) <= len(having.get((h,), ())) for h in part)
    ]


def _fill(held: dict[Words, Example], groups: Iterable[list[Example]], size: float) -> None:
    for group in groups:
        if len(held) >= size:
            return
        held |= {example.words: example for example in group}
