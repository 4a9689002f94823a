"""Hand an infix word's rule to juxtaposition and leave the word empty; or take it back.

`x1 w x2 -> T` reads a sentence much as `w -> (nothing)` does where adjacent phrases are joined by
T. Changing one rule at a time, a chain takes hundreds of sweeps to pass between those readings.

Handing over discards juxtaposition's rule J, and what only a word's rule can have: optional slots
and grouping to the right. So taking back draws J from its restaurant, which cancels J's prior, and
draws those details, with probability Q. The ratio for handing over is

    P(w is empty) P(juxtaposition has T) Q / P(w has T) * exclusivity * likelihood

Each P is a predictive, with both tables' orders taken out. The tables keep their classes.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.rules import FUNCTIONS, ONE_WORD, OPTIONAL, PHRASE
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, SPARE, Grammar
from crpgram.families.instructions.sampler.deciding import accepts, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.state import Move, State, list_sentences, seated_part
from crpgram.kit.compiled.jit import Record, routine

DETAIL = 0.07
"""How often each of those details is proposed."""


@routine
def trade(state: State, rng: Generator) -> None:
    """Try each word that may trade. An episode's words follow its juxtaposition."""
    grammar, joining, count = state.grammar, NO_TABLE, 0
    functions = grammar.base.sources[FUNCTIONS]
    is_loosest = grammar.base.sources[rules.JUXTAPOSITION].lowest_rank > 0
    if is_loosest or functions.rank_is_shared or functions.largest:
        return
    for word in range(len(grammar.words)):
        row, table = grammar.words[word], grammar.words[word].first_table
        is_free = caches.restaurant_row(grammar, word).tables == 1 and not row.is_clamped
        if row.is_juxtaposition:
            joining, count = table if is_free else NO_TABLE, 0
        elif is_free and joining != NO_TABLE and _may_trade(state, word):
            count = count or list_sentences(state, joining)
            _trade(state, table, joining, state.lookup.affected[:count], rng)


@routine
def _may_trade(state: State, word: int) -> bool:
    """It is empty or a simple infix, and all its sentences are juxtaposition's too."""
    rule = state.grammar.rules[state.grammar.words[word].first_table]
    is_infix = min(rule.left, rule.right) >= ONE_WORD and max(rule.left, rule.right) <= OPTIONAL
    is_simple = rule.inner == rules.NONE and rule.seed == 0 and not rules.uses_own(rule)
    is_empty = rules.is_primitive(rule) and rule.lengths[rules.OWN_SYMBOLS] == 0
    if not (is_empty or (is_infix and is_simple)):
        return False
    for token in state.lookup.by_word[seated_part(state, word)]:
        sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
        if sentence.stop - sentence.start == 1:
            return False
    return True


@routine
def _trade(state: State, table: int, joining: int, affected: np.ndarray, rng: Generator) -> None:
    grammar, control = state.grammar, state.control
    rule, join, old_join = grammar.rules[table], grammar.rules[joining], grammar.rules[SPARE]
    menu.cancel(grammar, table, rng)
    menu.cancel(grammar, joining, rng)
    rules.copy_rule(join, old_join)
    takes_back, before = rules.is_primitive(rule), _log_prior(grammar, rule, join)
    detail = DETAIL * grammar.base.sources[FUNCTIONS].has_extras
    if takes_back:
        _take(join, rule, FUNCTIONS)
        rule.left = OPTIONAL if rule.left == PHRASE and rng.random() < detail else rule.left
        rule.right = OPTIONAL if rule.right == PHRASE and rng.random() < detail else rule.right
        rule.groups_right = rng.random() < detail
        menu.draw_rule(grammar, grammar.tables[joining].word, join, rng)
        join.word_class, join.head = old_join.word_class, old_join.head
    log_drawn = _log_drawn(grammar, rule, join, detail)
    details = rule.left, rule.right, rule.groups_right
    if not takes_back:
        _take(rule, join, rules.JUXTAPOSITION)
        join.left, join.right = min(rule.left, PHRASE), min(rule.right, PHRASE)
        join.groups_right = 0
        _empty(rule)
    log_prior = _log_prior(grammar, rule, join) - before
    needed = needed_gain(control, rng.random(), log_prior, -log_drawn if takes_back else log_drawn)
    slack = headroom(state.sentences, affected)
    if not tally(control, Move.TRADE, accepts(state, affected, slack, needed, rng)):
        if takes_back:
            _empty(rule)
        else:
            _take(join, rule, FUNCTIONS)
            rule.left, rule.right, rule.groups_right = details
        rules.copy_rule(old_join, join)
    menu.order(grammar, table, rng)
    menu.order(grammar, joining, rng)


@routine
def _log_drawn(grammar: Grammar, rule: Record, join: Record, detail: float) -> float:
    """That taking back draws this rule's details, and this juxtaposition."""
    present = (rule.left == OPTIONAL) + (rule.right == OPTIONAL) + rule.groups_right
    possible = (rule.left != ONE_WORD) + (rule.right != ONE_WORD) + 1
    prob = menu.dish_prob(grammar, join, join.cache) / grammar.base.sources[join.cache].ranks
    return np.log(prob * detail**present * (1 - detail) ** (possible - present))


@routine
def _log_prior(grammar: Grammar, rule: Record, join: Record) -> float:
    both = menu.log_predictive(grammar, rule) + menu.log_predictive(grammar, join)
    return both + log_exclusivity(grammar, NO_TABLE)


@routine
def _take(source: Record, target: Record, cache: int) -> None:
    rules.copy_shape(source, target)
    target.cache, target.rank = cache, source.rank


@routine
def _empty(rule: Record) -> None:
    word_class, head = rule.word_class, rule.head
    rules.clear_rule(rule)
    rule.word_class, rule.head = word_class, head
