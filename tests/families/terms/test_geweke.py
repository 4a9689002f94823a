"""Geweke's test: sweeps must not move a state that was drawn from the model with its data.

The bases depend on which words, heads and frames a corpus has, so a draw is thrown away unless it
has just those of `LANGUAGE`. That conditions on the data alone, which sweeps do not change.
"""

import math
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

import crpgram
from crpgram.checks import geweke
from crpgram.families.terms.model import SECTIONS
from crpgram.families.terms.notation.syntax import Syntax
from crpgram.families.terms.notation.term import Term
from crpgram.families.terms.prior.contexts import Level
from crpgram.fit import parts_of
from crpgram.kit.crp import seating as crp
from tests.families.terms import oracle
from tests.families.terms.bridge import (
    dish_name,
    encoded,
    open_table,
    restaurant_names,
    settings_of,
)
from tests.families.terms.oracle import LONGEST, OWN, ROOT, Said

LANGUAGE = oracle.Language("ab", [Syntax().read("a(a, b)")], "pitman-yor")
PAIRS, MOST_NODES, MOST_WORDS = 2, 6, 10


class Rejected(Exception):
    pass


class Story:
    """Draws from the oracle's restaurants, and keeps each one's tables as [dish, size]."""

    def __init__(self, rng):
        self.rng, self.tables, self.nodes = rng, defaultdict(list), 0
        self.parameters = defaultdict(lambda: (rng.gamma(2, 1 / 4), rng.beta(2, 4)))

    def pick(self, weights):
        point = self.rng.random()
        for option, weight in weights:
            if (point := point - weight) < 0:
                return option
        raise Rejected  # something new

    def draw(self, chain, make):
        if not chain:
            return make()
        tables, (alpha, discount) = self.tables[chain[0]], self.parameters[chain[0][0]]
        total = alpha + sum(size for _, size in tables)
        table = self.pick([*((t, (t[1] - discount) / total) for t in tables), (None, 1.0)])
        if table is None:
            tables.append(table := [self.draw(chain[1:], make), 0])
        table[1] += 1
        return table[0]

    def choose(self, choice_of, context, options):
        def make():
            return self.pick((option, choice_of(*context, option).base) for option in options)

        return self.draw(choice_of(*context, options[0]).chain, make)

    def term(self, place=ROOT):
        self.nodes += 1
        if self.nodes > MOST_NODES:
            raise Rejected
        head = self.choose(LANGUAGE.head, [place], LANGUAGE.heads)
        term = Term(head, self.choose(LANGUAGE.frame, [place, head], LANGUAGE.frames))
        for n in range(len(term.roles or ())):
            neighbour = term.arguments[-1].head if n else place.parent
            argument = self.term(oracle.Place(n, n, head, term.roles, neighbour))
            term = term._replace(arguments=(*term.arguments, argument))
        return term

    def phrase(self, *context):
        def make():
            length = self.choose(LANGUAGE.length, context, range(LONGEST + 1))
            return tuple(self.choose(LANGUAGE.word, context, LANGUAGE.words) for _ in range(length))

        return self.draw(LANGUAGE.phrase(*context, ()).chain, make)

    def marker(self, *context):
        words = phrase = self.phrase(*context)
        while len(phrase) == LONGEST:
            words += (phrase := self.phrase(*context))
            if len(words) > MOST_WORDS:
                raise Rejected
        return words

    def say(self, term, place=ROOT):
        own = self.phrase(OWN, term.head, place)
        order, left = [], [*range(len(term.arguments)), *[OWN] * bool(own)]
        while len(left) > 1:
            order.append(self.choose(LANGUAGE.step, [term, not own, order], left))
            left.remove(order[-1])
        before, after = (self.marker(side, term.head, place) for side in ("before", "after"))
        arguments = tuple(map(self.say, term.arguments, oracle.places(term, place)))
        return Said(before, own, after, (*order, *left), arguments)


def draw_terms(rng):
    while True:
        with suppress(Rejected):
            story = Story(rng)
            terms = [story.term() for _ in range(PAIRS)]
            language = oracle.Language("", terms, "pitman-yor")
            if language.heads == LANGUAGE.heads and len(language.frames) == len(LANGUAGE.frames):
                return story, terms


def draw_wordings(terms, rng):
    while True:
        with suppress(Rejected):
            story = Story(rng)
            saids = [story.say(term) for term in terms]
            sentences = list(map(oracle.words_of, saids))
            words = sum(sentences, ())
            if all(sentences) and len(words) <= MOST_WORDS and set(words) == set(LANGUAGE.words):
                return story, saids, sentences


def test_sweeps_keep_the_joint_distribution_with_sampled_parameters(rng):
    settings = settings_of("gamma(2, 4)", "beta(2, 4)")
    model, _, _ = parts_of(crpgram.start([("a", "a(b)")], "terms", settings=settings))

    def forward(rng):
        of_terms, terms = draw_terms(rng)
        story, saids, sentences = draw_wordings(terms, rng)
        story.parameters.update(of_terms.parameters)
        story.tables.update(of_terms.tables)
        pairs = [(" ".join(s), Syntax().write(t)) for s, t in zip(sentences, terms, strict=True)]
        data = model.prepare(crpgram.read(pairs))
        state = model._empty(data)
        state.seating = crp.with_room(state.seating, 500)
        state.wordings[:] = [row for said in saids for row in encoded(said)]
        for level, group in zip(Level, pairwise(state.data.contexts.starts), strict=True):
            rows = state.seating.restaurants[slice(*group)]
            rows["concentration"], rows["discount"] = story.parameters[level.name.lower()]
        for number, name in restaurant_names(data).items():
            for dish, size in story.tables[name]:
                open_table(state.seating, number, number_of(data, name, dish), size)
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        rows, wordings = state.seating.restaurants, state.wordings
        found = dict.fromkeys(SECTIONS, 0)
        for level, group in zip(Level, pairwise(state.data.contexts.starts), strict=True):
            found[level.name.lower().partition("_")[0]] += rows["tables"][slice(*group)].sum()
        own = wordings["own_stop"] - wordings["own_start"]
        found |= {"own words": own.sum(), "silent": (own == 0).sum()}
        found |= {"before": (wordings["start"] - wordings["lead"]).sum()}
        return found | {name: math.log(value) for name, value in model.statistics(state).items()}

    scores = geweke(forward, step, statistics, rng, draws=400, steps=4)
    assert max(map(abs, scores.values())) < 4, scores


def number_of(data, restaurant, dish):
    if restaurant[0].startswith(("phrases", "markers")):
        return int(data.tokens(dish)["phrases"][0, len(dish)])
    first = int(restaurant[0].startswith(("heads", "frames")))
    return next(n for n in range(first, 9) if dish_name(data, restaurant, n) == dish)
