"""Grammars from the prior, and the study items and queries of their languages."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Instructions, Pair, Words
from crpgram.corpus.limits import MAX_ITEMS, MAX_SENTENCE
from crpgram.errors import InputError
from crpgram.families.instructions.model import InstructionModel
from crpgram.families.instructions.prior.grammar import NO_WORD
from crpgram.families.instructions.sampler.evidence import MOST_EXCLUSIVITY, draw_from_prior
from crpgram.families.instructions.sampler.snapshots import take_sample
from crpgram.families.instructions.whole.grammar import WholeGrammar
from crpgram.inference.settings import require

WORDS, SYMBOLS = ("dax", "lug", "wif", "zup", "fep", "blicket", "kiki"), ("R", "G", "B", "Y")
RESERVED = re.compile(r"[ux]\d\??|->|_|#|(?i:(in|out):.*)|.*[][(){}|].*")
"""What a rule or an episode file would take for its own notation."""
MOST_MISSES, MOST_GRAMMARS = 500, 100
"""Inputs in a row that give no new pair, and grammars in a row that give too few."""


@dataclass(frozen=True)
class Language:
    """It prints as an episode file."""

    grammar: WholeGrammar
    episode: Instructions
    """The study items, the queries and the symbols; nothing of the grammar."""

    def __str__(self) -> str:
        study, queries, symbols = self.episode.items, self.episode.queries, self.episode.symbols
        allowed = [" ".join(("allowed outputs:", *symbols))] * bool(symbols)
        lines = ["*SUPPORT*", *map(as_line, study), "", "*QUERY*", *map(as_line, queries or ())]
        return "\n".join([*lines, "", "*GRAMMAR*", *allowed, *self.grammar.rules])


class PriorGrammars:
    """A model's prior over the grammars of a vocabulary."""

    def __init__(self, model: InstructionModel, words: Words | None, symbols: Words | None) -> None:
        is_numeric = model.base.largest_number > 0
        if is_numeric and symbols is not None:
            raise InputError("this model's outputs are numbers, so it takes no symbols")
        words = tuple(dict.fromkeys(WORDS if words is None else words))
        symbols = () if is_numeric else SYMBOLS if symbols is None else symbols
        require(len(words) > 1, "words", 'two or more, as in "dax lug fep"', " ".join(words))
        require(is_numeric or bool(symbols), "symbols", 'one or more, as in "R G"', "")
        for name in filter(RESERVED.fullmatch, words + symbols):
            raise InputError(f"'{name}' cannot be a word or a symbol, since rules are written so")
        limit, exclusivity = MOST_EXCLUSIVITY, model.exclusivity
        require(abs(exclusivity) <= limit, "exclusivity", f"at most {limit:g} here", exclusivity)
        # The story seats one token of each word. No output is looked at.
        item = Pair(words, ("0",) * is_numeric)
        self._problem = model.prepare(Instructions((item,), symbols=symbols))
        self._words = words

    def draw(self, count: int = 1, seed: int = 0) -> list[WholeGrammar]:
        """Independent draws. Each word gets the sense that its first token would."""
        require_whole(count=count, seed=seed)
        rng = np.random.default_rng(seed)
        return [self._draw(rng) for _ in range(count)]

    def languages(
        self, count: int = 1, seed: int = 0, *, study: int = 14, queries: int = 10, longest: int = 5
    ) -> list[Language]:
        """Grammars, each with pairs whose inputs all differ and have up to `longest` words.

        A grammar that reads too few inputs is passed over.
        """
        require_whole(count=count, seed=seed, study=study, queries=queries, longest=longest)
        require(1 <= longest <= MAX_SENTENCE, "longest", f"from 1 to {MAX_SENTENCE:,}", longest)
        require(study > 0, "study", "at least 1", study)
        if count * (study + queries) > MAX_ITEMS:
            raise InputError(f"that is more than the limit of {MAX_ITEMS:,} pairs")
        if study + queries > sum(len(self._words) ** (n + 1) for n in range(min(longest, 30))):
            raise InputError(_too_few(study + queries, longest))
        rng = np.random.default_rng(seed)
        return [self._language(study, queries, longest, rng) for _ in range(count)]

    def _draw(self, rng: Generator) -> WholeGrammar:
        rules, counts, _ = take_sample(draw_from_prior(self._problem, rng).state)
        names, is_table = list(self._problem.corpus.words), counts["word"] != NO_WORD
        words = [names[number][1] for number in counts["word"][is_table]]
        return WholeGrammar(self._problem, words, rules[is_table])

    def _language(self, study: int, queries: int, longest: int, rng: Generator) -> Language:
        def any_input(words: Sequence[str]) -> Words:
            draws = rng.random(1 + int(rng.random() * longest))
            return tuple(words[int(u * len(words))] for u in draws.tolist())

        for _ in range(MOST_GRAMMARS):
            grammar = self._draw(rng)
            items = new_pairs(study, partial(any_input, self._words), grammar.output, ())
            if len(items) < study:
                continue
            inputs = {pair.input for pair in items}
            shown = sorted(set().union(*inputs))
            asked = new_pairs(queries, partial(any_input, shown), grammar.output, inputs)
            if len(asked) == queries:
                symbols = self._problem.corpus.symbols
                return Language(grammar, Instructions(items, "", asked, symbols))
        raise InputError(_too_few(study + queries, longest))


def new_pairs(
    count: int,
    draw_input: Callable[[], Words],
    output_of: Callable[[Words], Words | None],
    taken: Collection[Words],
) -> tuple[Pair, ...]:
    """So many pairs, or fewer if new inputs with an output are too rare. The short come first."""
    found: dict[Words, Words] = {}
    misses = 0
    while len(found) < count and misses < MOST_MISSES:
        sentence, misses = draw_input(), misses + 1
        is_new = sentence not in found and sentence not in taken
        if is_new and (output := output_of(sentence)) is not None:
            found[sentence], misses = output, 0
    return tuple(Pair(sentence, found[sentence]) for sentence in sorted(found, key=len))


def as_line(pair: Pair) -> str:
    return " ".join(("IN:", *pair.input, "OUT:", *pair.output))


def require_whole(**numbers: int) -> None:
    for name, value in numbers.items():
        is_whole = isinstance(value, int | np.integer) and value >= 0
        require(is_whole, name, "a whole number, 0 or more", value)


def _too_few(pairs: int, longest: int) -> str:
    cause = f"these grammars do not read {pairs:,} different inputs of up to {longest} words"
    return f"{cause}; ask for fewer items, longer ones or more words"
