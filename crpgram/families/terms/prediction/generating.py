"""New pairs, drawn by the model's story from the mean grammar of its samples.

A draw is given up if it needs a head, frame or word that training lacks, if it passes a limit,
or if its tree stands for no term.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.corpus.limits import MAX_ITEMS
from crpgram.errors import InputError
from crpgram.families.terms.notation.term import MAX_DEPTH, MAX_NODES, Term
from crpgram.families.terms.prior.chances import length_base
from crpgram.families.terms.prior.contexts import TOP, Setting
from crpgram.families.terms.prior.encoding import Encoding
from crpgram.families.terms.prior.records import AFTER, BEFORE, NOWHERE, OWN, PHRASE, first_state
from crpgram.families.terms.sampler.samples import pool
from crpgram.inference.model import Plain
from crpgram.inference.settings import require
from crpgram.kit.crp import seating as crp

MOST_MISSES = 2000
"""Draws in a row that give no new pair."""


def draw_pairs(
    data: Encoding, samples: Sequence[Plain], count: int, seed: int
) -> list[tuple[str, str]]:
    """Sentences with their terms. No sentence occurs twice, or in training."""
    require(0 <= count <= MAX_ITEMS, "count", f"from 0 to {MAX_ITEMS:,}", count)
    require(seed >= 0, "seed", "0 or more", seed)
    story, taken = Story(data, samples, np.random.default_rng(seed)), {(), *data.sentences}
    found, misses = list[tuple[str, str]](), 0
    while len(found) < count:
        if (misses := misses + 1) > MOST_MISSES:
            raise InputError(f"the grammar gives only {len(found):,} new pairs; ask for fewer")
        with suppress(LookupError, InputError):
            tree, words = story.tell()
            if words not in taken:
                data.notation.folding.check(words)
                text = data.notation.write(data.notation.term(tree)[1])
                data.notation.read(text)
                found.append((" ".join(words), text))
                taken.add(words)
                misses = 0
    return found


class Story:
    def __init__(self, data: Encoding, samples: Sequence[Plain], rng: Generator) -> None:
        self._data, self._rng, self._nodes = data, rng, 0
        self._heads, self._frames = ["", *data.heads], [None, *data.frames]
        self._words = [*data.words]
        seating = pool(data, samples)
        restaurants, self._dishes, customers, tables = crp.served(seating)
        rows = seating.restaurants
        totals = rows["customers"] + rows["concentration"]
        self._shares = (customers - rows["discount"][restaurants] * tables) / totals[restaurants]
        self._starts = np.searchsorted(restaurants, np.arange(len(rows) + 1))
        self._chains, self._own_base = cache(data.contexts.chains), cache(self._base_of_own_words)
        self._tokens = data.tokens(tuple(self._words))[:-1]

    def tell(self) -> tuple[Term, Words]:
        """A tree and its sentence. A LookupError gives up the draw."""
        self._nodes = 0
        return self._node(Setting(0, 0, 0, TOP, TOP, TOP, 0, TOP), 0)

    def _node(self, node: Setting, depth: int) -> tuple[Term, Words]:
        data, self._nodes = self._data, self._nodes + 1
        if self._nodes > MAX_NODES or depth > MAX_DEPTH:
            raise LookupError("the term is too large")
        new_head = partial(self._uniform, len(data.heads), 1 - data.base.new_heads)
        node = node._replace(head=self._dish(self._chains(node)[0], lambda: 1 + new_head()))
        new_frame = partial(self._uniform, len(data.frames), 1 - data.common["frame_base"][0])
        frame = self._dish(self._chains(node)[1], lambda: 1 + new_frame())
        roles = self._frames[frame]
        node = node._replace(frame=frame, arity=len(roles or ()))
        arguments, items, neighbour = [], [], node.parent
        for place, role in enumerate(roles or ()):
            below = Setting(0, 0, 0, data.roles[role or place], node.head, frame, place, neighbour)
            argument, words = self._node(below, depth + 1)
            arguments.append(argument)
            items.append(words)
            neighbour = data.heads[argument.head]
        said = self._in_order(node, items, self._phrase(node, OWN))
        words = (*self._marker(node, BEFORE), *said, *self._marker(node, AFTER))
        return Term(self._heads[node.head], roles, tuple(arguments)), words

    def _in_order(self, node: Setting, arguments: list[Words], own: Words) -> Words:
        unplaced = dict(enumerate([*arguments, own] if own else arguments))
        state, said = first_state(node.arity, not own), list[str]()
        while unplaced:
            chain = [block + state for block in self._chains(node)[2] if block != NOWHERE]
            item = self._dish(chain, lambda: list(unplaced)[self._uniform(len(unplaced), 1.0)])
            said += unplaced.pop(item)
            state |= 1 << item
        return tuple(said)

    def _marker(self, node: Setting, side: int) -> Words:
        """Full phrases, and then a shorter one."""
        words = phrase = self._phrase(node, side)
        while len(phrase) == PHRASE:
            words += (phrase := self._phrase(node, side))
        return words

    def _phrase(self, node: Setting, kind: int) -> Words:
        phrases, lengths, words = (chains[kind] for chains in self._chains(node)[3:])
        if (phrase := self._dish(phrases, lambda: -1)) >= 0:
            return self._data.phrase(phrase)
        new_length = partial(self._pick, np.array([*map(length_base, range(PHRASE + 1))]))
        new_word = partial(self._uniform, len(self._words), 1 - self._data.common["word_base"][0])
        if kind == OWN:
            new_word = partial(self._pick, self._own_base(node.head))
        length = self._dish(lengths, new_length)
        return tuple(self._words[self._dish(words, new_word)] for _ in range(length))

    def _base_of_own_words(self, head: int) -> np.ndarray:
        """`word_base`, for every known word."""
        node, tokens = self._data.alone([self._heads[head]], {})[0], self._tokens
        spelt = (node[f"{x}_base"] * np.isin(tokens[x], node[f"{x}s"]) for x in ("form", "stem"))
        return self._data.common["own_word_base"][0] + sum(spelt)

    def _dish(self, chain: Sequence[int], base: Callable[[], int]) -> int:
        """A customer joins a table of the first restaurant, or else goes on to the next."""
        for restaurant in chain:
            own = slice(*self._starts[restaurant : restaurant + 2])
            with suppress(LookupError):
                return int(self._dishes[own][self._pick(self._shares[own])])
        return base()

    def _pick(self, probabilities: np.ndarray) -> int:
        """What they leave of 1 raises a LookupError."""
        index = int(np.searchsorted(np.cumsum(probabilities), self._rng.random(), "right"))
        return range(len(probabilities))[index]

    def _uniform(self, size: int, share: float) -> int:
        """Likewise, for so many choices that together have this share."""
        return range(size)[int(self._rng.random() / share * size)]
