"""The log probability of a chain's state."""

from __future__ import annotations

import numpy as np

from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import base_prob, log_table_choices
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_CACHE, NO_DISH, NO_TABLE, has_cases
from crpgram.families.instructions.sampler.state import State
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.formulas import log_joinings, log_openings
from crpgram.kit.crp.hyperparameters import log_density, log_hyperprior


@kernel
def log_terms(state: State) -> tuple[float, float]:
    """The log prior, with mutual exclusivity unnormalised, and the log likelihood."""
    grammar, seating, observer = state.grammar, state.grammar.seating, state.sentences.observer
    log_prior = log_exclusivity(grammar, NO_TABLE) + log_density(state.noise_prior, observer.noise)
    # Until a rule has a case, classes are summed out, or their drifting would swamp the trace.
    last = grammar.base.sources[-1]
    is_summed = last.serves_classes and last.concentration < np.inf and not has_cases(grammar)
    left_out = menu.class_cache(grammar) if is_summed else NO_CACHE
    for restaurant in range(len(seating.restaurants)):
        row = seating.restaurants[restaurant]
        if restaurant != left_out:
            log_prior += log_openings(row.concentration, row.discount, row.customers, row.tables)
    for tally in seating.bins:
        if tally.size > 1 and tally.restaurant != left_out:
            discount = seating.restaurants[tally.restaurant].discount
            log_prior += tally.tables * log_joinings(tally.size, discount)
    for dish in range(grammar.extent.menu):
        rule = grammar.menu[dish]
        if rule.cache not in (NO_CACHE, left_out):
            tables = crp.serving(seating, rule.cache, dish).tables
            log_prior += tables * np.log(base_prob(grammar.base, rule, rule.cache))
    for table in range(caches.FIRST_TABLE, grammar.extent.tables):
        if grammar.tables[table].dish != NO_DISH:
            log_prior += log_table_choices(grammar.base, grammar.rules[table])
    for group in state.groups:
        log_prior += log_hyperprior(seating, group)
    log_likelihood = 0.0
    for sentence in state.sentences.rows[: observer.sentences]:
        log_likelihood += sentence.score
    return log_prior, log_likelihood
