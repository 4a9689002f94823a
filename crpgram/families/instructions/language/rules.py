"""The one kind of meaning: a rule with a pattern of slots, a rank and a template.

A function's *shape* is its pattern and template, which other words may share. Its *own symbols*
stand in the template as the one item OWN. A primitive has no slots, and OWN is its whole template.
"""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.jit import Record, leaf, record, routine

NONE, ONE_WORD, PHRASE, OPTIONAL, TWO_WORDS, THREE_WORDS = SLOTS = range(6)
"""What a slot takes. OPTIONAL is a phrase or nothing. Each of several words is an argument."""
MOST_ARGUMENTS = 3

WHOLE, REVERSED, FIRST, LAST, BUT_FIRST, BUT_LAST, MIDDLE, TIMES = range(8)
"""Views of an argument. TIMES is for numbers: the argument times the rule's own number."""
VIEWS = TIMES
"""How many of them apply to symbols."""

OWN, ITSELF = -25, -26
"""An item is an output symbol if it is 0 or more. Otherwise it is a view of an argument (see
`argument_item`) or OWN. Among own symbols, ITSELF is the symbol that is spelt like the word."""

TEMPLATE, OWN_SYMBOLS, CASES = 0, 1, 2
"""A rule's lists of items. List CASES + k replaces the own symbols in a phrase of class k."""

FIRST_ARGUMENT, LAST_ARGUMENT, THE_WORD = HEADS = range(3)
"""Where a phrase gets its class."""

LEXICAL, JUXTAPOSITION, FUNCTIONS = 0, 1, 2
"""The shared restaurants. With function keywords, there is one from FUNCTIONS on for each.
If there are classes, their restaurant comes last."""

MAX_ITEMS, MAX_CLASSES, MAX_CASE = 24, 8, 3

RULE = record(
    seed=np.int32,  # not 0: the template depends on the arguments (see `base.seeded_length`)
    closer=np.int32,  # the spelling of the word that ends the inner slot
    cache=np.int16,  # the shared restaurant that serves it
    cases=np.int16,  # one bit for each class that has symbols of its own
    left=np.int8,
    inner=np.int8,  # NONE or PHRASE
    right=np.int8,
    groups_right=np.int8,  # on a tie of ranks, this one splits the span and not a later one
    rank=np.int8,  # the higher, the more loosely the rule binds
    word_class=np.int8,
    head=np.int8,
    lengths=(np.int8, CASES + MAX_CLASSES),
    items=(np.int16, CASES * MAX_ITEMS + MAX_CLASSES * MAX_CASE),
)


@leaf
def start_of(part: int) -> int:
    """Where one of a rule's lists starts among its items."""
    return part * MAX_ITEMS if part < CASES else CASES * MAX_ITEMS + (part - CASES) * MAX_CASE


@leaf
def argument_item(argument: int, view: int) -> int:
    """Arguments are counted from 0, from left to right."""
    return -1 - argument - MOST_ARGUMENTS * view


@leaf
def is_argument(item: int) -> bool:
    return OWN < item < 0


@leaf
def argument_of(item: int) -> int:
    return (-1 - item) % MOST_ARGUMENTS


@leaf
def view_of(item: int) -> int:
    return (-1 - item) // MOST_ARGUMENTS


@leaf
def width(slot: int) -> int:
    """How many arguments a slot gives."""
    return slot - TWO_WORDS + 2 if slot >= TWO_WORDS else int(slot != NONE)


@leaf
def arity(rule: Record) -> int:
    return width(rule.left) + width(rule.inner) + width(rule.right)


@routine
def is_phrase(rule: Record, argument: int) -> bool:
    slot = rule.left if argument < width(rule.left) else rule.right
    is_inner = rule.inner != NONE and argument == width(rule.left)
    return is_inner or slot in (PHRASE, OPTIONAL)


@leaf
def is_primitive(rule: Record) -> bool:
    return rule.left == NONE and rule.right == NONE and rule.inner == NONE


@routine
def uses_own(rule: Record) -> bool:
    for position in range(rule.lengths[TEMPLATE]):
        item = rule.items[position]
        if item == OWN or (is_argument(item) and view_of(item) == TIMES):
            return True
    return False


@leaf
def is_itself(rule: Record) -> bool:
    return rule.lengths[OWN_SYMBOLS] == 1 and rule.items[start_of(OWN_SYMBOLS)] == ITSELF


@leaf
def has_case(rule: Record, word_class: int) -> bool:
    return (rule.cases >> word_class) & 1 == 1


@leaf
def same_part(one: Record, other: Record, part: int) -> bool:
    if one.lengths[part] != other.lengths[part]:
        return False
    for at in range(start_of(part), start_of(part) + one.lengths[part]):
        if one.items[at] != other.items[at]:
            return False
    return True


@leaf
def same_shape(one: Record, other: Record) -> bool:
    if one.cache != other.cache or one.seed != other.seed or one.groups_right != other.groups_right:
        return False
    is_same_pattern = (one.left, one.inner, one.right) == (other.left, other.inner, other.right)
    return is_same_pattern and same_part(one, other, TEMPLATE)


@routine
def same_rule(one: Record, other: Record) -> bool:
    is_same_class = one.word_class == other.word_class and one.head == other.head
    return is_same_class and same_but_for_class(one, other)


@routine
def same_but_for_class(one: Record, other: Record) -> bool:
    if one.rank != other.rank or one.closer != other.closer or one.cases != other.cases:
        return False
    for part in range(OWN_SYMBOLS, len(one.lengths) if one.cases else CASES):
        if not same_part(one, other, part):
            return False
    return same_shape(one, other)


@leaf
def copy_part(source: Record, part: int, target: Record, into: int) -> None:
    target.lengths[into] = source.lengths[part]
    for position in range(source.lengths[part]):
        target.items[start_of(into) + position] = source.items[start_of(part) + position]


@leaf
def copy_shape(source: Record, target: Record) -> None:
    target.left, target.inner, target.right = source.left, source.inner, source.right
    target.seed, target.groups_right, target.cache = source.seed, source.groups_right, source.cache
    copy_part(source, TEMPLATE, target, TEMPLATE)


@routine
def copy_rule(source: Record, target: Record) -> None:
    copy_shape(source, target)
    for part in range(OWN_SYMBOLS, len(source.lengths) if source.cases | target.cases else CASES):
        copy_part(source, part, target, part)
    target.rank, target.closer, target.cases = source.rank, source.closer, source.cases
    target.word_class, target.head = source.word_class, source.head


@routine
def clear_rule(rule: Record) -> None:
    """Make it a primitive with no symbols."""
    rule.left = rule.inner = rule.right = NONE
    rule.seed = rule.closer = rule.cases = rule.groups_right = rule.rank = 0
    rule.word_class = rule.head = 0
    for part in range(len(rule.lengths)):
        rule.lengths[part] = 0
    rule.cache, rule.lengths[TEMPLATE], rule.items[0] = LEXICAL, 1, OWN


@leaf
def append_item(rule: Record, part: int, item: int) -> None:
    rule.items[start_of(part) + rule.lengths[part]] = item
    rule.lengths[part] += 1


@routine
def exchange_arguments(rule: Record) -> None:
    """Mention the last argument where the first was, and the first where the last was."""
    for position in range(rule.lengths[TEMPLATE]):
        item = rule.items[position]
        if is_argument(item):
            rule.items[position] = argument_item(arity(rule) - 1 - argument_of(item), view_of(item))
