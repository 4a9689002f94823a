"""Move one token to another table of its word: algorithm 7 of Neal (2000).

Among the other tokens, let `new` be the probability of opening a table, and `old` = 1 - `new`.
Proposals come from that same prior, so only this ratio and the likelihood are left to accept on.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE
from crpgram.families.instructions.sampler.deciding import gains, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.state import Move, State
from crpgram.kit.compiled.jit import leaf, routine
from crpgram.kit.crp import seating as crp


@leaf
def reseat(state: State, token: int, rng: Generator) -> None:
    word = state.lookup.tokens[token].word
    row = caches.restaurant_row(state.grammar, word)
    if row.customers == 1 or row.concentration + row.discount == 0:
        return
    u = rng.random()
    if row.tables > 1 and caches.size_of(state.grammar, state.sentences.readings[token]) == 1:
        _close_table(state, token, u, rng)
    elif _might_open_table(state, token, u):
        _open_table(state, token, u, rng)
    else:
        tally(state.control, Move.OPEN_TABLE, False)
    if row.tables > 1 and caches.size_of(state.grammar, state.sentences.readings[token]) > 1:
        _change_table(state, token, rng)


@leaf
def _might_open_table(state: State, token: int, u: float) -> bool:
    """False where `u` rules the move out whatever rule is drawn, as it nearly always does."""
    if state.control.on_prior != 1 or state.grammar.exclusivity != 0:
        return True
    row = caches.restaurant_row(state.grammar, state.lookup.tokens[token].word)
    sentence = state.sentences.rows[state.lookup.tokens[token].sentence]
    new = row.concentration + row.discount * row.tables
    if sentence.score < sentence.ceiling:
        new *= np.exp(state.control.on_likelihood * (sentence.ceiling - sentence.score))
    return u * (row.customers - 1 - row.discount * row.tables) < new


@routine
def _open_table(state: State, token: int, u: float, rng: Generator) -> None:
    """A token that has company proposes a table of its own. The ratio is new / old."""
    grammar, word = state.grammar, state.lookup.tokens[token].word
    shared = state.sentences.readings[token]
    caches.leave(grammar, shared)
    own = caches.open_table(grammar, word)
    menu.draw_rule(grammar, word, grammar.rules[own], rng)
    log_prior, log_proposal = _log_ratios_of_opening(state, shared, own)
    needed = needed_gain(state.control, u, log_prior, log_proposal)
    if tally(state.control, Move.OPEN_TABLE, _try_table(state, token, own, needed)):
        menu.order(grammar, own, rng)
    else:
        caches.close_table(grammar, own)
    caches.sit(grammar, state.sentences.readings[token])


@routine
def _close_table(state: State, token: int, u: float, rng: Generator) -> None:
    """A token that sits alone proposes to join another table. The ratio is old / new."""
    grammar, own = state.grammar, state.sentences.readings[token]
    caches.leave(grammar, own)
    menu.cancel(grammar, own, rng)
    shared = _occupied_table(state, token, rng)
    log_prior, log_proposal = _log_ratios_of_opening(state, shared, own)
    needed = needed_gain(state.control, u, -log_prior, -log_proposal)
    if tally(state.control, Move.CLOSE_TABLE, _try_table(state, token, shared, needed)):
        caches.close_table(grammar, own)
    else:
        menu.order(grammar, own, rng)
    caches.sit(grammar, state.sentences.readings[token])


@routine
def _change_table(state: State, token: int, rng: Generator) -> None:
    """A token that has company proposes any occupied table. The ratio is the likelihood's."""
    grammar, old = state.grammar, state.sentences.readings[token]
    caches.leave(grammar, old)
    new = _occupied_table(state, token, rng)
    if new != old:
        log_prior = np.log(_joining_prob(state, new) / _joining_prob(state, old))
        needed = needed_gain(state.control, rng.random(), log_prior, -log_prior)
        tally(state.control, Move.CHANGE_TABLE, _try_table(state, token, new, needed))
    caches.sit(grammar, state.sentences.readings[token])


@routine
def _log_ratios_of_opening(state: State, shared: int, own: int) -> tuple[float, float]:
    """The log prior and proposal ratios for a standing token to go from `shared` to `own`."""
    grammar = state.grammar
    restaurant = caches.restaurant_of(grammar, grammar.tables[own].word)
    new = crp.new_table_prob(grammar.seating, restaurant)
    log_drawn = menu.log_predictive(grammar, grammar.rules[own])
    log_joined = np.log(_joining_prob(state, shared))
    log_factor = log_exclusivity(grammar, NO_TABLE) - log_exclusivity(grammar, own)
    log_prior = np.log(new) + log_drawn + log_factor - log_joined
    return log_prior, log_joined - np.log1p(-new) - log_drawn


@leaf
def _joining_prob(state: State, table: int) -> float:
    restaurant = caches.restaurant_of(state.grammar, state.grammar.tables[table].word)
    return crp.cache_prob(state.grammar.seating, restaurant, table)


@routine
def _occupied_table(state: State, token: int, rng: Generator) -> int:
    """A table drawn from the prior, given that it is not a new one."""
    word, table = state.lookup.tokens[token].word, NO_TABLE
    old = 1 - crp.new_table_prob(state.grammar.seating, caches.restaurant_of(state.grammar, word))
    while table == NO_TABLE:  # again only if rounding carries u past the last table
        table = caches.table_at(state.grammar, word, rng.random() * old)
    return table


@routine
def _try_table(state: State, token: int, table: int, needed: float) -> bool:
    """Read the token by the table's rule, if that gains enough."""
    readings, affected = state.sentences.readings, state.lookup.affected[:1]
    old, readings[token], affected[0] = readings[token], table, state.lookup.tokens[token].sentence
    if not gains(state, affected, headroom(state.sentences, affected), needed):
        readings[token] = old
    return readings[token] == table
