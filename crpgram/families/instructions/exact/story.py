"""The instruction model's generative story in plain Python, to be enumerated or simulated.

It shares the interpreter, the channel and the table of patterns with the sampler, and nothing else:
its restaurants are the textbook's lists of tables. That makes it a fair test of the sampler.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.instructions.exact.meanings import Meaning, outcome_of
from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.encoding import Ragged, with_join
from crpgram.families.instructions.language.integers import limbs
from crpgram.families.instructions.language.notation import JOIN
from crpgram.families.instructions.language.rules import LEXICAL, OWN, PHRASE, WHOLE, argument_item
from crpgram.families.instructions.prediction.posterior import Outcome
from crpgram.families.instructions.prior.weights import SOURCE, pattern_number
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.channel import log_edits
from crpgram.families.instructions.settings import Responses
from crpgram.inference.enumeration import Choose
from crpgram.kit.crp.priors import Cache, Hyperprior

MEM = Cache(0.0, 0.0)


class World(NamedTuple):
    """All that has been drawn so far."""

    tables: tuple[tuple[Hashable, Any, int], ...] = ()
    """The restaurant (a word, or the number of a shared one), the dish and the size of each."""
    templates: frozenset[tuple[tuple[int, int], tuple[int, ...]]] = frozenset()
    dependents: int = 0


class Scene:
    """A problem with its base generator as plain Python values, which are quicker to read."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.symbols = problem, problem.base.symbols.tolist()
        self.sources = [
            SimpleNamespace(**{name: source[name].tolist() for name in SOURCE.names or ()})
            for source in problem.base.sources
        ]
        patterns = list(product(kinds.SLOTS, kinds.SLOTS, (kinds.NONE, PHRASE), (0, 1)))
        for source in self.sources:
            weights = {each: source.patterns[pattern_number(*each)] for each in patterns}
            source.by_pattern = {each: weight for each, weight in weights.items() if weight}
        flags = zip(problem.corpus.words, problem.words["is_clamped"], strict=True)
        self.clamped = {word for (_, word), is_clamped in flags if is_clamped}
        self.largest = problem.corpus.alphabet.largest
        self.spellings = cache(self._spellings)

    def _spellings(self, sentence: Words) -> bytes:
        alphabet = self.problem.corpus.alphabet.for_query(sentence)
        return alphabet.spellings_of(with_join(sentence)).tobytes()

    def templates(self) -> int:
        """Roughly how many templates the richest source has."""
        return self.largest or max(
            (2 + len(self.symbols) * (source.constant > 0)) ** length
            for source in self.sources
            for length, prob in enumerate(source.lengths)
            if prob > 0 and source.plain + source.reversed < 1
        )


class Story:
    """One telling, which goes on from a world."""

    def __init__(self, scene: Scene, world: World, choose: Choose) -> None:
        self.scene, self.problem, self.choose = scene, scene.problem, choose
        self.tables, self.templates = list(world.tables), dict(world.templates)
        self.dependents = world.dependents

    @property
    def world(self) -> World:
        return World(tuple(self.tables), frozenset(self.templates.items()), self.dependents)

    def begin(self) -> World:
        """Give the clamped words their rules."""
        first = len(self.problem.words) - len(self.problem.clamped)
        words = list(self.problem.corpus.words)
        for number, row in enumerate(self.problem.clamped, first):
            meaning, needs = Meaning.of(row), self.problem.words[number]
            if needs["needs_rank"]:
                meaning = meaning._replace(rank=self._rank(meaning.cache))
            if needs["needs_class"]:
                meaning = meaning._replace(word_class=self._class())
            if needs["needs_head"]:
                meaning = meaning._replace(head=self._head())
            self.tables.append((words[number][1], meaning, 1))
        return self.world

    def seat(self, sentence: Words) -> list[Meaning]:
        """The meaning of each token, juxtaposition first."""
        meanings = []
        for word in with_join(sentence):
            settings = MEM if word in self.scene.clamped else self.problem.caches[0]
            meanings.append(self._eat(word, settings, partial(self._order, word)))
        return meanings

    def lapse(self, meaning: Meaning, responses: Responses) -> Meaning:
        if meaning.cache == kinds.JUXTAPOSITION:
            return meaning
        if self._flip(responses.forget):
            return self._order(None)
        if meaning.cache != LEXICAL and self._flip(responses.one_to_one):
            return Meaning(own=self._own() if self.scene.largest else self._symbols(1))
        if meaning.cache != LEXICAL and self._flip(responses.concatenate):
            in_order = tuple(argument_item(n, WHOLE) for n in range(len(_slots(meaning))))
            return meaning._replace(template=in_order, serial=0)
        if meaning.left and meaning.right and not meaning.serial and self._flip(responses.flip):
            last, views = len(_slots(meaning)) - 1, range(kinds.TIMES + 1)
            ends = [argument_item(argument, view) for argument in (0, last) for view in views]
            other = dict(zip(ends, ends[len(views) :] + ends[: len(views)], strict=True))
            return meaning._replace(template=tuple(other.get(i, i) for i in meaning.template))
        return meaning

    def read(self, sentence: Words, meanings: Sequence[Meaning]) -> Outcome:
        """Interpret, drawing each template of a dependent function as it comes up."""
        meanings, spellings = list(meanings), self.scene.spellings(sentence)
        while True:
            outcome, pending = outcome_of(tuple(meanings), spellings, self.scene.largest)
            if pending is None:
                return outcome
            token, firsts = pending
            key = meanings[token].serial, firsts
            if key not in self.templates:
                self.templates[key] = self._items(meanings[token])
            meanings[token] = meanings[token]._replace(template=self.templates[key], serial=0)

    def likelihood(self, outcome: Outcome, item: int, noise: float) -> float:
        corpus, observation = self.problem.corpus, self.problem.observation
        seen = corpus.outputs.at(item)
        is_intact = outcome.is_well_formed and outcome.output == seen.tobytes()
        if observation.exact_primitives and len(corpus.pairs[item].input) == 1:
            return float(is_intact)
        if observation.channel == "right-or-wrong":
            return 1 - noise if is_intact else noise
        if outcome.is_too_long:
            return 0.0
        meant = np.frombuffer(outcome.output, np.int16).copy()
        both = (Ragged.cut(output, [len(output)]) for output in (meant, seen))
        slip = math.exp(log_edits(self.problem.channel, *both)[0])
        return (1 - noise) * is_intact + noise * slip

    def exclusivity(self) -> float:
        """The mutual-exclusivity factor."""
        if not self.problem.exclusivity:
            return 1.0
        senses = {
            (word, self._dish(meaning))
            for word, meaning, _ in self.tables
            if isinstance(word, str) and word != JOIN and meaning.own != (kinds.ITSELF,)
        }
        repetitions = len(senses) - len({dish for _, dish in senses})
        return math.exp(self.problem.exclusivity / (repetitions + 1))

    def _eat(self, restaurant: Hashable, settings: Cache, draw: Callable[[], Meaning]) -> Meaning:
        alpha, discount = settings.concentration, settings.discount
        assert not isinstance(alpha, Hyperprior) and not isinstance(discount, Hyperprior)
        if alpha == math.inf:
            return draw()
        sizes = {at: size for at, (owner, _, size) in enumerate(self.tables) if owner == restaurant}
        weights = {at: size - discount for at, size in sizes.items()}
        weights[-1] = alpha + discount * len(sizes) if sizes else 1.0
        total = sum(weights.values())
        at = self.choose({at: weight / total for at, weight in weights.items()})
        if at < 0:
            dish = draw()
            self.tables.append((restaurant, dish, 1))
            return dish
        _, dish, size = self.tables[at]
        if alpha or discount:  # else the size can never matter, and worlds may merge
            self.tables[at] = restaurant, dish, size + 1
        return dish

    def _order(self, word: str | None) -> Meaning:
        sources = self.scene.sources
        number = kinds.JUXTAPOSITION if word == JOIN else self._pick([s.share for s in sources])
        source, meaning = sources[number], Meaning() if number == LEXICAL else self._shape(number)
        if not source.rank_is_shared:
            meaning = meaning._replace(rank=self._rank(number))
        if meaning.inner:
            meaning = meaning._replace(closer=self._uniform(source.closers))
        if OWN in meaning.template or (number >= kinds.FUNCTIONS and self.scene.largest):
            dish = self._eat(LEXICAL, self.problem.caches[1], lambda: Meaning(own=self._own()))
            classes = (k for k in range(source.classes) if self._flip(source.agreement))
            cases = tuple((k, self._symbols(self._pick(source.case_lengths))) for k in classes)
            meaning = meaning._replace(own=dish.own, cases=cases)
        return meaning._replace(word_class=self._class(), head=self._head())

    def _shape(self, number: int) -> Meaning:
        settings = self.problem.caches[1 + min(number, kinds.FUNCTIONS)]
        return self._eat(number, settings, partial(self._generate, number))

    def _generate(self, number: int) -> Meaning:
        source = self.scene.sources[number]
        meaning = Meaning(number, *self.choose(source.by_pattern))._replace(template=())
        if source.rank_is_shared:
            meaning = meaning._replace(rank=self._rank(number))
        if self._flip(source.dependence):
            self.dependents += 1
            return meaning._replace(serial=self.dependents)
        return meaning._replace(template=self._template(meaning))

    def _own(self) -> tuple[int, ...]:
        source, largest = self.scene.sources[LEXICAL], self.scene.largest
        if largest:
            masses = np.diff(np.log(np.arange(1, largest + 3))) / math.log(largest + 2)
            return limbs(self._pick(masses))
        if self._flip(source.itself):
            return (kinds.ITSELF,)
        length = self._pick(source.lengths)
        is_repeated = length > 1 and self._flip(source.repetition)
        return self._symbols(1) * length if is_repeated else self._symbols(length)

    def _symbols(self, length: int) -> tuple[int, ...]:
        return tuple(self._pick(self.scene.symbols) for _ in range(length))

    def _template(self, meaning: Meaning) -> tuple[int, ...]:
        source, slots = self.scene.sources[meaning.cache], _slots(meaning)
        outright = {0: source.plain, 1: source.reversed}
        first = self.choose(outright | {None: 1 - (source.plain + source.reversed)})
        if first is not None:
            return argument_item(first, source.plain_view), argument_item(1 - first, WHOLE)
        items = list(self._items(meaning))
        if items and self._flip(source.own):
            items[self._uniform(len(items))] = OWN
        for position, item in enumerate(items if self._flip(source.views) else ()):
            if OWN < item < 0 and slots[-1 - item] in (PHRASE, kinds.OPTIONAL):
                items[position] = argument_item(-1 - item, self._uniform(kinds.VIEWS))
        return tuple(items)

    def _items(self, meaning: Meaning) -> tuple[int, ...]:
        source, count = self.scene.sources[meaning.cache], len(_slots(meaning))
        items = {symbol: source.constant * p for symbol, p in enumerate(self.scene.symbols)}
        items |= {argument_item(n, WHOLE): (1 - source.constant) / count for n in range(count)}
        return tuple(self.choose(items) for _ in range(self._pick(source.lengths)))

    def _dish(self, meaning: Meaning) -> Meaning:
        """As mutual exclusivity compares it."""
        rank = meaning.rank * self.scene.sources[meaning.cache].rank_is_shared
        return meaning._replace(rank=rank, closer=0, word_class=0, head=0, cases=())

    def _class(self) -> int:
        source, number = self.scene.sources[-1], len(self.scene.sources) - 1
        if not source.serves_classes:
            return 0
        settings, draw = Cache(source.concentration, 0.0), partial(self._uniform, source.classes)
        return self._eat(number, settings, lambda: Meaning(word_class=draw())).word_class

    def _head(self) -> int:
        return self._uniform(len(kinds.HEADS)) if self.scene.sources[LEXICAL].classes > 1 else 0

    def _rank(self, number: int) -> int:
        source = self.scene.sources[number]
        return source.lowest_rank + self._uniform(source.ranks)

    def _pick(self, probabilities: Iterable[float]) -> int:
        return self.choose(dict(enumerate(probabilities)))

    def _uniform(self, size: int) -> int:
        return self._pick([1 / size] * size)

    def _flip(self, probability: float) -> bool:
        return probability > 0 and self.choose({True: probability, False: 1 - probability})


def _slots(meaning: Meaning) -> list[int]:
    """The kind of slot that each argument comes from."""
    slots = meaning.left, meaning.inner, meaning.right
    return [slot for slot in slots for _ in range(kinds.width(slot))]
