"""The shared restaurants, from which each table of a word orders its rule.

They stand over the base generator: of lexical meanings, of function rules, or of juxtapositions.
A function with symbols of its own orders those too, as a lexical meaning, and every table may
order a class. The rank and the like are drawn for the table, and are in no shared dish.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules as kinds
from crpgram.families.instructions.language.rules import JUXTAPOSITION, LEXICAL, OWN_SYMBOLS
from crpgram.families.instructions.prior import base
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior.grammar import NO_CACHE, NO_DISH, Grammar, leave, sit
from crpgram.kit.compiled.jit import Record, Records, leaf, routine
from crpgram.kit.crp import seating as crp


@routine
def seat_by_prior(grammar: Grammar, word: int, u: float, rng: Generator) -> int:
    """Seat one more token of the word as the generative story does, and return its table."""
    table = caches.table_at(grammar, word, u)
    if table == caches.NO_TABLE:
        table = caches.open_table(grammar, word)
        draw_rule(grammar, word, grammar.rules[table], rng)
        order(grammar, table, rng)
    sit(grammar, table)
    return table


@routine
def unseat(grammar: Grammar, table: int, rng: Generator) -> None:
    """Take a token from a table, and the table too if it empties."""
    if leave(grammar, table):
        cancel(grammar, table, rng)
        caches.close_table(grammar, table)


@leaf
def _orders_own(rule: Record) -> bool:
    """Whether a rule orders a second dish, its own symbols, beside its shape."""
    return rule.cache != LEXICAL and kinds.uses_own(rule)


@routine
def log_predictive(grammar: Grammar, rule: Record) -> float:
    """The log probability that a new table of a word, or of juxtaposition, gets this rule."""
    log_prob = np.log(dish_prob(grammar, rule, rule.cache))
    if _orders_own(rule):
        log_prob += np.log(dish_prob(grammar, rule, LEXICAL))
    if grammar.base.sources[0].classes > 1:
        log_prob += np.log(class_prob(grammar, rule))
    return log_prob + base.log_table_choices(grammar.base, rule)


@leaf
def class_cache(grammar: Grammar) -> int:
    return len(grammar.base.sources) - 1


@leaf
def class_prob(grammar: Grammar, rule: Record) -> float:
    return dish_prob(grammar, rule, class_cache(grammar))


@routine
def dish_prob(grammar: Grammar, rule: Record, cache: int) -> float:
    dish, prob = _find_dish(grammar, rule, cache), base.base_prob(grammar.base, rule, cache)
    if dish == NO_DISH:
        return prob * crp.new_table_prob(grammar.seating, cache)
    can_recur = rule.seed == 0 or cache != rule.cache  # the base never draws one seed twice
    return crp.prob(grammar.seating, cache, dish, prob * can_recur)


@routine
def draw_rule(grammar: Grammar, word: int, rule: Record, rng: Generator) -> None:
    """Overwrite `rule` with a draw from the distribution that `log_predictive` scores."""
    sources, cache = grammar.base.sources, JUXTAPOSITION
    if not grammar.words[word].is_juxtaposition:
        u = rng.random()
        for candidate in range(len(sources)):
            if sources[candidate].share > 0 and u >= 0:
                cache, u = candidate, u - sources[candidate].share
    dish = _dish_at(grammar, cache, rng.random())
    if dish == NO_DISH:
        base.draw_base(grammar.base, cache, rule, rng)
    else:
        kinds.copy_rule(grammar.menu[dish], rule)
        if not sources[cache].rank_is_shared:
            rule.rank = base.draw_rank(sources[cache], rng.random())
    if _orders_own(rule):
        draw_own_symbols(grammar, rule, rng)
    base.draw_table_choices(grammar.base, rule, rng)
    if sources[0].classes > 1:
        draw_class(grammar, rule, rng)


@routine
def draw_class(grammar: Grammar, rule: Record, rng: Generator) -> None:
    dish = _dish_at(grammar, class_cache(grammar), rng.random())
    fresh = int(rng.random() * grammar.base.sources[0].classes)
    rule.word_class = fresh if dish == NO_DISH else grammar.menu[dish].word_class


@routine
def draw_own_symbols(grammar: Grammar, rule: Record, rng: Generator) -> None:
    dish = _dish_at(grammar, LEXICAL, rng.random())
    if dish == NO_DISH:
        base.draw_own(grammar.base, rule, rng)
    else:
        kinds.copy_part(grammar.menu[dish], OWN_SYMBOLS, rule, OWN_SYMBOLS)


@routine
def _dish_at(grammar: Grammar, cache: int, u: float) -> int:
    """The dish that the next customer joins, given a uniform `u`; or NO_DISH for the base."""
    u -= crp.new_table_prob(grammar.seating, cache)
    for dish in range(grammar.extent.menu if u >= 0 else 0):
        if grammar.menu[dish].cache == cache:
            u -= crp.cache_prob(grammar.seating, cache, dish)
            if u < 0:
                return dish
    return NO_DISH


@routine
def order(grammar: Grammar, table: int, rng: Generator) -> None:
    """Make the table a customer of the shared restaurants that serve its rule."""
    row, rule = grammar.tables[table], grammar.rules[table]
    row.dish = order_dish(grammar, rule, rule.cache, rng.random())
    u = rng.random()
    row.own_dish = order_dish(grammar, rule, LEXICAL, u) if _orders_own(rule) else NO_DISH
    if grammar.base.sources[0].classes > 1:
        order_class(grammar, table, rng)


@routine
def order_class(grammar: Grammar, table: int, rng: Generator) -> None:
    rule, cache = grammar.rules[table], class_cache(grammar)
    grammar.tables[table].class_dish = order_dish(grammar, rule, cache, rng.random())


@routine
def order_dish(grammar: Grammar, rule: Record, cache: int, u: float) -> int:
    dish = _find_dish(grammar, rule, cache)
    if dish == NO_DISH:
        dish = 0
        while dish < grammar.extent.menu and grammar.menu[dish].cache != NO_CACHE:
            dish += 1
        grammar.extent.menu = max(grammar.extent.menu, dish + 1)
        served = grammar.menu[dish]
        kinds.clear_rule(served)
        if grammar.base.sources[cache].serves_classes:
            served.cache, served.word_class = cache, rule.word_class
        elif cache == LEXICAL:
            kinds.copy_part(rule, OWN_SYMBOLS, served, OWN_SYMBOLS)
        else:
            kinds.copy_shape(rule, served)
            served.rank = rule.rank
    prob = base.base_prob(grammar.base, rule, cache) * (rule.seed == 0 or cache != rule.cache)
    crp.add(grammar.seating, cache, dish, prob, u)
    return dish


@routine
def cancel(grammar: Grammar, table: int, rng: Generator) -> None:
    """Undo `order`."""
    row = grammar.tables[table]
    _cancel_dish(grammar, row.dish, rng.random())
    if row.own_dish != NO_DISH:
        _cancel_dish(grammar, row.own_dish, rng.random())
    row.dish = row.own_dish = NO_DISH
    cancel_class(grammar, table, rng)


@routine
def cancel_class(grammar: Grammar, table: int, rng: Generator) -> None:
    if grammar.tables[table].class_dish != NO_DISH:
        _cancel_dish(grammar, grammar.tables[table].class_dish, rng.random())
        grammar.tables[table].class_dish = NO_DISH


@routine
def _cancel_dish(grammar: Grammar, dish: int, u: float) -> None:
    served = grammar.menu[dish]
    crp.remove(grammar.seating, served.cache, dish, u)
    if crp.serving(grammar.seating, served.cache, dish).customers == 0:
        served.cache = NO_CACHE


@leaf
def same_dish(sources: Records, one: Record, other: Record, cache: int) -> bool:
    if cache == LEXICAL:
        return kinds.same_part(one, other, OWN_SYMBOLS)
    if sources[cache].serves_classes:
        return one.word_class == other.word_class
    is_same_rank = one.rank == other.rank or not sources[cache].rank_is_shared
    return is_same_rank and kinds.same_shape(one, other)


@routine
def _find_dish(grammar: Grammar, rule: Record, cache: int) -> int:
    for dish in range(grammar.extent.menu):
        served = grammar.menu[dish]
        if served.cache == cache and same_dish(grammar.base.sources, rule, served, cache):
            return dish
    return NO_DISH
