"""The model of outcomes told again, naively: every meaning, every wording and every seating."""

from collections import defaultdict
from itertools import permutations, product
from typing import NamedTuple

from crpgram.families.terms.prior.contexts import Key, Level

SOURCE = """
from typing import Literal, NewType

Bit = Literal[0, 1]
Outcome = NewType("Outcome", int)

def flip(world, bit: Bit) -> Bit | None:
    return 1 - bit if bit or world else None

def show(bit: Bit) -> Outcome:
    return bit

def less(one: Bit, other: Bit) -> Outcome:
    return one - other
"""
FLIP, SHOW, LESS, ZERO, ONE = range(5)
BITS, WHOLES = (FLIP, ZERO, ONE), (SHOW, LESS)
SLOTS = {FLIP: [1], SHOW: [2], LESS: [3, 4], ZERO: [], ONE: []}
FIRST, LATER, OWN = range(3)
LONGEST, WORDS, ONE_WORD = 4, "ab", 0.25


class Said(NamedTuple):
    head: int
    own: tuple = ()
    filler: tuple = ()
    order: tuple = ()
    """Arguments by their places, and the own words as the place after those."""
    arguments: tuple = ()


class Choice(NamedTuple):
    chain: list
    dish: object
    base: float
    parts: tuple = ()
    """The further choices that make a new phrase."""


def run(tree, world):
    head, values = tree.head, [run(argument, world) for argument in tree.arguments]
    if None in values or (head == FLIP and not (values[0] or world)):
        return None
    if head in (ZERO, ONE):
        return head - ZERO
    return 1 - values[0] if head == FLIP else values[0] - sum(values[1:])


def depth_of(tree):
    return 1 + max(map(depth_of, tree.arguments)) if tree.arguments else 0


def meanings(depth, heads=WHOLES):
    for head in heads:
        if not SLOTS[head] or depth:
            pools = [list(meanings(depth - 1, BITS)) for _ in SLOTS[head]]
            yield from (Said(head, arguments=arguments) for arguments in product(*pools))


def cuts(words, count):
    if count < 2:
        yield from [(words,)] if count else [()] * (not words)
        return
    for at in range(len(words) + 1):
        yield from ((words[:at], *rest) for rest in cuts(words[at:], count - 1))


def wordings(tree, words):
    arity = len(tree.arguments)
    for order in (*permutations(range(arity)), *permutations(range(arity + 1))):
        for spans in cuts(words, len(order)):
            span = dict(zip(order, spans, strict=True))
            own = span.get(arity, ())
            lengths = range(1, min(len(own), LONGEST) + 1) if arity in span else [0]
            below = [list(wordings(tree.arguments[n], span[n])) for n in range(arity)]
            for length, arguments in product(lengths, product(*below)):
                yield Said(tree.head, own[:length], own[length:], order, arguments)


def derivations(words, world, outcome, depth):
    """Each is the first filler, and a tree with its words."""
    for tree in meanings(depth):
        for at in range(len(words) + 1) if run(tree, world) == outcome else ():
            yield from ((words[:at], said) for said in wordings(tree, words[at:]))


def words_of(said):
    items = [*map(words_of, said.arguments), said.own + said.filler]
    return tuple(word for place in said.order for word in items[place])


def head_choice(slot, head):
    chain = [Key(Level.HEADS_BY_PARENT, slot), Key(Level.HEADS_BY_ROLE, int(slot > 0))]
    return Choice(chain, head, 1 / len(BITS if slot else WHOLES))


def order_choice(head, is_silent, placed, item):
    """Each of these restaurants is a block, with one for each set of items that are placed."""
    arity = len(SLOTS[head])
    state = sum(1 << n for n in placed) + is_silent * (3 << arity)
    keys = Key(Level.ORDERS_BY_HEAD, arity, head), Key(Level.ORDERS_BY_FRAME, arity)
    return Choice([(*key, state) for key in keys], item, 1 / (arity + 1 - is_silent - len(placed)))


def by_head(level, kind, head):
    return [Key(level, kind, head)] * (kind == LATER)


def length_choice(kind, head, length, is_cached=True):
    base = 2.0**-length / sum(2.0**-n for n in range(LONGEST + 1))
    if kind != OWN:
        own = [] if is_cached else by_head(Level.LENGTHS_MARKER_BY_HEAD, kind, head)
        return Choice([*own, Key(Level.LENGTHS_MARKER_BY_FRAME, kind)], length, base)
    chain = [Key(Level.LENGTHS_OWN_BY_HEAD, 0, head), Key(Level.LENGTHS_OWN, bool(SLOTS[head]))]
    return Choice(chain, length, (1 - ONE_WORD) * base + ONE_WORD * (length == 1))


def word_choice(kind, head, word, is_cached=True):
    key = Key(Level.WORDS_OWN_BY_HEAD, 0, head) if kind == OWN else Key(Level.WORDS_MARKER)
    own = [] if is_cached else by_head(Level.WORDS_MARKER_BY_HEAD, kind, head)
    return Choice([*own, key], (word,), 1 / (len(WORDS) + 1))


def phrase_choice(kind, head, words, is_cached=True):
    key = Key(Level.PHRASES_BY_HEAD, 0, head) if kind == OWN else Key(Level.MARKERS_BY_FRAME, kind)
    length = length_choice(kind, head, len(words), is_cached)
    parts = length, *(word_choice(kind, head, word, is_cached) for word in words)
    return Choice([*by_head(Level.MARKERS_BY_HEAD, kind, head), key], words, 1.0, parts)


def choices(derivation, is_cached=True):
    def of_filler(kind, words, head=None):
        for at in range(0, len(words) + 1, LONGEST):
            yield phrase_choice(kind, head, words[at : at + LONGEST], is_cached)

    def of_node(said, slot):
        yield head_choice(slot, said.head)
        yield phrase_choice(OWN, said.head, said.own)
        for place, item in enumerate(said.order[:-1]):
            yield order_choice(said.head, not said.own, said.order[:place], item)
        yield from of_filler(LATER, said.filler, said.head) if said.own else ()
        for argument, its_slot in zip(said.arguments, SLOTS[said.head], strict=True):
            yield from of_node(argument, its_slot)

    return [*of_filler(FIRST, derivation[0]), *of_node(derivation[1], 0)]


def joint(waiting, parameters):
    """The probability of some choices, summed over seatings. `parameters` takes a level."""
    served, sizes = defaultdict(lambda: [0, 0]), defaultdict(lambda: [0, 0])

    def rest(waiting):
        if not waiting:
            return 1.0
        choice, later = waiting[0], waiting[1:]
        if not choice.chain:
            return choice.base * rest([*choice.parts, *later])
        name, passed = choice.chain[0], [choice._replace(chain=choice.chain[1:]), *later]
        (alpha, discount), own, all_ = parameters(name[0]), served[name, choice.dish], sizes[name]
        if alpha == float("inf"):
            return rest(passed)
        total, weights = 0.0, (own[0] - discount * own[1], alpha + discount * all_[1])
        for is_new, weight in enumerate(weights):
            if share := weight / (alpha + all_[0]):
                own[:], all_[:] = (own[0] + 1, own[1] + is_new), (all_[0] + 1, all_[1] + is_new)
                total += share * rest(passed if is_new else later)
                own[:], all_[:] = (own[0] - 1, own[1] - is_new), (all_[0] - 1, all_[1] - is_new)
        return total

    return rest(waiting)
