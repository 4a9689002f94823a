"""A corpus as arrays of integers, which the chains share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from crpgram.corpus.kinds import Instructions, Pair, Words
from crpgram.errors import InputError
from crpgram.families.instructions.alphabet import Alphabet
from crpgram.families.instructions.integers import LIMBS
from crpgram.families.instructions.notation import JOIN, WrittenRule

MAX_SYMBOLS = 30_000


@dataclass(frozen=True)
class Ragged:
    """Sequences laid end to end. `spans` has the start and the stop of each."""

    values: np.ndarray
    spans: np.ndarray

    @classmethod
    def of(cls, values: Iterable[int], lengths: Iterable[int], dtype: type) -> Ragged:
        sizes = np.fromiter(lengths, np.int64)
        stops = np.cumsum(sizes)
        return cls(np.fromiter(values, dtype), np.column_stack([stops - sizes, stops]))

    @property
    def lengths(self) -> np.ndarray:
        return self.spans[:, 1] - self.spans[:, 0]

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[slice(*self.spans[index])]

    def reordered(self, order: np.ndarray) -> Ragged:
        sizes = self.lengths[order]
        stops = np.cumsum(sizes)
        shifts = np.repeat(self.spans[order, 1] - stops, sizes)
        values = self.values[np.arange(len(shifts)) + shifts]
        return Ragged(values, np.column_stack([stops - sizes, stops]))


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
    found = {
        (number, word)
        for number, episode in enumerate(episodes)
        for word in {JOIN, *chain.from_iterable(pair.input for pair in episode)}
    }
    words = dict(zip([*sorted(found - set(given)), *given], count()))
    lexicons: list[dict[str, int]] = [{} for _ in episodes]
    for (number, word), index in words.items():
        lexicons[number][word] = index
    tokens = chain.from_iterable(
        map(lexicon.__getitem__, chain.from_iterable(with_join(pair.input) for pair in episode))
        for lexicon, episode in zip(lexicons, episodes, strict=True)
    )
    inputs = Ragged.of(tokens, (len(with_join(pair.input)) for pair in pairs), np.int32)
    spellings = {word for _, word in words} | {written.rule.closer for written in clamped}
    symbols = () if largest else _symbols(episodes, clamped)
    alphabet = Alphabet(symbols, tuple(sorted(spellings - {JOIN})), largest)
    for episode in episodes:
        require_numbers(episode, alphabet)
    outputs = encode_outputs([pair.output for pair in pairs], alphabet)
    return Encoded(pairs, words, alphabet, inputs, outputs, len(episodes))


def _symbols(episodes: Sequence[Instructions], clamped: Sequence[WrittenRule]) -> Words:
    shown = chain.from_iterable(pair.output for episode in episodes for pair in episode)
    listed = chain.from_iterable(episode.symbols for episode in episodes)
    declared = chain.from_iterable(written.rule.symbols() for written in clamped)
    symbols = tuple(sorted({*shown, *listed, *declared}))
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
        numbers = chain.from_iterable(map(alphabet.encode, outputs))
        return Ragged.of(numbers, [LIMBS] * len(outputs), np.int16)
    known = {symbol: alphabet.number(symbol) for symbol in set().union(*outputs)}
    return Ragged.of(
        map(known.__getitem__, chain.from_iterable(outputs)), map(len, outputs), np.int16
    )
