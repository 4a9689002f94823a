"""A corpus as arrays of integers, which the chains share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Instructions, Pair, Words
from crpgram.errors import InputError
from crpgram.families.instructions.language.alphabet import Alphabet
from crpgram.families.instructions.language.integers import LIMBS
from crpgram.families.instructions.language.notation import JOIN, WrittenRule

MAX_SYMBOLS = 30_000


class Ragged(NamedTuple):
    """Sequences laid end to end. `spans` has the start and the stop of each."""

    values: np.ndarray
    spans: np.ndarray

    @classmethod
    def cut(cls, values: np.ndarray, lengths: Sequence[int] | np.ndarray) -> Ragged:
        stops = np.cumsum(lengths, dtype=np.int64)
        return cls(values, np.column_stack([stops - np.asarray(lengths, np.int64), stops]))

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def at(self, index: int) -> np.ndarray:
        return self.values[slice(*self.spans[index])]

    def reordered(self, order: np.ndarray) -> Ragged:
        sizes = self.lengths[order]
        shifts = np.repeat(self.spans[order, 1] - np.cumsum(sizes), sizes)
        return Ragged.cut(self.values[np.arange(len(shifts)) + shifts], sizes)


@dataclass(frozen=True)
class Encoded:
    pairs: tuple[Pair, ...]
    words: dict[tuple[int, str], int]
    """The number of each (episode, word). Clamped words come last. A lone corpus is episode 0."""
    alphabet: Alphabet
    inputs: Ragged
    """With a token of juxtaposition before each input of several words."""
    outputs: Ragged
    episodes: int

    @property
    def symbols(self) -> Words:
        return self.alphabet.symbols


def encode(
    episodes: Sequence[Instructions], clamped: Sequence[WrittenRule], largest: int
) -> Encoded:
    pairs = tuple(chain.from_iterable(episodes))
    given = [(number, rule.word) for number in range(len(episodes)) for rule in clamped]
    sentences = [[with_join(pair.input) for pair in episode] for episode in episodes]
    found = {(n, word) for n, each in enumerate(sentences) for word in {JOIN}.union(*each)}
    words = dict(zip([*sorted(found - set(given)), *given], count()))
    lexicons: list[dict[str, int]] = [{} for _ in episodes]
    for (number, word), index in words.items():
        lexicons[number][word] = index
    tokens = (map(x.__getitem__, chain(*each)) for x, each in zip(lexicons, sentences, strict=True))
    inputs = Ragged.cut(np.fromiter(chain(*tokens), np.int32), [*map(len, chain(*sentences))])
    spellings = {word for _, word in words} | {written.rule.closer for written in clamped}
    symbols = () if largest else _symbols(episodes, clamped)
    alphabet = Alphabet(symbols, tuple(sorted(spellings - {JOIN})), largest)
    for episode in episodes:
        require_numbers(episode, alphabet)
    outputs = encode_outputs([pair.output for pair in pairs], alphabet)
    return Encoded(pairs, words, alphabet, inputs, outputs, len(episodes))


def _symbols(episodes: Sequence[Instructions], clamped: Sequence[WrittenRule]) -> Words:
    shown = (pair.output for episode in episodes for pair in episode)
    listed, declared = (e.symbols for e in episodes), (each.rule.symbols() for each in clamped)
    symbols = tuple(sorted(set().union(*shown, *listed, *declared)))
    if not symbols:
        cause = "the corpus shows no output symbol; declare some with --symbols"
        raise InputError(cause, episodes[0].source)
    if len(symbols) > MAX_SYMBOLS:
        cause = f"{len(symbols):,} output symbols are more than the limit of {MAX_SYMBOLS:,}"
        raise InputError(cause, episodes[0].source)
    return symbols


def require_numbers(episode: Instructions, alphabet: Alphabet) -> None:
    """Where meanings are numbers, refuse an output that is none."""
    for index, pair in enumerate(episode if alphabet.largest else ()):
        try:
            alphabet.encode(pair.output)
        except InputError as error:
            raise episode.error(index, f"the output {error.cause}") from None


def with_join(sentence: Words) -> Words:
    return (JOIN, *sentence) if len(sentence) > 1 else sentence


def encode_outputs(outputs: Sequence[Words], alphabet: Alphabet) -> Ragged:
    if alphabet.largest:
        numbers: Iterable[int] = chain.from_iterable(map(alphabet.encode, outputs))
        return Ragged.cut(np.fromiter(numbers, np.int16), [LIMBS] * len(outputs))
    known = {symbol: alphabet.number(symbol) for symbol in set().union(*outputs)}
    numbers = map(known.__getitem__, chain.from_iterable(outputs))
    return Ragged.cut(np.fromiter(numbers, np.int16), [*map(len, outputs)])
