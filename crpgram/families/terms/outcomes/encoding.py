"""From items to the records that kernels read. Saved runs hold these numbers."""

from __future__ import annotations

import copy
import json
import threading
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from crpgram.corpus.kinds import Outcomes, Pair, Words
from crpgram.corpus.worlds import NO_WORLD, outcome_text, world_of
from crpgram.errors import InputError
from crpgram.families.terms.notation.sentences import Folding
from crpgram.families.terms.outcomes.forest import CELL, Forest, Grower, Results
from crpgram.families.terms.outcomes.operations import Head
from crpgram.families.terms.prior.contexts import Contexts, Key, Level
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    COMMON,
    NEW_PHRASE,
    NO_WORDS,
    NODE,
    OWN,
    PHRASE,
    TOKEN,
)
from crpgram.inference.posterior import clip
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.compiled.jit import Records, record

MAX_WORDS = 100
MAX_SPANS = 30_000_000
"""Entries in the chart of one item."""
ITEM = record(token=np.int64, cell=np.int64, edge=np.int64)
"""Where an item's records start. A last token, past the words, ends each sentence."""
_FILLERS_BY_HEAD = {
    "phrases": Level.MARKERS_BY_HEAD,
    "lengths": Level.LENGTHS_MARKER_BY_HEAD,  # these two exist only where fillers are not cached
    "words": Level.WORDS_MARKER_BY_HEAD,
}


class Grammar(NamedTuple):
    heads: Records
    """A NODE for each, with the restaurants of its order, its own phrase and the fillers."""
    slots: np.ndarray
    """The chain from which each slot draws its head."""
    common: Records


class Items(NamedTuple):
    """Sentences with their forests, end to end. Each forest counts its own cells and edges."""

    starts: Records
    tokens: Records
    forest: Forest


class Vocabulary:
    """Numbers phrases as they are met. A word has the number of its phrase."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str], int] = {}
        self.phrases: list[Words] = [(), ()]
        self.words: dict[str, int] = {}

    def copy(self) -> Vocabulary:
        other = Vocabulary()
        vars(other).update({name: copy.copy(own) for name, own in vars(self).items()})
        return other

    def tokens(self, words: Words, is_learning: bool = False) -> Records:
        numbers, rows = self._numbers, []
        for start in range(len(words) + 1):
            row = [NO_WORDS]
            for word in words[start : start + PHRASE]:
                if is_learning and (row[-1], word) not in numbers:
                    numbers[row[-1], word] = len(self.phrases)
                    self.phrases.append((*self.phrases[row[-1]], word))
                    self.words |= {word: len(self.phrases) - 1} if len(row) == 1 else {}
                row.append(numbers.get((row[-1], word), NEW_PHRASE))
            rows.append(row + [NEW_PHRASE] * (PHRASE + 1 - len(row)))
        tokens = np.zeros(len(rows), TOKEN)
        tokens["phrases"] = rows
        tokens["word"] = tokens["phrases"][:, 1]
        return tokens

    def phrase_words(self, numbers: np.ndarray) -> np.ndarray:
        """[place, phrase]: the number of each word, or -1 past the last."""
        rows = [[*map(self.words.get, self.phrases[n]), *[-1] * PHRASE][:PHRASE] for n in numbers]
        return np.array(rows, np.int64).reshape(-1, PHRASE).T


class Encoding:
    """A corpus under some operations. Forests wait to be used, as answers need none of them."""

    def __init__(
        self, corpus: Outcomes, grower: Grower, folding: Folding, one_word: float, is_cached: bool
    ) -> None:
        self.corpus, self.grower, self.folding = corpus, grower, folding
        self.heads = grower.operations.heads
        self.vocabulary, self.sentences = Vocabulary(), list[Records]()
        self.sentences += (self._learn(pair.input) for pair in corpus)
        chains = list(map(_chains, range(len(self.heads)), self.heads))
        slots = [
            [Key(Level.HEADS_BY_PARENT, slot), Key(Level.HEADS_BY_ROLE, kind)]
            for slot, kind in enumerate(grower.operations.slots)
        ]
        every = [*slots, *(chain for own in chains for chain in own.values())]
        self.contexts = Contexts((key for chain in every for key in chain), is_cached)
        self._nodes = np.zeros(len(self.heads), NODE)
        kinds = [head.type for head in self.heads]
        self._nodes["head_base"] = 1 / np.bincount(kinds)[kinds]
        self._nodes["arity"] = [len(head.arguments) for head in self.heads]
        self._nodes["one_word"] = one_word
        for node, own in zip(self._nodes, chains, strict=True):
            for (name, kind), chain in own.items():
                node[name][kind] = self.contexts.chain(chain)
        self._slots = np.array(list(map(self.contexts.chain, slots)), np.int32)
        self._items: Items | None = None
        self._lock = threading.Lock()

    @property
    def grammar(self) -> Grammar:
        """The base is uniform over the words heard so far, and one more for all others."""
        base = 1 / (len(self.vocabulary.words) + 1)
        return Grammar(self._nodes, self._slots, np.array([(0.0, base, base)], COMMON))

    @property
    def items(self) -> Items:
        with self._lock:
            if self._items is None:
                forests = map(self._forest_of_item, range(len(self.corpus)))
                self._items = self.joined(zip(self.sentences, forests, strict=True))
            return self._items

    @property
    def unexplained(self) -> list[int]:
        """The items of the corpus whose outcome no meaning gives."""
        sizes = np.diff(self.items.starts["cell"][: len(self.corpus) + 1])
        return np.flatnonzero(sizes == 0).tolist()

    @cached_property
    def idle_items(self) -> int:
        """How many leave the world as it was."""
        return sum(output == unchanged(given) for given, (output,) in self.corpus)

    def words(self, given: Words) -> Words:
        if len(words := self.folding.folded(tuple(given))) > MAX_WORDS:
            limit = f"the limit of {MAX_WORDS} for outcomes"
            raise InputError(f"'{clip(given)}' has {len(words)} words, more than {limit}")
        return words

    def results(self, given: Words) -> Results:
        operations, world = self.grower.operations, world_of(given)
        if world == NO_WORLD and operations.takes_world:
            advice = "give it under the key 'world', or for a typed input with --world"
            raise InputError(f"the operations take a world, but there is none; {advice}")
        return self.grower.results(world if operations.takes_world else NO_WORLD)

    def forest(self, results: Results, outcomes: Iterable[str], words: int) -> Forest:
        """Of those outcomes that some meaning gives."""
        values = sorted(results.outcomes[text] for text in outcomes if text in results.outcomes)
        forest = self.grower.forest(results, values)
        if (len(forest.cells) - len(values)) * (words + 1) ** 2 > MAX_SPANS:
            raise InputError(
                f"the forest is too large for {words} words: its chart would pass the limit of "
                f"{MAX_SPANS:,} entries; lower forest.depth"
            )
        return forest

    def joined(self, items: Iterable[tuple[Records, Forest]]) -> Items:
        forest = Forest(
            np.zeros(0, CELL), np.zeros(0, np.int32), np.zeros((0, self.grower.width), np.int32)
        )
        whole = Items(np.zeros(1, ITEM), np.zeros(0, TOKEN), forest)
        for index, (tokens, own) in enumerate(items):
            whole = _with_item(whole, index, tokens, own)
        return whole

    def growing(self) -> Self:
        """A copy to which more items may be added."""
        other = copy.copy(self)
        other._items, other.sentences = copy.deepcopy(self.items), list(self.sentences)
        other.vocabulary = self.vocabulary.copy()
        return other

    def add(self, pair: Pair, results: Results) -> None:
        tokens = self._learn(pair.input)
        forest = self.forest(results, pair.output, len(tokens) - 1)
        self._items = _with_item(self.items, len(self.sentences), tokens, forest)
        self.sentences.append(tokens)
        self.idle_items += pair.output == (unchanged(pair.input),)

    def _learn(self, given: Words) -> Records:
        return self.vocabulary.tokens(self.words(given), is_learning=True)

    def _forest_of_item(self, index: int) -> Forest:
        given, output = self.corpus.items[index]
        try:
            return self.forest(self.results(given), output, len(self.sentences[index]) - 1)
        except InputError as error:
            raise at_item(error, self.corpus, index) from error.__cause__


def unchanged(given: Words) -> str:
    """The outcome that is just the input's world."""
    return outcome_text(json.loads(world_of(given)))


def at_item(error: InputError, corpus: Outcomes, index: int) -> InputError:
    """The error at an item's line. It still names the place in the operations, if it had one."""
    place = f" ({error.source}, line {error.line})" if error.source else ""
    return corpus.error(index, f"for '{clip(corpus.items[index].input)}', {error.cause}{place}")


def _with_item(items: Items, index: int, tokens: Records, forest: Forest) -> Items:
    """Write one more item, in larger arrays if need be."""

    def extended(rows: np.ndarray, start: int, more: np.ndarray) -> np.ndarray:
        rows = grown(rows, start + len(more))
        rows[start : start + len(more)] = more
        return rows

    token, cell, edge = items.starts[index].tolist()
    ends = [(token + len(tokens), cell + len(forest.cells), edge + len(forest.heads))]
    return Items(
        extended(items.starts, index + 1, np.array(ends, ITEM)),
        extended(items.tokens, token, tokens),
        Forest(*map(extended, items.forest, (cell, edge, edge), forest)),
    )


def _chains(number: int, head: Head) -> dict[tuple[str, Any], list[Key]]:
    """By the field of a NODE that holds each. The filler BEFORE is that of a whole sentence."""
    arity, chains = len(head.arguments), dict[tuple[str, Any], list[Key]]()
    if arity:
        orders = [Key(Level.ORDERS_BY_HEAD, arity, number), Key(Level.ORDERS_BY_FRAME, arity)]
        chains["orders", ...] = orders
    chains["phrases", OWN] = [Key(Level.PHRASES_BY_HEAD, 0, number)]
    chains["lengths", OWN] = [
        Key(Level.LENGTHS_OWN_BY_HEAD, 0, number),
        Key(Level.LENGTHS_OWN, bool(arity)),
    ]
    chains["words", OWN] = [Key(Level.WORDS_OWN_BY_HEAD, 0, number)]
    for side in (BEFORE, AFTER):
        chains["phrases", side] = [Key(Level.MARKERS_BY_FRAME, side)]
        chains["lengths", side] = [Key(Level.LENGTHS_MARKER_BY_FRAME, side)]
        chains["words", side] = [Key(Level.WORDS_MARKER)]
    for name, level in _FILLERS_BY_HEAD.items():
        chains[name, AFTER].insert(0, Key(level, AFTER, number))
    return chains
