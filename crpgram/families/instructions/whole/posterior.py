"""The whole grammars of a fit: draws, the likeliest, new pairs, and what an answer would teach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Pair, Words
from crpgram.corpus.limits import MAX_ITEMS
from crpgram.corpus.queries import query_words
from crpgram.errors import InputError
from crpgram.families.instructions.language.encoding import with_join
from crpgram.families.instructions.language.notation import JOIN
from crpgram.families.instructions.prediction.averaging import SampledPosterior
from crpgram.families.instructions.whole.grammar import WholeGrammar
from crpgram.families.instructions.whole.languages import new_pairs, require_whole
from crpgram.families.instructions.whole.running import Reader
from crpgram.families.instructions.whole.senses import Senses

MOST_READINGS, MOST_GRAMMARS = 256, 16
"""For each sample. Past these, the senses of ambiguous words are not all enumerated."""
DIGITS = 2
"""Of the bits. Sampling does not settle any more, so inputs that agree this far are tied."""


class PosteriorGrammars:
    def __init__(self, posterior: SampledPosterior) -> None:
        self._posterior, self._problem = posterior, posterior.problem
        self._words = (JOIN, *posterior.alphabet.spellings)

    def draw(self, count: int = 1, seed: int = 0) -> list[WholeGrammar]:
        """A word with several senses gets one, by its share of the word's tokens."""
        require_whole(count=count, seed=seed)
        rng, senses = np.random.default_rng(seed), self._senses
        samples = rng.choice(len(senses.weights), count, p=senses.weights)
        columns = [senses.pick(word, samples, rng.random(count)) for word in self._words]
        return [self._grammar(rows) for rows in np.transpose(columns)]

    def likeliest(self, count: int = 5) -> list[tuple[WholeGrammar, float]]:
        """The grammars that `draw` gives most often, with their shares."""
        require_whole(count=count)
        owners, within, readings = self._senses.readings(self._words, MOST_GRAMMARS)
        shares: dict[WholeGrammar, float] = defaultdict(float)
        for rows, share in zip(readings, within * self._senses.weights[owners], strict=True):
            shares[self._grammar(rows)] += float(share)
        return sorted(shares.items(), key=lambda entry: -entry[1])[:count]

    def pairs(self, count: int = 10, seed: int = 0) -> list[tuple[str, str]]:
        """Pairs with new inputs, all from one sample, in which each token draws its own sense."""
        require_whole(count=count, seed=seed)
        if count > MAX_ITEMS:
            raise InputError(f"that is more than the limit of {MAX_ITEMS:,} pairs")
        rng, senses, studied = np.random.default_rng(seed), self._senses, self._problem.corpus.pairs
        sample = rng.choice(len(senses.weights), 1, p=senses.weights)
        reader, inputs = Reader(self._problem, senses.rules), _Inputs(studied, rng)

        def output_of(sentence: Words) -> Words | None:
            reading = [senses.pick(word, sample, rng.random(1))[0] for word in with_join(sentence)]
            return reader.output(sentence, reading)

        taken = {pair.input for pair in studied}
        found = new_pairs(count, inputs.draw, output_of, taken) if studied else ()
        if len(found) < count:
            raise InputError(f"the grammar reads only {len(found):,} new inputs; ask for fewer")
        return [(" ".join(pair.input), " ".join(pair.output)) for pair in found]

    def suggest(self, inputs: Iterable[str | Sequence[str]]) -> list[dict[str, Any]]:
        """The inputs, each with the `bits` that its answer would teach: best, then short, first."""
        if isinstance(inputs, str):
            raise InputError("suggest takes a list of inputs, not one")
        sentences = [query_words(text, lambda: self._words) for text in inputs]
        known, bits = set(self._words), dict[Words, float]()
        by_unseen: dict[Words, set[Words]] = defaultdict(set)
        for sentence in sentences:
            by_unseen[tuple(sorted(set(sentence) - known))].add(sentence)
        for alike in by_unseen.values():
            senses = Senses(self._posterior, [JOIN, *sorted(set().union(*alike))])
            reader = Reader(self._problem, senses.rules)
            bits |= {each: round(_information(senses, reader, each), DIGITS) for each in alike}
        sentences.sort(key=lambda sentence: (-bits[sentence], len(sentence)))
        return [{"input": " ".join(sentence), "bits": bits[sentence]} for sentence in sentences]

    @cached_property
    def _senses(self) -> Senses:
        return Senses(self._posterior, self._words)

    def _grammar(self, rows: np.ndarray) -> WholeGrammar:
        return WholeGrammar(self._problem, self._words, self._senses.rules.take(rows))


def _information(senses: Senses, reader: Reader, sentence: Words) -> float:
    """I(answer; sample) = H(answer) - H(answer | sample), in bits. No output is an answer too."""
    owners, within, readings = senses.readings(with_join(sentence), MOST_READINGS)
    answers = np.unique(reader.digests(sentence, readings), return_inverse=True)[1]
    both = np.unique(answers * len(senses.weights) + owners, return_inverse=True)[1]
    joint = within * senses.weights[owners]
    given_sample = _entropy(np.bincount(both, joint)) - _entropy(senses.weights)
    return max(0.0, _entropy(np.bincount(answers, joint)) - given_sample)


def _entropy(probabilities: np.ndarray) -> float:
    possible = probabilities[probabilities > 0]
    return float(-possible @ np.log2(possible))


class _Inputs:
    """Inputs like those of training, of which the model itself has no story.

    A word is followed as it was in training. After n tokens of it, any word may follow instead,
    with probability 1 / (n + 1). None is longer than the longest there, if that has three words.
    """

    def __init__(self, pairs: Sequence[Pair], rng: Generator) -> None:
        self._following: dict[str, list[str]] = defaultdict(list)
        for sentence in dict.fromkeys(pair.input for pair in pairs):
            for word, following in zip((JOIN, *sentence), (*sentence, JOIN), strict=True):
                self._following[word].append(following)
        self._words, self._rng = list(self._following), rng
        self._longest = max([3, *(len(pair.input) for pair in pairs)])

    def draw(self) -> Words:
        while True:
            sentence = [self._after(JOIN)]
            while sentence[-1] != JOIN and len(sentence) <= self._longest:
                sentence.append(self._after(sentence[-1]))
            if sentence[-1] == JOIN and sentence[1:]:
                return tuple(sentence[:-1])

    def _after(self, word: str) -> str:
        seen = self._following[word]
        choices = seen if self._rng.random() * (len(seen) + 1) >= 1 else self._words
        return choices[int(self._rng.random() * len(choices))]
