"""The term model again, naively, from its description. It shares only `Term` with the sampler."""

import itertools
import math
from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

LONGEST = 4
LENGTHS = [weight / 31 for weight in (16, 8, 4, 2, 1)]
SPELLING, STEM, NEW_HEADS = 0.3, 0.1, 0.01
OWN, TOP = "own", "<top>"


class Said(NamedTuple):
    """A node's wording. `order` lists its arguments' positions, and OWN unless it is silent."""

    before: tuple
    own: tuple
    after: tuple
    order: tuple
    arguments: tuple


class Choice(NamedTuple):
    chain: tuple
    """Restaurants' names, the narrowest first. A name is a level, and then a context."""
    dish: object
    base: object
    """A probability, or the choices that make up a new phrase."""


class Place(NamedTuple):
    role: object = TOP
    position: int = 0
    parent: str = TOP
    parent_frame: object = TOP
    neighbour: str = TOP


ROOT = Place()


class Parameters(NamedTuple):
    prior: str
    concentration: float
    discount: float

    def of(self, level):
        is_cache = level.startswith(("phrases", "markers"))
        if self.prior == "fixed" or (self.prior == "smoothed" and is_cache):
            return math.inf, 0.0
        return self.concentration, self.discount * (self.prior == "pitman-yor")


def places(term, place):
    """Each argument's place."""
    heads = [place.parent, *(argument.head for argument in term.arguments)]
    roles = term.roles or ()
    return [Place(role or n, n, term.head, roles, heads[n]) for n, role in enumerate(roles)]


def cuts(words, count):
    for ends in itertools.combinations_with_replacement(range(len(words) + 1), count - 1):
        yield [words[a:b] for a, b in itertools.pairwise((0, *ends, len(words)))]


@cache
def wordings(term, words):
    """Every way to say the term as these words."""
    found, positions = [], range(len(term.arguments))
    orders = [*itertools.permutations(positions), *itertools.permutations([*positions, OWN])]
    for order in orders:
        for before, *parts, after in cuts(words, len(order) + 2):
            part = dict(zip(order, parts, strict=True))
            if OWN in part and not 1 <= len(part[OWN]) <= LONGEST:
                continue
            inner = (wordings(term.arguments[n], part[n]) for n in positions)
            for arguments in itertools.product(*inner):
                found.append(Said(before, part.get(OWN, ()), after, order, arguments))
    return found


def words_of(said):
    parts = (said.own if item == OWN else words_of(said.arguments[item]) for item in said.order)
    return said.before + sum(parts, ()) + said.after


class Language:
    """The chains and bases for a corpus's words and terms. Its heads must be single words."""

    def __init__(self, words, terms, prior):
        nodes = [node for term in terms for node in term.walk()]
        self.words, self.heads = sorted(set(words)), sorted({node.head for node in nodes})
        self.frames = list(dict.fromkeys(node.roles for node in nodes))
        self.is_cached = prior in ("crp", "pitman-yor")

    def head(self, place, head):
        chain = (
            ("heads_by_neighbour", place.role, place.parent, place.neighbour),
            ("heads_by_parent", place.role, place.parent),
            ("heads_by_role", place.role),
            ("heads_overall",),
        )
        return Choice(chain, head, (1 - NEW_HEADS) / len(self.heads))

    def frame(self, place, head, frame):
        narrowest = "frames_by_parent", place.role, place.parent, head
        chain = narrowest, ("frames_by_head", head), ("frames_overall",)
        return Choice(chain, frame, 1 / (len(self.frames) + 1))

    def step(self, term, is_silent, placed, item):
        shared = term.roles, is_silent, frozenset(placed)
        chain = ("orders_by_head", *shared, term.head), ("orders_by_frame", *shared)
        return Choice(chain, item, 1 / (len(term.arguments) + (not is_silent) - len(placed)))

    def phrase(self, kind, head, place, words):
        """`kind` is OWN, "before" or "after"."""
        if kind == OWN:
            chain = ("phrases_by_neighbour", head, place.neighbour), ("phrases_by_head", head)
        else:
            slot = kind, place.position, place.parent_frame
            chain = ("markers_by_head", *slot, place.parent), ("markers_by_frame", *slot)
        parts = (self.word(kind, head, place, word) for word in words)
        return Choice(chain, words, (self.length(kind, head, place, len(words)), *parts))

    def length(self, kind, head, place, length):
        own = ("lengths_own_by_head", head), ("lengths_own",)
        chain = own if kind == OWN else self._of_markers("lengths", kind, place)
        return Choice(chain, length, LENGTHS[length])

    def word(self, kind, head, place, word):
        uniform = 1 / (len(self.words) + 1)
        if kind != OWN:
            return Choice(self._of_markers("words", kind, place), word, uniform)
        base = (1 - SPELLING - STEM) * uniform + SPELLING * (word == head)
        if word[:4] == head[:4]:
            base += STEM / sum(other[:4] == head[:4] for other in self.words)
        return Choice((("words_own_by_head", head),), word, base)

    def _of_markers(self, section, side, place):
        slot, level = (side, place.position, place.parent_frame), f"{section}_marker"
        chain = (f"{level}_by_head", *slot, place.parent), (f"{level}_by_frame", *slot), (level,)
        return chain[1:] if self.is_cached else chain

    def choices(self, term, said, place=ROOT):
        found = [self.head(place, term.head), self.frame(place, term.head, term.roles)]
        found.append(self.phrase(OWN, term.head, place, said.own))
        for count, item in enumerate(said.order[:-1]):
            found.append(self.step(term, not said.own, said.order[:count], item))
        for side, words in (("before", said.before), ("after", said.after)):
            for start in range(0, len(words) + 1, LONGEST):
                found.append(self.phrase(side, term.head, place, words[start : start + LONGEST]))
        for inner in zip(term.arguments, said.arguments, places(term, place), strict=True):
            found += self.choices(*inner)
        return found


def posterior(language, sentences, terms, parameters):
    """P(wordings, sentences, terms) for all the wordings, and the mean number of tables."""
    joint, tables = {}, 0.0
    for saids in itertools.product(*map(wordings, terms, sentences)):
        apart = defaultdict(list)  # choices that share no restaurant are independent
        for term, said in zip(terms, saids, strict=True):
            for choice in language.choices(term, said):
                apart[choice.chain[0][0]].append(choice)
        sums = [summed(tuple(sorted(group, key=repr)), parameters) for group in apart.values()]
        joint[saids] = math.prod(p for p, _ in sums)
        tables += joint[saids] * sum(mean for _, mean in sums)
    return joint, tables / sum(joint.values())


@cache
def summed(choices, parameters):
    """The choices' probability, summed over where tables open, and the mean number of tables."""
    states = {frozenset(): 1.0}
    for choice in choices:
        following = defaultdict(float)
        for state, weight in states.items():
            for counts, p in seatings(Counter(dict(state)), choice, parameters):
                following[frozenset(counts.items())] += weight * p
        states = following
    total = sum(states.values())
    tables = sum(w * n for state, w in states.items() for key, n in state if key[0] == "tables")
    return total, tables / total


def split(counts, restaurant, dish, parameters):
    """The probabilities of joining a table with the dish, and of opening one."""
    alpha, discount = parameters.of(restaurant[0])
    if alpha == math.inf:
        return 0.0, 1.0
    total = counts["customers", restaurant] + alpha
    joining = counts["eaters", restaurant, dish] - discount * counts["serving", restaurant, dish]
    return joining / total, (alpha + discount * counts["tables", restaurant]) / total


def seated(counts, restaurant, dish, opens):
    after = counts.copy()
    after.update([("customers", restaurant), ("eaters", restaurant, dish)])
    after.update([("tables", restaurant), ("serving", restaurant, dish)] * opens)
    return after


def seatings(counts, choice, parameters):
    """Each set of counts that one more choice can lead to, with its probability."""
    if choice.chain:
        restaurant, rest = choice.chain[0], choice._replace(chain=choice.chain[1:])
        joining, opening = split(counts, restaurant, choice.dish, parameters)
        inner = seatings(seated(counts, restaurant, choice.dish, True), rest, parameters)
        joined = [(seated(counts, restaurant, choice.dish, False), joining)] if joining else []
        return joined + [(after, opening * p) for after, p in inner]
    if not isinstance(choice.base, tuple):
        return [(counts, choice.base)]
    found = [(counts, 1.0)]
    for part in choice.base:
        found = [(c, p * q) for old, p in found for c, q in seatings(old, part, parameters)]
    return found


def frozen(counts, choice, parameters):
    """A choice's probability if nothing that is drawn for it counts."""
    p = choice.base
    if isinstance(p, tuple):
        p = math.prod(frozen(counts, part, parameters) for part in p)
    for restaurant in reversed(choice.chain):
        joining, opening = split(counts, restaurant, choice.dish, parameters)
        p = joining + opening * p
    return p
