"""Give a table another rule, for all of its tokens at once."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import rules
from crpgram.families.instructions.language.rules import copy_rule
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, SPARE, Grammar
from crpgram.families.instructions.sampler.deciding import LARGE_TABLE, accepts, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.moves.edits import NOT_APPLICABLE, edit
from crpgram.families.instructions.sampler.state import Move, State, list_sentences
from crpgram.kit.compiled.jit import Record, routine
from crpgram.kit.compiled.weights import pick

SHARES = {
    Move.REDRAW: 0.24,
    Move.RANK: 0.12,
    Move.SLOT: 0.06,
    **dict.fromkeys((Move.ADD_SLOT, Move.DROP_SLOT, Move.INSERT, Move.DELETE), 0.1),
    Move.REPLACE: 0.07,
    Move.SWAP: 0.04,
    Move.REVERSE: 0.03,
    Move.EXCHANGE: 0.04,
}
"""How often each is proposed. Those that undo each other must be equal."""
EXTRA_SHARES = {
    Move.NEW_SHAPE: 0.06,
    Move.NEW_SYMBOLS: 0.03,
    Move.SLOT_KIND: 0.04,
    Move.GROUPING: 0.03,
    Move.VIEW: 0.04,
    Move.CLOSER: 0.01,
    Move.CASE: 0.04,
}
MIXES = np.array([[mix.get(move, 0) for move in Move] for mix in (SHARES, SHARES | EXTRA_SHARES)])
EXTRA_TOTAL = 1 + sum(EXTRA_SHARES.values())


@routine
def relabel(state: State, table: int, proposals: int, rng: Generator) -> None:
    """Metropolis-Hastings on one table's rule, with its order taken out of the shared restaurant.

        P(rule | all else) is proportional to
        predictive(rule) * exclusivity * the likelihood of the sentences at the table

    The predictive sums over seatings in the shared restaurant. Ordering again then draws one.
    """
    grammar, affected = state.grammar, state.lookup.affected[: list_sentences(state, table)]
    rule, old, word = grammar.rules[table], grammar.rules[SPARE], grammar.tables[table].word
    menu.cancel(grammar, table, rng)
    log_predictive = menu.log_predictive(grammar, rule)
    log_factor = log_exclusivity(grammar, NO_TABLE)
    slack, has_extras = headroom(state.sentences, affected), grammar.base.sources[0].has_extras
    copy_rule(rule, old)
    for _ in range(min(proposals, 1 + proposals * LARGE_TABLE // max(len(affected), 1))):
        u, log_proposal = rng.random(), 0.0
        kind = pick(MIXES[1], u * EXTRA_TOTAL) if has_extras else pick(MIXES[0], u)
        is_drawn = kind in (Move.REDRAW, Move.NEW_SHAPE, Move.NEW_SYMBOLS)
        if is_drawn:
            is_applicable = _redraw(grammar, word, rule, kind, rng)
        else:
            log_proposal = edit(grammar.base, rule, kind, rng)
            is_applicable = log_proposal != NOT_APPLICABLE
        if not is_applicable or rules.same_rule(rule, old):
            copy_rule(old, rule)
            continue
        new_predictive = menu.log_predictive(grammar, rule)
        new_factor = log_exclusivity(grammar, NO_TABLE)
        if is_drawn:
            log_proposal = log_predictive - new_predictive
        log_prior = new_predictive + new_factor - log_predictive - log_factor
        needed = needed_gain(state.control, rng.random(), log_prior, log_proposal)
        if rules.same_but_for_class(rule, old) and not caches.has_cases(grammar):
            passes = needed <= 0  # no rule reads a class, so no output has changed
        else:
            passes = accepts(state, affected, slack, needed, rng)
        if tally(state.control, kind, passes):
            log_predictive, log_factor = new_predictive, new_factor
            slack = headroom(state.sentences, affected)
            copy_rule(rule, old)
        else:
            copy_rule(old, rule)
    menu.order(grammar, table, rng)


@routine
def _redraw(grammar: Grammar, word: int, rule: Record, kind: int, rng: Generator) -> bool:
    """Draw from the predictive: the whole rule, its own symbols alone, or all but those."""
    if kind != Move.REDRAW and not rules.uses_own(rule):
        return False
    if kind == Move.NEW_SYMBOLS:
        menu.draw_own_symbols(grammar, rule, rng)
        return True
    menu.draw_rule(grammar, word, rule, rng)
    if kind == Move.NEW_SHAPE:
        rules.copy_part(grammar.rules[SPARE], rules.OWN_SYMBOLS, rule, rules.OWN_SYMBOLS)
    return kind == Move.REDRAW or rules.uses_own(rule)
