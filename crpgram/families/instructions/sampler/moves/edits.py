"""Small changes to a rule, as proposals for `relabel`.

Each returns log Q(old | new) / Q(new | old), or -inf where it does not apply to the rule. An edit
may give a rule that the base cannot generate, which its prior of 0 then rejects.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.rules import NONE, OWN_SYMBOLS, PHRASE, TEMPLATE
from crpgram.families.instructions.prior.base import (
    case_prob,
    draw_case,
    draw_item,
    draw_rank,
    item_prob,
)
from crpgram.families.instructions.prior.weights import Base
from crpgram.families.instructions.sampler.state import Move
from crpgram.kit.compiled.jit import Record, leaf, routine

NOT_APPLICABLE = -np.inf


@routine
def edit(base: Base, rule: Record, move: int, rng: Generator) -> float:
    source, u = base.sources[rule.cache], rng.random()
    if move == Move.RANK and (rule.seed == 0 or not source.rank_is_shared):
        rule.rank = draw_rank(source, u)
    elif rule.seed != 0:
        return NOT_APPLICABLE
    elif move == Move.SLOT:
        _toggle_slot(rule, rules.ONE_WORD, u)
    elif move in (Move.ADD_SLOT, Move.DROP_SLOT):
        return _reshape(base, rule, move == Move.ADD_SLOT, int(u * 8), rng.random())
    elif move in (Move.INSERT, Move.DELETE, Move.REPLACE, Move.SWAP, Move.REVERSE):
        return NOT_APPLICABLE if source.largest else _edit_items(base, rule, move, u, rng)
    elif move == Move.EXCHANGE:
        rules.exchange_arguments(rule)
    elif move == Move.SLOT_KIND:
        _toggle_slot(rule, rules.OPTIONAL, u)
    elif move == Move.GROUPING:
        rule.groups_right = rule.left != NONE and rule.right != NONE and not rule.groups_right
    elif move == Move.VIEW:
        _change_view(rule, int(u * rule.lengths[TEMPLATE]), int(rng.random() * rules.VIEWS))
    elif move == Move.CLOSER:
        rule.closer = int(u * source.closers) if rule.inner != NONE else 0
    elif move == Move.CASE:
        return _toggle_case(base, rule, int(u * source.classes), rng)
    return 0.0


@routine
def _edit_items(base: Base, rule: Record, move: int, u: float, rng: Generator) -> float:
    """Edit a function's template, or a primitive's symbols.

    The way back from an insertion deletes at the same one of as many positions, and draws no item.
    """
    part = OWN_SYMBOLS if rules.is_primitive(rule) else TEMPLATE
    start, length = rules.start_of(part), rule.lengths[part]
    if move == Move.INSERT:
        item = draw_item(base, rule, part, rng.random())
        if length == rules.MAX_ITEMS:
            return NOT_APPLICABLE
        _put_in(rule, part, int(u * (length + 1)), item)
        return -np.log(item_prob(base, rule, part, item))
    if length == 0:
        return NOT_APPLICABLE
    position = int(u * length)
    old = item_prob(base, rule, part, rule.items[start + position])
    if move == Move.DELETE:
        _take_out(rule, part, position)
        return np.log(old)
    if move == Move.REPLACE:
        item = rule.items[start + position] = draw_item(base, rule, part, rng.random())
        return np.log(old / item_prob(base, rule, part, item))
    if move == Move.SWAP:
        _swap(rule, start + position, start + (position + 1) % length)
    for step in range(length // 2 if move == Move.REVERSE else 0):
        _swap(rule, start + step, start + length - 1 - step)
    return 0.0


@leaf
def _toggle_slot(rule: Record, kind: int, u: float) -> None:
    """A slot of that kind becomes a phrase, or a phrase one of that kind."""
    if u < 0.5 and rule.left in (kind, PHRASE):
        rule.left = kind + PHRASE - rule.left
    elif u >= 0.5 and rule.right in (kind, PHRASE):
        rule.right = kind + PHRASE - rule.right


@leaf
def _change_view(rule: Record, position: int, view: int) -> None:
    item = rule.items[position]
    if position < rule.lengths[TEMPLATE] and rules.is_argument(item):
        rule.items[position] = rules.argument_item(rules.argument_of(item), view)


@routine
def _toggle_case(base: Base, rule: Record, word_class: int, rng: Generator) -> float:
    """Give a class symbols of its own, drawn from the base; or take them away."""
    if base.sources[rule.cache].agreement == 0:
        return NOT_APPLICABLE
    if not rules.has_case(rule, word_class):
        draw_case(base, rule, word_class, rng)
        return -np.log(case_prob(base, rule, word_class))
    log_prob = np.log(case_prob(base, rule, word_class))
    rule.cases -= 1 << word_class
    rule.lengths[rules.CASES + word_class] = 0
    return log_prob


@routine
def _reshape(base: Base, rule: Record, adds: bool, coins: int, u: float) -> float:
    """Take a neighbour as an argument, at one end of the template; or let such an argument go.

    Juxtaposition had the same effect, so this leads out of modes such as an infix word read as
    an empty primitive. Three coins choose the side, the end and, only when adding, the slot.
    """
    is_left, at_end, functions = coins & 1, coins & 2, base.sources[rules.FUNCTIONS]
    slot = rule.left if is_left else rule.right
    if rule.cache == rules.JUXTAPOSITION or functions.rank_is_shared or functions.largest:
        return NOT_APPLICABLE
    if adds and slot == NONE and rules.arity(rule) < rules.MOST_ARGUMENTS:
        if rules.is_primitive(rule) and (functions.own == 0 or rule.lengths[OWN_SYMBOLS] == 0):
            rules.copy_part(rule, OWN_SYMBOLS, rule, TEMPLATE)
            rule.lengths[OWN_SYMBOLS] = 0
        if not _mention(rule, 0 if is_left else rules.arity(rule), at_end):
            return NOT_APPLICABLE
        slot = rules.ONE_WORD if coins & 4 else PHRASE
    elif not adds and slot in (rules.ONE_WORD, PHRASE):
        if not _forget(rule, 0 if is_left else rules.arity(rule) - 1, at_end):
            return NOT_APPLICABLE
        slot = NONE
    else:
        return NOT_APPLICABLE
    rule.left, rule.right = (slot, rule.right) if is_left else (rule.left, slot)
    if rules.is_primitive(rule) and not _make_primitive(rule, functions.own > 0):
        return NOT_APPLICABLE
    old_ranks = base.sources[rule.cache].ranks
    rule.cache = rules.LEXICAL if rules.is_primitive(rule) else rules.FUNCTIONS
    rule.rank = draw_rank(base.sources[rule.cache], u)
    return np.log((2.0 if adds else 0.5) * base.sources[rule.cache].ranks / old_ranks)


@routine
def _mention(rule: Record, argument: int, at_end: int) -> bool:
    """Put a new argument at one end of the template, and renumber those that come after it."""
    length = rule.lengths[TEMPLATE]
    for position in range(length):
        item = rule.items[position]
        if item == rules.ITSELF:
            return False
        if rules.is_argument(item) and rules.argument_of(item) >= argument:
            rule.items[position] -= 1
    if length < rules.MAX_ITEMS:
        _put_in(rule, TEMPLATE, length if at_end else 0, rules.argument_item(argument, rules.WHOLE))
    return length < rules.MAX_ITEMS


@routine
def _forget(rule: Record, argument: int, at_end: int) -> bool:
    """Undo `_mention`. False unless the argument stands at that end, whole, and nowhere else."""
    length = rule.lengths[TEMPLATE]
    end = length - 1 if at_end else 0
    if length == 0 or rule.items[end] != rules.argument_item(argument, rules.WHOLE):
        return False
    _take_out(rule, TEMPLATE, end)
    for position in range(length - 1):
        item = rule.items[position]
        if rules.is_argument(item) and rules.argument_of(item) == argument:
            return False
        if rules.is_argument(item) and rules.argument_of(item) > argument:
            rule.items[position] += 1
    return True


@routine
def _make_primitive(rule: Record, functions_have_own: bool) -> bool:
    """For a rule that has lost its last slot. False if no primitive would lead back to it."""
    length = rule.lengths[TEMPLATE]
    if functions_have_own and length > 0:
        return length == 1 and rule.items[0] == rules.OWN and rule.lengths[OWN_SYMBOLS] > 0
    rules.copy_part(rule, TEMPLATE, rule, OWN_SYMBOLS)
    rule.lengths[TEMPLATE], rule.items[0] = 1, rules.OWN
    return True


@leaf
def _put_in(rule: Record, part: int, position: int, item: int) -> None:
    start = rules.start_of(part)
    for later in range(start + rule.lengths[part], start + position, -1):
        rule.items[later] = rule.items[later - 1]
    rule.items[start + position] = item
    rule.lengths[part] += 1


@leaf
def _take_out(rule: Record, part: int, position: int) -> None:
    rule.lengths[part] -= 1
    for later in range(rules.start_of(part) + position, rules.start_of(part) + rule.lengths[part]):
        rule.items[later] = rule.items[later + 1]


@leaf
def _swap(rule: Record, one: int, other: int) -> None:
    rule.items[one], rule.items[other] = rule.items[other], rule.items[one]
