"""Seating new sentences by the senses that words already have."""

from __future__ import annotations

from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import set_outright
from crpgram.families.instructions.sampler.likelihood import admit, is_explained
from crpgram.families.instructions.sampler.state import State
from crpgram.kit.compiled.jit import kernel, routine

TRIES = 8


@kernel
def seat_plainly(state: State, count: int, rng: Generator, _: int) -> int:
    """Seat or unseat sentences until the first `count` are seated. Returns how many are.

    A sentence is seated anew, a few times, while it is unexplained and has a choice of senses.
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
            sentences.readings[token] = _seat(state, word, 0 < failures < TRIES - 1, rng)
            has_choice |= caches.restaurant_row(grammar, word).tables > 1
        admit(grammar, sentences)
        failures = 0 if is_explained(sentence) or not has_choice else (failures + 1) % TRIES
        if failures:
            _unseat_last(state, rng)
    return observer.sentences


@routine
def _seat(state: State, word: int, at_random: bool, rng: Generator) -> int:
    """At the word's largest table, or a random one. A word that is a symbol starts as itself."""
    grammar = state.grammar
    table = caches.table_at(grammar, word, rng.random()) if at_random else caches.NO_TABLE
    table = caches.largest_table(grammar, word) if table == caches.NO_TABLE else table
    if table == caches.NO_TABLE:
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
