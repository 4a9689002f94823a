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

from crpgram.families.instructions.language.rules import copy_rule
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, SPARE
from crpgram.families.instructions.sampler.deciding import LARGE_TABLE, accepts, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.state import Move, State, list_sentences, seated_part
from crpgram.kit.compiled.jit import Record, leaf, routine


@routine
def split_or_merge(state: State, word: int, rng: Generator) -> None:
    tokens, readings = state.lookup.by_word[seated_part(state, word)], state.sentences.readings
    row, slack = caches.restaurant_row(state.grammar, word), -1.0
    if len(tokens) < 2 or row.concentration + row.discount == 0 or state.control.on_prior != 1:
        return
    for _ in range(1 if len(tokens) <= LARGE_TABLE else 5):
        one = int(rng.random() * len(tokens))
        other = (one + 1 + int(rng.random() * (len(tokens) - 1))) % len(tokens)
        first, second = readings[tokens[one]], readings[tokens[other]]
        if first != second:
            passes = tally(state.control, Move.MERGE, _merge(state, first, second, rng))
        else:
            slack = _most_gain(state, tokens) if slack < 0 else slack
            passes = _split(state, tokens[one], tokens[other], slack, rng)
            tally(state.control, Move.SPLIT, passes)
        slack = -1.0 if passes else slack


@routine
def _most_gain(state: State, tokens: np.ndarray) -> float:
    """No change to these tokens adds more to the log likelihood."""
    total = 0.0
    for token in tokens:
        sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
        total += sentence.ceiling - sentence.score
    return total


@routine
def _split(state: State, stayer: int, leaver: int, slack: float, rng: Generator) -> bool:
    """The ratio is known before the urn is run, and mostly rules the split out."""
    grammar, readings = state.grammar, state.sentences.readings
    word, old = state.lookup.tokens[stayer].word, readings[stayer]
    row, new = caches.restaurant_row(grammar, word), caches.open_table(grammar, word)
    menu.draw_rule(grammar, word, grammar.rules[new], rng)
    log_ratio = _log_split_ratio(row, row.tables, caches.size_of(grammar, old))
    log_ratio += log_exclusivity(grammar, NO_TABLE) - log_exclusivity(grammar, new)
    needed = needed_gain(state.control, rng.random(), log_ratio, 0.0)
    if needed > slack:
        caches.close_table(grammar, new)
        return False
    readings[leaver], staying, leaving = new, 1 - row.discount, 1 - row.discount
    for token in state.lookup.by_word[seated_part(state, word)]:
        if readings[token] == old and token != stayer:
            if rng.random() * (staying + leaving) < leaving:
                readings[token], leaving = new, leaving + 1
            else:
                staying += 1
    accepted = _accepts(state, new, needed, rng)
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
    if not _accepts(state, lost, needed_gain(state.control, rng.random(), log_ratio, 0.0), rng):
        copy_rule(rules[SPARE], rules[lost])
        return False
    for token in state.lookup.by_word[seated_part(state, word)]:
        if readings[token] == lost:
            caches.sit(grammar, kept)
            menu.unseat(grammar, lost, rng)
            readings[token] = kept
    return True


@routine
def _accepts(state: State, table: int, needed: float, rng: Generator) -> bool:
    affected = state.lookup.affected[: list_sentences(state, table)]
    return accepts(state, affected, headroom(state.sentences, affected), needed, rng)


@leaf
def _log_split_ratio(row: Record, tables: int, size: int) -> float:
    d = row.discount
    urn = math.lgamma(size - 2 * d) - math.lgamma(2 - 2 * d)
    return np.log(row.concentration + d * tables) + urn + math.lgamma(1 - d) - math.lgamma(size - d)
