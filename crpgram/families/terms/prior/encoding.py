"""From words and terms to the numbers and records that kernels read.

Saved runs hold these numbers, so a change to how they are given out needs a migration.
"""

from __future__ import annotations

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.terms.notation.layer import Example, Notation
from crpgram.families.terms.notation.names import PARTS, Made, form_of, parts_of
from crpgram.families.terms.notation.pieces import unfused
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prior import records
from crpgram.families.terms.prior.contexts import TOP, Contexts, Setting, chains
from crpgram.families.terms.prior.records import (
    COMMON,
    ITEM,
    NEW_PHRASE,
    NODE,
    PHRASE,
    TOKEN,
    Pairs,
)
from crpgram.families.terms.prior.spelling import (
    Style,
    find_names,
    find_styles,
    stem_of,
)
from crpgram.inference.settings import require
from crpgram.kit.compiled.interning import Interned
from crpgram.kit.compiled.jit import Records

Name = TypeVar("Name", bound=Hashable)
NO_PART = -1
REMEMBERED = 20_000
"""Nodes whose records are kept at hand, since candidate terms repeat them."""


@dataclass(frozen=True)
class Base:
    spelling: float
    stem: float
    new_heads: float
    renaming: float
    style_examples: int

    def __post_init__(self) -> None:
        require(0 <= self.spelling < 1, "spelling", "at least 0 and below 1", self.spelling)
        rest = 1 - self.spelling
        require(0 <= self.stem < rest, "stem", f"at least 0 and below {rest:g}", self.stem)
        require(0 < self.new_heads < 1, "new_heads", "above 0 and below 1", self.new_heads)
        require(0 <= self.renaming <= 1, "renaming", "between 0 and 1", self.renaming)
        require(self.style_examples >= 0, "style_examples", "0 or more", self.style_examples)


class Encoding:
    """A training corpus as records, and the means to encode other pairs in the same way.

    Heads, frames and roles count from 1. A name that the corpus lacks gets the next number.
    """

    def __init__(
        self, notation: Notation, examples: Sequence[Example], base: Base, is_cached: bool
    ) -> None:
        self.base, self.notation, self.examples = base, notation, examples
        self.terms = [example.tree for example in examples]
        self.sentences = [example.words for example in examples]
        self.memo: dict[str, Any] = {}
        """What prediction works out from the data alone, and so only once."""
        self._number_words()
        nodes = [node for term in self.terms for node in term.walk()]
        self.head_counts = Counter(node.head for node in nodes)
        self.uses = {(node.head, node.roles) for node in nodes}
        """Each head with each of its frames."""
        self.heads = _numbered(self.head_counts, TOP + 1)
        self.frames = _numbered((node.roles for node in nodes), TOP + 1)
        roles = (role or n for frame in self.frames for n, role in enumerate(frame or ()))
        self.roles = _numbered(roles, TOP + 1)
        flat = [self._flatten(example.tree, example.is_sentence) for example in examples]
        settings = {setting for term in flat for _, setting, _ in term}
        keys = (key for setting in settings for chain in chains(setting) for key in chain)
        self.contexts = Contexts(keys, is_cached)
        size, unspelt = len(self.words) + 1, 1 - base.spelling - base.stem
        self.common = np.array([(1 / (len(self.frames) + 1), 1 / size, unspelt / size)], COMMON)
        self.names = find_names(self.sentences, self.terms)
        self._spellings = {head: self._spelling(head) for head in self.heads}
        nodes, node_starts = self._nodes(flat, {})
        items = np.zeros(len(flat) + 1, ITEM)
        items["node"] = node_starts
        items["token"][1:] = np.cumsum([len(words) + 1 for words in self.sentences])
        self.pairs = Pairs(items, nodes, self._tokens, self.common)

    def __getstate__(self) -> dict[str, Any]:
        """An answer keeps its encoding, and may be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_rows"} | {"memo": {}}

    # Words

    def tokens(self, words: Words) -> Records:
        """A sentence's tokens, and the one that ends it."""
        tokens = self._bare_tokens([words])
        for length, known in enumerate(self._phrases, 1):
            self._name_phrases(tokens, length, known)
        return tokens

    def phrase(self, number: int) -> Words:
        """The words of a phrase that some training sentence has."""
        if number == records.NO_WORDS:
            return ()
        keys = self._phrase_keys
        shorter, word = divmod(int(keys[number - NEW_PHRASE - 1]), len(self.words) + 1)
        return (*self.phrase(shorter), self._word_list[word])

    def phrase_words(self, numbers: np.ndarray) -> np.ndarray:
        """[place from the end, phrase]: the number of each word, or -1 past the first."""
        keys, rows = np.r_[[0] * (NEW_PHRASE + 1), self._phrase_keys].astype(np.int64), []
        for _ in range(PHRASE):
            shorter, last = np.divmod(keys[numbers], len(self.words) + 1)
            rows.append(np.where(numbers > NEW_PHRASE, last, -1))
            numbers = shorter
        return np.array(rows)

    def _number_words(self) -> None:
        counts = Counter(word for words in self.sentences for word in words)
        self.words, self._word_list = _numbered(counts, 0), list(counts)
        self._frequencies = (np.array([*counts.values(), 0]) + 1) / (
            counts.total() + len(counts) + 1
        )
        self._forms, self._stems = (
            Counter(_code(of(w)) for w in counts) for of in (form_of, stem_of)
        )
        self._phrases: list[np.ndarray] = []
        self._tokens = self._bare_tokens(self.sentences)
        for length in range(1, PHRASE + 1):
            keys = self._extensions(self._tokens, length)
            self._phrases.append(np.unique(keys[keys >= 0]))
            self._name_phrases(self._tokens, length, self._phrases[-1])
        self._phrase_keys = np.concatenate(self._phrases)

    def _bare_tokens(self, sentences: Sequence[Words]) -> Records:
        spelt = [word for words in sentences for word in (*words, "")]
        tokens, unknown = np.zeros(len(spelt), TOKEN), len(self.words)
        tokens["word"] = [self.words.get(word, unknown) for word in spelt]
        tokens["form"] = [_code(form_of(word)) for word in spelt]
        tokens["stem"] = [_code(stem_of(word)) for word in spelt]
        tokens["is_unseen"] = tokens["word"] == unknown
        tokens["frequency"] = self._frequencies[tokens["word"]]
        return tokens

    def _extensions(self, tokens: Records, length: int) -> np.ndarray:
        """A key for the phrase of this length at each token, or -1 if it cannot be a known one."""
        unknown = len(self.words)
        shorter = tokens["phrases"][:, length - 1].astype(np.int64)
        last = np.concatenate([tokens["word"], [unknown] * PHRASE])[length - 1 :][: len(tokens)]
        is_new = (last == unknown) | (shorter == NEW_PHRASE)
        return np.where(is_new, -1, shorter * (unknown + 1) + last)

    def _name_phrases(self, tokens: Records, length: int, known: np.ndarray) -> None:
        keys = self._extensions(tokens, length)
        first = NEW_PHRASE + 1 + sum(map(len, self._phrases[: length - 1]))
        places = np.searchsorted(known, keys)
        is_known = places < np.searchsorted(known, keys, "right")
        tokens["phrases"][:, length] = np.where(is_known, first + places, NEW_PHRASE)

    # Terms

    def candidates(
        self, terms: Sequence[Term], tokens: Records, names: Mapping[str, float]
    ) -> Pairs:
        """Several terms for one sentence. `names` has the base probabilities of new heads."""
        nodes, starts = self._nodes([self._flatten(term) for term in terms], names)
        items = np.zeros(len(starts), ITEM)
        items["node"] = starts
        return Pairs(items, nodes, tokens, self.common)

    def alone(self, heads: Sequence[str], names: Mapping[str, float]) -> Records:
        """A node for each head, outside any term."""
        number = len(self.heads) + 1
        flat = [(h, Setting(self.heads.get(h, number), 0, 0, -1, -1, -1, 0, -1), 0) for h in heads]
        return self._nodes([flat], names)[0]

    def _flatten(self, term: Term, is_sentence: bool = True) -> list[tuple[str, Setting, int]]:
        """Each node's head, its setting and its first argument, level by level."""
        heads, frames, roles = self.heads, self.frames, self.roles
        flat, queue = [], [(term, TOP, TOP, TOP, 0, TOP)]
        if not is_sentence:  # an entry of the lexicon says nothing about whole terms
            above = len(heads) + 2
            queue = [(term, len(roles) + 2, above, len(frames) + 2, 0, above)]
        for node, role, parent, parent_frame, place, neighbour in queue:
            head = heads.get(node.head, len(heads) + 1)
            frame, arity = frames.get(node.roles, len(frames) + 1), len(node.arguments)
            setting = Setting(head, frame, arity, role, parent, parent_frame, place, neighbour)
            flat.append((node.head, setting, len(queue)))
            before = parent
            for n, argument in enumerate(node.arguments):
                its_role = roles.get((node.roles or ())[n] or n, len(roles) + 1)
                queue.append((argument, its_role, head, frame, n, before))
                before = heads.get(argument.head, len(heads) + 1)
        return flat

    def _nodes(
        self, terms: Sequence[Sequence[tuple[str, Setting, int]]], names: Mapping[str, float]
    ) -> tuple[Records, np.ndarray]:
        row = self._rows
        rows = [row(head, node, names.get(head)) for term in terms for head, node, _ in term]
        nodes = np.frombuffer(bytearray().join(rows), NODE)
        nodes["first"] = [first for term in terms for _, _, first in term]
        return nodes, np.cumsum([0, *map(len, terms)])

    def _row(self, head: str, node: Setting, as_name: float | None) -> bytes:
        if head in self.heads:
            base, spelling = (1 - self.base.new_heads) / len(self.heads), self._spellings[head]
        else:
            base, spelling = as_name or self.name_base(1, None), self._spelling(head)
        restaurants = self.contexts.chains(node)
        row = node.head, node.frame, node.arity, 0, base, *restaurants, *spelling, 0.0
        return np.array([row], NODE).tobytes()

    def _spelling(self, head: str) -> tuple[Any, ...]:
        """A NODE's fields for its spelling. Words that are spelt alike share the base's favour."""
        forms, stems = ({_code(of(part)) for part in parts_of(head)} for of in (form_of, stem_of))
        codes = [[*sorted(kind), *[NO_PART] * PARTS][:PARTS] for kind in (forms, stems)]
        same = sum(max(self._forms[form], 1) for form in forms) or 1
        alike = sum(max(self._stems[stem], 1) for stem in stems) or 1
        if head not in self.heads:  # it was made from its words, and its own base paid for them
            return *codes, 1 / same, 0.0, 0.0
        unseen = self.base.renaming if head in self.names else 1.0
        return *codes, self.base.spelling / same, self.base.stem / alike, unseen

    def name_base(self, words: int, style: Style | None) -> float:
        """The base probability of a new head that is spelt from so many words."""
        share = self.styles[style] if style else 1 / (len(self.heads) + 1)
        return self.base.new_heads * share / (len(self.words) + 1) ** words

    @cached_property
    def styles(self) -> dict[Style, float]:
        examples: dict[str, list[Words]] = defaultdict(list)
        for example in self.examples:
            for head in (node.head for node in unfused(example.tree).walk()):
                if not isinstance(head, Made) and len(examples[head]) < self.base.style_examples:
                    examples[head].append(example.spelt)
        return find_styles(examples)

    @cached_property
    def table(self) -> Interned:
        return self.contexts.table()

    @cached_property
    def _rows(self) -> Callable[[str, Setting, float | None], bytes]:
        return lru_cache(REMEMBERED)(self._row)


def _numbered(names: Iterable[Name], first: int) -> dict[Name, int]:
    return {name: number for number, name in enumerate(dict.fromkeys(names), first)}


def _code(text: str) -> int:
    """A number for comparing spellings. Two that share one merely count as alike."""
    return zlib.crc32(text.encode()) >> 1
