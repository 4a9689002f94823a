"""The base generator: how likely a rule's parts are before anything is cached, and drawing them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import integers, rules
from crpgram.families.instructions.language.integers import LIMBS, number_prob, read_number
from crpgram.families.instructions.language.rules import OWN, OWN_SYMBOLS, TEMPLATE, VIEWS, WHOLE
from crpgram.families.instructions.prior.weights import Base, pattern_number, set_pattern
from crpgram.kit.compiled.jit import Record, leaf, routine
from crpgram.kit.compiled.weights import pick

HEAD_CHOICES = len(rules.HEADS)

# What is cached


@routine
def base_prob(base: Base, rule: Record, cache: int) -> float:
    """P0 of the dish that a rule orders from a restaurant: its own symbols, shape or class.

    A shape's rank counts too, if that is shared. A seed is continuous, with a density of 1.
    """
    source = base.sources[cache]
    if source.serves_classes:
        return 1 / source.classes
    if cache == rules.LEXICAL:
        return _own_prob(base, rule)
    prob = source.patterns[pattern_number(rule.left, rule.right, rule.inner, rule.groups_right)]
    if source.rank_is_shared:
        prob /= source.ranks
    if rule.seed != 0:
        return prob * source.dependence
    return prob * (1 - source.dependence) * _template_prob(base, rule)


@routine
def _own_prob(base: Base, rule: Record) -> float:
    source, start = base.sources[rules.LEXICAL], rules.start_of(OWN_SYMBOLS)
    if source.largest:
        return number_prob(read_number(rule.items, start), source.largest)
    if rules.is_itself(rule):
        return source.itself
    independent, repeated = 1.0, 1.0
    for at in range(start, start + rule.lengths[OWN_SYMBOLS]):
        independent *= item_prob(base, rule, OWN_SYMBOLS, rule.items[at])
        repeated = independent if at == start else repeated * (rule.items[at] == rule.items[start])
    items = source.repetition * repeated + (1 - source.repetition) * independent
    return (1 - source.itself) * source.lengths[rule.lengths[OWN_SYMBOLS]] * items


@routine
def _template_prob(base: Base, rule: Record) -> float:
    """One item may be OWN. In a template that has views, each mention of a phrase draws one."""
    source, length = base.sources[rule.cache], rule.lengths[TEMPLATE]
    items, owns, all_whole, viewed = 1.0, 0, 1.0, 1.0
    for position in range(length):
        item = rule.items[position]
        if rules.is_argument(item):
            argument, view = rules.argument_of(item), rules.view_of(item)
            all_whole *= view == WHOLE
            viewed *= (view < VIEWS) / VIEWS if rules.is_phrase(rule, argument) else view == WHOLE
            item = rules.argument_item(argument, WHOLE)
        owns += item == OWN
        items *= 1.0 if item == OWN else item_prob(base, rule, TEMPLATE, item)
    if length > 0:
        items *= 1 - source.own if owns == 0 else (owns == 1) * source.own / length
    items *= (1 - source.views) * all_whole + source.views * viewed
    prob = (1 - (source.plain + source.reversed)) * source.lengths[length] * items
    for first in range(2 if length == 2 and rules.arity(rule) == 2 else 0):
        starts_so = rule.items[0] == rules.argument_item(first, source.plain_view)
        if starts_so and rule.items[1] == rules.argument_item(1 - first, WHOLE):
            prob += source.reversed if first else source.plain
    return prob


@routine
def draw_base(base: Base, cache: int, rule: Record, rng: Generator) -> None:
    """Overwrite `rule` with a draw from the generator behind a shared restaurant, and a rank."""
    source = base.sources[cache]
    rules.clear_rule(rule)
    rule.cache = cache
    set_pattern(rule, pick(source.patterns[:], rng.random()))
    rule.rank = draw_rank(source, rng.random())
    if rng.random() < source.dependence:
        rule.seed, rule.lengths[TEMPLATE] = 1 + int(rng.random() * (2**31 - 2)), 0
        return
    u = rng.random()
    if u < source.plain + source.reversed:
        set_outright(source, rule, int(u >= source.plain))
    elif cache == rules.LEXICAL:
        draw_own(base, rule, rng)
    else:
        _draw_template(base, rule, rng)


@leaf
def set_outright(source: Record, rule: Record, first: int) -> None:
    """Mention both arguments once, starting with that one."""
    rule.lengths[TEMPLATE], rule.items[0] = 2, rules.argument_item(first, source.plain_view)
    rule.items[1] = rules.argument_item(1 - first, WHOLE)


@routine
def draw_own(base: Base, rule: Record, rng: Generator) -> None:
    source, start = base.sources[rules.LEXICAL], rules.start_of(OWN_SYMBOLS)
    if source.largest:
        rule.lengths[OWN_SYMBOLS] = LIMBS
        integers.write_number(rule.items, start, integers.draw_number(source.largest, rng.random()))
    elif rng.random() < source.itself:
        rule.lengths[OWN_SYMBOLS], rule.items[start] = 1, rules.ITSELF
    else:
        _draw_items(base, rule, OWN_SYMBOLS, source, rng)


@routine
def _draw_template(base: Base, rule: Record, rng: Generator) -> None:
    source = base.sources[rule.cache]
    _draw_items(base, rule, TEMPLATE, source, rng)
    length = rule.lengths[TEMPLATE]
    if length > 0 and rng.random() < source.own:
        rule.items[int(rng.random() * length)] = OWN
    for position in range(length if rng.random() < source.views else 0):
        argument = rules.argument_of(rule.items[position])
        if rules.is_argument(rule.items[position]) and rules.is_phrase(rule, argument):
            rule.items[position] = rules.argument_item(argument, int(rng.random() * VIEWS))


@routine
def _draw_items(base: Base, rule: Record, part: int, source: Record, rng: Generator) -> None:
    length = pick(source.lengths[:], rng.random())
    repeats, item, rule.lengths[part] = rng.random() < source.repetition, 0, 0
    for position in range(length):
        if position == 0 or not repeats:
            item = draw_item(base, rule, part, rng.random())
        rules.append_item(rule, part, item)


@leaf
def item_prob(base: Base, rule: Record, part: int, item: int) -> float:
    """The probability that `draw_item` gives it: a symbol, or in a template a whole argument."""
    constant = base.sources[rule.cache].constant if part == TEMPLATE else 1.0
    if item >= 0:
        return constant * base.symbols[item]
    return (1 - constant) / rules.arity(rule) if item >= -rules.MOST_ARGUMENTS else 0.0


@routine
def draw_item(base: Base, rule: Record, part: int, u: float) -> int:
    constant = base.sources[rule.cache].constant if part == TEMPLATE else 1.0
    if u < constant:
        return pick(base.symbols, u / constant)
    count = rules.arity(rule)
    return rules.argument_item(min(int((u - constant) / (1 - constant) * count), count - 1), WHOLE)


# What each table chooses for itself


@routine
def log_table_choices(base: Base, rule: Record) -> float:
    """The log probability of a table's restaurant, rank, closing word, head and cases."""
    source = base.sources[rule.cache]
    share = 1.0 if rule.cache == rules.JUXTAPOSITION else source.share
    prob = share if source.rank_is_shared else share / source.ranks
    if rule.inner != rules.NONE:
        prob /= source.closers
    if source.classes > 1:
        prob /= HEAD_CHOICES
        agreement = source.agreement if rules.uses_own(rule) else 0.0
        for word_class in range(source.classes if agreement or rule.cases else 0):
            has_case = rules.has_case(rule, word_class)
            prob *= agreement * case_prob(base, rule, word_class) if has_case else 1 - agreement
    return np.log(prob)


@routine
def draw_table_choices(base: Base, rule: Record, rng: Generator) -> None:
    """All of those but the restaurant and the rank, for a rule that has no cases yet."""
    source = base.sources[rule.cache]
    rule.closer = int(rng.random() * source.closers) if rule.inner != rules.NONE else 0
    if source.classes > 1:
        rule.head = int(rng.random() * HEAD_CHOICES)
        for word_class in range(source.classes if rules.uses_own(rule) else 0):
            if rng.random() < source.agreement:
                draw_case(base, rule, word_class, rng)


@routine
def case_prob(base: Base, rule: Record, word_class: int) -> float:
    part = rules.CASES + word_class
    prob = base.sources[rule.cache].case_lengths[rule.lengths[part]]
    for at in range(rules.start_of(part), rules.start_of(part) + rule.lengths[part]):
        prob *= item_prob(base, rule, part, rule.items[at])
    return prob


@routine
def draw_case(base: Base, rule: Record, word_class: int, rng: Generator) -> None:
    rule.cases |= 1 << word_class
    rule.lengths[rules.CASES + word_class] = 0
    for _ in range(pick(base.sources[rule.cache].case_lengths[:], rng.random())):
        rules.append_item(rule, rules.CASES + word_class, pick(base.symbols, rng.random()))


@leaf
def draw_rank(source: Record, u: float) -> int:
    return source.lowest_rank + int(u * source.ranks)


# M1's functions that depend on their arguments' first symbols


@routine
def seeded_length(base: Base, rule: Record, firsts: int) -> int:
    """The length of such a rule's template, given the first symbol of each argument.

    Each pair of symbols has a template of its own, drawn once and for all. The rule's seed stands
    for that whole table of draws: it yields the same random numbers whenever a pair comes up.
    """
    return pick(base.sources[rule.cache].lengths[:], _uniform(rule.seed, firsts, rules.MAX_ITEMS))


@routine
def seeded_item(base: Base, rule: Record, firsts: int, position: int) -> int:
    return draw_item(base, rule, TEMPLATE, _uniform(rule.seed, firsts, position))


@leaf
def _uniform(seed: int, firsts: int, position: int) -> float:
    """A number in [0, 1) that looks random, by multiplying and folding the bits of all three."""
    bits = seed
    for part in (firsts, position, firsts):
        bits = (bits + part) * 0x2545F4914F6CDD1D
        bits ^= (bits >> 32) & 0xFFFFFFFF
    return (bits & (2**53 - 1)) / 2**53
