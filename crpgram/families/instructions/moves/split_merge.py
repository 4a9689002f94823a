"""Split one of a word's tables, or merge two (after Jain and Neal 2004).

Two tokens of the word are chosen at random. If they share a table, the second proposes to leave
for a new one, with a rule from the caches, and the others follow one or the other as in a Polya
urn. Otherwise the second's table proposes to join the first's. The urn cancels all of the prior
that depends on who goes where. With n tokens, and t tables before a split, its ratio is

    (alpha + d t) G(1 - d) G(n - 2d) / (G(2 - 2d) G(n - d)) * exclusivity * likelihood

where G is the gamma function. Token by token, two large tables would take too long to merge.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions import grammar as caches
from crpgram.families.instructions import menu
from crpgram.families.instructions.exclusivity import log_exclusivity
from crpgram.families.instructions.grammar import NO_TABLE, SPARE
from crpgram.families.instructions.likelihood import gains_in_stages, headroom
from crpgram.families.instructions.rules import copy_rule
from crpgram.families.instructions.state import (
    Move,
    State,
    list_sentences,
    needed_gain,
    seated_part,
    tally,
)
from crpgram.kit.compiled.jit import Record, leaf, routine


@routine
def split_or_merge(state: State, word: int, rng: Generator) -> None:
    tokens = state.lookup.by_word[seated_part(state, word)]
    row = caches.restaurant_row(state.grammar, word)
    if len(tokens) < 2 or row.concentration + row.discount == 0 or state.control.on_prior != 1:
        return
    one = int(rng.random() * len(tokens))
    other = (one + 1 + int(rng.random() * (len(tokens) - 1))) % len(tokens)
    first, second = state.sentences.readings[tokens[one]], state.sentences.readings[tokens[other]]
    if first == second:
        tally(state.control, Move.SPLIT, _split(state, tokens[one], tokens[other], rng))
    else:
        tally(state.control, Move.MERGE, _merge(state, first, second, rng))


@routine
def _split(state: State, stayer: int, leaver: int, rng: Generator) -> bool:
    grammar, readings = state.grammar, state.sentences.readings
    word, old = state.lookup.tokens[stayer].word, readings[stayer]
    row, new = caches.restaurant_row(grammar, word), caches.open_table(grammar, word)
    menu.draw_rule(grammar, word, grammar.rules[new], rng)
    readings[leaver], staying, leaving = new, 1 - row.discount, 1 - row.discount
    for token in state.lookup.by_word[seated_part(state, word)]:
        if readings[token] == old and token != stayer:
            if rng.random() * (staying + leaving) < leaving:
                readings[token], leaving = new, leaving + 1
            else:
                staying += 1
    log_ratio = _log_split_ratio(row, row.tables, caches.size_of(grammar, old))
    log_ratio += log_exclusivity(grammar, NO_TABLE) - log_exclusivity(grammar, new)
    accepted = _accepts(state, new, log_ratio, rng)
    for token in state.lookup.by_word[seated_part(state, word)]:
        if readings[token] == new and accepted:
            caches.leave(grammar, old)
            caches.sit(grammar, new)
        elif readings[token] == new:
            readings[token] = old
    if accepted:
        menu.order(grammar, new, rng)
    else:
        caches.close_table(grammar, new)
    return accepted


@routine
def _merge(state: State, kept: int, lost: int, rng: Generator) -> bool:
    grammar, readings = state.grammar, state.sentences.readings
    word, rules = grammar.tables[kept].word, grammar.rules
    row = caches.restaurant_row(grammar, word)
    size = caches.size_of(grammar, kept) + caches.size_of(grammar, lost)
    log_ratio = -_log_split_ratio(row, row.tables - 1, size)
    log_ratio -= log_exclusivity(grammar, NO_TABLE) - log_exclusivity(grammar, lost)
    copy_rule(rules[lost], rules[SPARE])
    copy_rule(rules[kept], rules[lost])
    if not _accepts(state, lost, log_ratio, rng):
        copy_rule(rules[SPARE], rules[lost])
        return False
    for token in state.lookup.by_word[seated_part(state, word)]:
        if readings[token] == lost:
            caches.sit(grammar, kept)
            menu.unseat(grammar, lost, rng)
            readings[token] = kept
    return True


@routine
def _accepts(state: State, table: int, log_ratio: float, rng: Generator) -> bool:
    affected, power = (
        state.lookup.affected[: list_sentences(state, table)],
        state.control.on_likelihood,
    )
    needed = needed_gain(state.control, rng.random(), log_ratio, 0.0)
    slack = headroom(state.sentences, affected)
    return gains_in_stages(state.grammar, state.sentences, affected, slack, needed, power, rng)


@leaf
def _log_split_ratio(row: Record, tables: int, size: int) -> float:
    d = row.discount
    urn = math.lgamma(size - 2 * d) - math.lgamma(2 - 2 * d)
    return np.log(row.concentration + d * tables) + urn + math.lgamma(1 - d) - math.lgamma(size - d)
