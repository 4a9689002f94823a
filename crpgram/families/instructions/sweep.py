"""One sweep of the instruction sampler, and seating the sentences that it covers.

A kernel that runs out of room for tables says so. Python then makes room and calls it again.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions import grammar as caches
from crpgram.families.instructions import menu, rules
from crpgram.families.instructions.base import base_prob, log_table_choices, set_outright
from crpgram.families.instructions.exclusivity import log_exclusivity
from crpgram.families.instructions.grammar import (
    FIRST_TABLE,
    NO_CACHE,
    NO_DISH,
    NO_TABLE,
    NO_WORD,
    Grammar,
)
from crpgram.families.instructions.likelihood import is_explained, score, set_ceiling
from crpgram.families.instructions.moves.classes import reclassify
from crpgram.families.instructions.moves.noise import resample_noise
from crpgram.families.instructions.moves.relabel import LARGE_TABLE, relabel, rerank
from crpgram.families.instructions.moves.reorder import reorder, respace
from crpgram.families.instructions.moves.reseat import reseat
from crpgram.families.instructions.moves.split_merge import split_or_merge
from crpgram.families.instructions.moves.trade import trade
from crpgram.families.instructions.state import Hyperpriors, State, as_group, is_held
from crpgram.kit.compiled.jit import kernel, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.formulas import log_joinings, log_openings
from crpgram.kit.crp.hyperparameters import Shape, log_density, log_hyperprior, resample

PINNED_PROPOSALS = 8
WITNESSES = 150


@kernel
def sweep(state: State, priors: Hyperpriors, proposals: int, start: int, rng: Generator) -> int:
    """Returns the token reached. The rest of the sweep follows once all tokens are done."""
    grammar, words = state.grammar, state.grammar.words
    stopped = _reseat_tokens(state, start, rng)
    if stopped < state.sentences.observer.tokens:
        return stopped
    for word in range(len(words)):
        _update_tables(state, word, proposals, rng)
    if not state.control.rests_copies:
        trade(state, rng)
    if grammar.base.sources[0].classes > 1:
        reclassify(state, rng)
    if grammar.base.sources[0].has_extras:
        respace(grammar, rng)
    stride = state.sentences.observer.sentences // WITNESSES
    if stride > 4:
        reorder(state, stride, rng)
    if state.control.on_prior == 1:
        for group in priors.groups:
            resample(grammar.seating, as_group(group), rng)
    if priors.noise.shape != Shape.FIXED:
        resample_noise(state, priors.noise, rng)
    return stopped


@routine
def _reseat_tokens(state: State, start: int, rng: Generator) -> int:
    for token in range(start, state.sentences.observer.tokens):
        if not caches.has_room(state.grammar, len(state.grammar.words) + 1):
            return token
        if state.control.has_senses:
            reseat(state, token, rng)
    return state.sentences.observer.tokens


@routine
def _update_tables(state: State, word: int, proposals: int, rng: Generator) -> None:
    grammar = state.grammar
    if grammar.words[word].is_clamped:
        if grammar.words[word].needs_rank:
            rerank(state, grammar.words[word].first_table, rng)
        return
    if is_held(state, word):
        return
    if state.control.holds_joining and grammar.words[word].is_juxtaposition:
        if grammar.words[word].first_table != NO_TABLE:
            rerank(state, grammar.words[word].first_table, rng)
        return
    if grammar.words[word].is_pinned:
        proposals = min(proposals, PINNED_PROPOSALS)
    for _ in range(1 if caches.restaurant_row(grammar, word).customers <= LARGE_TABLE else 5):
        if state.control.has_senses:
            split_or_merge(state, word, rng)
    tables = caches.restaurant_row(grammar, word).tables
    for _ in range(tables):
        # At random, since the order of the list depends on the chain's past.
        table = grammar.words[word].first_table
        for _ in range(int(rng.random() * tables)):
            table = grammar.tables[table].next
        relabel(state, table, proposals, rng)


@kernel
def seat_sentences(
    state: State, count: int, tries: int, starts_plainly: bool, rng: Generator
) -> int:
    """Seat or unseat sentences until the first `count` are seated. Returns how many are.

    With one try this draws from the prior. With more, a sentence is seated anew while it is
    unexplained and has a choice: a way to start that a burn-in must follow.
    """
    grammar, sentences, observer = state.grammar, state.sentences, state.sentences.observer
    while observer.sentences > count:
        _unseat_last(state, rng)
    failures = 0
    while observer.sentences < count:
        sentence, has_choice = sentences.rows[observer.sentences], False
        if not caches.has_room(grammar, sentence.stop - sentence.start):
            break
        for token in range(sentence.start, sentence.stop):
            word = state.lookup.tokens[token].word
            if starts_plainly:
                at_random = 0 < failures < tries - 1
                sentences.readings[token] = _seat_plainly(state, word, at_random, rng)
            else:
                sentences.readings[token] = menu.seat_by_prior(grammar, word, rng.random(), rng)
            has_choice |= caches.restaurant_row(grammar, word).tables > 1
        observer.sentences, observer.tokens = observer.sentences + 1, sentence.stop
        set_ceiling(sentence, observer)
        sentence.score = score(grammar, sentences, sentence, -np.inf)
        failures = 0 if is_explained(sentence) or not has_choice else (failures + 1) % tries
        if failures:
            _unseat_last(state, rng)
    return observer.sentences


@routine
def _seat_plainly(state: State, word: int, at_random: bool, rng: Generator) -> int:
    """Seat a token at its word's largest table, or a random one, but open no second table.

    A word that is also an output symbol starts as itself.
    """
    grammar = state.grammar
    table = caches.table_at(grammar, word, rng.random()) if at_random else NO_TABLE
    table = caches.largest_table(grammar, word) if table == NO_TABLE else table
    if table == NO_TABLE:
        table = caches.open_table(grammar, word)
        rule = grammar.rules[table]
        menu.draw_rule(grammar, word, rule, rng)
        if grammar.words[word].is_symbol and grammar.base.sources[0].itself > 0:
            rules.clear_rule(rule)
            rules.append_item(rule, rules.OWN_SYMBOLS, rules.ITSELF)
        if grammar.words[word].is_juxtaposition and state.control.holds_joining:
            rule.left = rule.right = rules.PHRASE
            set_outright(grammar.base.sources[rules.JUXTAPOSITION], rule, 0)
        menu.order(grammar, table, rng)
    caches.sit(grammar, table)
    return table


@routine
def _unseat_last(state: State, rng: Generator) -> None:
    observer = state.sentences.observer
    sentence = state.sentences.rows[observer.sentences - 1]
    for token in range(sentence.start, sentence.stop):
        menu.unseat(state.grammar, state.sentences.readings[token], rng)
    observer.sentences, observer.tokens = observer.sentences - 1, sentence.start


@kernel
def log_terms(state: State, priors: Hyperpriors) -> tuple[float, float]:
    """The log prior, with mutual exclusivity unnormalised, and the log likelihood."""
    grammar, observer = state.grammar, state.sentences.observer
    log_prior = crp.log_seating(grammar.seating) + log_exclusivity(grammar, NO_TABLE)
    last = grammar.base.sources[-1]
    # Until a rule has a case, classes are summed out, or their drifting would swamp the trace.
    is_summed = (
        last.serves_classes and last.concentration < np.inf and not caches.has_cases(grammar)
    )
    left_out = menu.class_cache(grammar) if is_summed else NO_CACHE
    log_prior -= _log_seating_of(grammar, left_out) if is_summed else 0.0
    for dish in range(grammar.extent.menu):
        rule = grammar.menu[dish]
        if rule.cache not in (NO_CACHE, left_out):
            tables = crp.serving(grammar.seating, rule.cache, dish).tables
            log_prior += tables * np.log(base_prob(grammar.base, rule, rule.cache))
    for table in range(FIRST_TABLE, grammar.extent.tables):
        if grammar.tables[table].word != NO_WORD and grammar.tables[table].dish != NO_DISH:
            log_prior += log_table_choices(grammar.base, grammar.rules[table])
    for group in priors.groups:
        log_prior += log_hyperprior(grammar.seating, as_group(group))
    log_likelihood = 0.0
    for sentence in state.sentences.rows[: observer.sentences]:
        log_likelihood += sentence.score
    return log_prior + log_density(priors.noise, observer.noise), log_likelihood


@routine
def _log_seating_of(grammar: Grammar, restaurant: int) -> float:
    row = grammar.seating.restaurants[restaurant]
    total = log_openings(row.concentration, row.discount, row.customers, row.tables)
    for tally in grammar.seating.bins:
        if tally.size > 1 and tally.restaurant == restaurant:
            total += tally.tables * log_joinings(tally.size, row.discount)
    return total
