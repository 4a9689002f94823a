"""A corpus as numbers, with the grammar that its units complete."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crpgram.corpus.kinds import Text, Words
from crpgram.errors import InputError
from crpgram.families.adaptor.binary import Compiled, compile_grammar
from crpgram.families.adaptor.layout import LABEL
from crpgram.families.adaptor.notation import CLASSES, Rule, Terminal
from crpgram.families.adaptor.scores import gold_marks
from crpgram.families.adaptor.settings import Repeats, Specification
from crpgram.families.adaptor.smoothing import annotate, choose_contexts, contexts_of, in_contexts
from crpgram.families.adaptor.units import MAX_UNITS, Splitter, is_vowel, listed_vowels
from crpgram.kit.compiled.jit import Records

MAX_TEXT = 20_000_000
"""Units in all the lines that are learned from."""
MAX_CHART = 100_000_000
"""Numbers in one chart, and in all the charts that are in use at once."""
OTHER, OTHER_VOWEL = "<other unit>", "<other vowel>"
"""They stand for all units that training did not see. No real unit has a space."""


@dataclass(frozen=True)
class Language:
    """A grammar with its units."""

    compiled: Compiled
    adapted: Words
    numbers: dict[str, int]
    vowels: set[str]
    splitter: Splitter
    contexts: dict[Words, int]
    """Empty unless the prior is `smoothed`."""

    def encode(self, units: Words) -> list[int]:
        """Refuses a line that is too long, or has a unit that no rule spells."""
        size = len(self.compiled.names)
        if len(units) > (limit := min(MAX_UNITS, math.isqrt(MAX_CHART // size))):
            cause = f"the line has {len(units):,} units, and the limit is {limit:,}"
            raise InputError(f"{cause}; put each utterance on a line of its own")
        line = [self.numbers[unit] if unit in self.numbers else self._other(unit) for unit in units]
        if not self.contexts:
            return line
        contexts = contexts_of(units, self.contexts)
        return [c * len(self.numbers) + unit for c, unit in zip(contexts, line, strict=True)]

    def decode(self, line: np.ndarray) -> Words:
        spellings = list(self.numbers)
        return tuple(spellings[unit] for unit in (line % len(spellings)).tolist())

    def log_spelling(self, units: Words) -> float:
        """Which units the `OTHER`s are: each byte of one, and then its end, is 1 of 257 choices."""
        unseen = [unit for unit in units if unit not in self.numbers]
        return -sum(len(unit.encode()) + 1 for unit in unseen) * math.log(257)

    def most_events(self, longest: int) -> int:
        """In one derivation. A binary tree has under twice as many spans as units."""
        return 2 * longest * self.compiled.depth

    def underivable(self, units: Words) -> str:
        cause = f"the grammar cannot derive '{''.join(units[:60])}{'...' * (len(units) > 60)}'"
        if self.vowels and not any(is_vowel(unit, self.vowels) for unit in units):
            return f"{cause}, which has none of the vowels"
        return cause

    def _other(self, unit: str) -> int:
        other = OTHER_VOWEL if is_vowel(unit, self.vowels) else OTHER
        if other not in self.numbers:
            raise InputError(f"the grammar cannot derive this line: no rule has '{unit}'")
        return self.numbers[other]


@dataclass(frozen=True)
class Data:
    language: Language
    text: np.ndarray
    """The units of all items, end to end."""
    edges: np.ndarray
    """Where each item starts, and where the last one stops."""
    lines: Records
    """An empty label for each line that is learned from. An item may give several, or none."""
    gold: np.ndarray | None
    """For each unit, whether a gold boundary comes before it. Only traces read this."""

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.edges).max(initial=1))


def make_data(corpus: Text, specification: Specification, repeats: Repeats) -> Data:
    if not len(corpus):
        raise InputError("there are no lines to learn from", corpus.source)
    items, has_gold = Splitter(terminals_of(specification)).read(corpus)
    language = make_language(specification, items)
    text, edges = pack(encode_corpus(language, corpus, items))
    lengths, times = np.diff(edges), _times(items, corpus.counts, repeats)
    if (total := lengths @ times.astype(float)) > MAX_TEXT:
        cause = f"there are {total:,.0f} units to learn from, and the limit is {MAX_TEXT:,}"
        advice = '; set repeats to "log" or "types"' * bool(corpus.counts)
        raise InputError(cause + advice, corpus.source)
    lines = np.zeros(times.sum(), LABEL)
    lines["start"], lines["length"] = np.repeat(edges[:-1], times), np.repeat(lengths, times)
    gold = np.fromiter(gold_marks(corpus, items), bool, len(text)) if has_gold else None
    return Data(language, text, edges, lines, gold)


def encode_corpus(language: Language, corpus: Text, items: Sequence[Words]) -> list[list[int]]:
    encoded = []
    for index, units in enumerate(items):
        try:
            encoded.append(language.encode(units))
        except InputError as error:
            raise corpus.error(index, error.cause) from None
    return encoded


def pack(lines: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The lines end to end, and their edges."""
    edges = np.cumsum([0, *map(len, lines)])
    return np.fromiter(itertools.chain(*lines), np.int32, edges[-1]), edges


def _times(items: Sequence[Words], counts: Sequence[int], repeats: Repeats) -> np.ndarray:
    """How often to learn from each item."""
    given = np.array(counts or [1] * len(items), np.int64)
    if repeats == "tokens":
        return given
    firsts: dict[Words, int] = {}
    totals = np.bincount([firsts.setdefault(x, n) for n, x in enumerate(items)], given, len(items))
    return (totals > 0).astype(np.int64) if repeats == "types" else np.frexp(totals)[1]


def terminals_of(specification: Specification) -> list[str]:
    return [child.unit for child in _children(specification) if isinstance(child, Terminal)]


def _children(specification: Specification) -> Iterator[str | Terminal]:
    return (child for rule in specification.written.rules for child in rule.children)


def make_language(specification: Specification, items: list[Words]) -> Language:
    """Give each class that the rules use its members. Without classes, the rules say it all."""
    rules, weight = list(specification.written.rules), specification.weight
    classes = [name for name in CLASSES if name in set(_children(specification))]
    units = sorted(set(terminals_of(specification)).union(*(items if classes else ())))
    vowels = set[str]()
    if {"<vowel>", "<consonant>"}.intersection(classes):
        vowels = listed_vowels(specification.vowels, units)
        if not vowels:
            raise InputError('this grammar needs to know the vowels: give --vowels "aeiou"')
    others = [OTHER] * bool(classes) + [OTHER_VOWEL] * bool(vowels)
    for unit, name in itertools.product([*units, *others], classes):
        own = "<vowel>" if unit == OTHER_VOWEL or is_vowel(unit, vowels) else "<consonant>"
        if name in ("<unit>", own):
            rules.append(Rule(name, (Terminal(unit),), weight, 0))
    adapted, hidden = tuple(specification.caches), specification.written.hidden
    if smoothing := specification.smoothing:
        rules = annotate(rules, smoothing)
    compiled = compile_grammar(rules, units + others, adapted, specification.cut, hidden)
    contexts = choose_contexts(items, smoothing, compiled.grammar) if smoothing else {}
    if contexts:
        compiled = compiled._replace(grammar=in_contexts(compiled.grammar, len(contexts)))
    numbers = {unit: number for number, unit in enumerate(units + others)}
    return Language(compiled, adapted, numbers, vowels, Splitter(units), contexts)
