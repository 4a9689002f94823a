"""The outputs that one sentence may have, over the samples of a posterior.

In each sample the sentence's tokens are seated by the generative story, and may then lapse.
That is a row of decisions, each with a usual outcome: the word's largest table, and no lapse.
The reading in which all are usual gets its exact probability. The rest is estimated without
bias, by drawing the first unusual decision and going on freely from there.

A reading's weight includes the change that it makes to the mutual-exclusivity factor.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language import interpreter, rules
from crpgram.families.instructions.language.interpreter import TOO_LONG, Workspace, interpret
from crpgram.families.instructions.language.rules import NONE, copy_rule, is_primitive
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import draw_own
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, Grammar
from crpgram.families.instructions.sampler.likelihood import is_same
from crpgram.families.instructions.sampler.snapshots import Samples, set_up
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record, routine
from crpgram.kit.compiled.weights import pick
from crpgram.kit.crp import seating as crp

OUTCOME = record(
    weight=np.float64,
    noisy=np.float64,
    **dict.fromkeys(("start", "stop"), np.int64),
    **dict.fromkeys(("is_well_formed", "is_too_long"), np.bool_),
)
NO_ROOM = -1


class Lapses(NamedTuple):
    forget: float
    one_to_one: float
    concatenate: float
    flip: float


class Query(NamedTuple):
    words: np.ndarray
    """The word of each token, as the grammar at hand numbers them."""
    spellings: Records
    renumbering: np.ndarray
    """From the samples' words to those."""
    lapses: Lapses
    draws: int
    merged: int
    """An outcome that equals one of the first so many is added to it."""
    reading: np.ndarray
    usual: np.ndarray
    """Room for the probability of each decision's usual outcome."""
    work: Workspace


@kernel
def answer(
    grammar: Grammar,
    samples: Samples,
    query: Query,
    outcomes: Records,
    outputs: np.ndarray,
    rng: Generator,
) -> int:
    """Fill `outcomes`, whose symbols go in `outputs`. Returns how many, or NO_ROOM for symbols.

    If `outcomes` fills up, the last one's tree is still in the workspace.
    """
    count, end, share = 0, 0, query.draws / len(samples.summary)
    base, work = grammar.base, query.work
    for index in range(len(samples.summary)):
        all_usual, draws, draw = 0.0, 0, -1
        while draw < draws:
            set_up(grammar, samples, index, query.renumbering, draw >= 0)
            if draw < 0:
                weight = all_usual = _read_as_usual(grammar, query)
                draws = int(share * (1 - all_usual) + rng.random())
            else:
                before = log_exclusivity(grammar, NO_TABLE)
                first = _first_unusual(query.usual, rng.random() * (1 - all_usual))
                weight = np.exp(_read_unusually(grammar, query, first, rng) - before) / share
            draw += 1
            if weight == 0:
                continue
            length, is_read = interpret(base, grammar.rules, query.reading, query.spellings, work)
            output, new = work.output[interpreter.output_span(work, 0)], outcomes[count]
            new.weight, new.noisy, new.start, new.stop = 0.0, 0.0, end, end + len(output)
            new.is_well_formed, new.is_too_long = is_read, length == TOO_LONG
            if new.stop > len(outputs):
                return NO_ROOM
            for position in range(len(output)):
                outputs[end + position] = output[position]
            outcome = outcomes[_find(outcomes, count, query.merged, outputs)]
            outcome.weight += weight
            outcome.noisy += weight * samples.summary[index].noise
            if new.weight:
                count, end = count + 1, new.stop
            if count == len(outcomes):
                return count
    return count


@routine
def _find(outcomes: Records, last: int, most: int, outputs: np.ndarray) -> int:
    """The first of so many outcomes that equals the last; or else the last."""
    new = outcomes[last]
    for index in range(min(last, most)):
        old = outcomes[index]
        is_alike = old.is_well_formed == new.is_well_formed and old.is_too_long == new.is_too_long
        if is_alike and is_same(outputs[old.start : old.stop], outputs[new.start : new.stop]):
            return index
    return last


@routine
def _read_as_usual(grammar: Grammar, query: Query) -> float:
    """Read each token by its word's largest table, and return the probability of that."""
    tokens, product = len(query.words), 1.0
    for token in range(tokens):
        word = query.words[token]
        table = query.reading[token] = grammar.words[word].first_table
        restaurant = caches.restaurant_of(grammar, word)
        query.usual[token] = crp.cache_prob(grammar.seating, restaurant, table)
        if table == NO_TABLE:
            return 0.0
        caches.sit(grammar, table)
        query.usual[tokens + token] = _lapse_limits(grammar.rules[table], query.lapses)[0]
        product *= query.usual[token] * query.usual[tokens + token]
    return product


@leaf
def _first_unusual(usual: np.ndarray, point: float) -> int:
    reached, last = 1.0, 0
    for decision in range(len(usual)):
        if usual[decision] < 1:
            last, point = decision, point - reached * (1 - usual[decision])
            reached *= usual[decision]
            if point < 0 or reached == 0:
                break
    return last


@routine
def _read_unusually(grammar: Grammar, query: Query, first: int, rng: Generator) -> float:
    """Draw a reading whose first unusual decision is given. Returns its log exclusivity factor."""
    tokens, log_factor = len(query.words), 0.0
    for decision in range(2 * tokens):
        u = 0.0 if decision < first else rng.random()
        if decision == first:
            u = query.usual[first] + u * (1 - query.usual[first])
        if decision < tokens:
            query.reading[decision] = menu.seat_by_prior(grammar, query.words[decision], u, rng)
        elif decision >= first:
            token = decision - tokens
            query.reading[token] = _lapse(grammar, query.reading[token], query.lapses, u, rng)
        if decision == tokens - 1:
            log_factor = log_exclusivity(grammar, NO_TABLE)
    return log_factor


@leaf
def _lapse_limits(rule: Record, lapses: Lapses) -> tuple[float, float, float, float]:
    """A uniform below the first keeps the rule. Past each in turn, the token is flipped, joins its
    arguments, is read one to one, or is forgotten.
    """
    if rule.cache == rules.JUXTAPOSITION:
        return 1.0, 1.0, 1.0, 1.0
    remembered = 1 - lapses.forget
    if is_primitive(rule):
        return remembered, remembered, remembered, remembered
    applied = remembered * (1 - lapses.one_to_one)
    followed = applied * (1 - lapses.concatenate)
    is_infix = rule.left != NONE and rule.right != NONE and rule.seed == 0
    return followed * (1 - lapses.flip if is_infix else 1.0), followed, applied, remembered


@routine
def _lapse(grammar: Grammar, table: int, lapses: Lapses, u: float, rng: Generator) -> int:
    """The table to read a token by: its own, or a stand-in that holds the mistaken rule."""
    kept, followed, applied, remembered = _lapse_limits(grammar.rules[table], lapses)
    if u < kept:
        return table
    word = grammar.tables[table].word
    stand_in = caches.open_table(grammar, word)
    rule = grammar.rules[stand_in]
    copy_rule(grammar.rules[table], rule)
    if u < followed:
        rules.exchange_arguments(rule)
    elif u < applied:
        rule.seed = rule.lengths[rules.TEMPLATE] = 0
        for argument in range(rules.arity(rule)):
            rules.append_item(rule, rules.TEMPLATE, rules.argument_item(argument, rules.WHOLE))
    elif u < remembered:
        rules.clear_rule(rule)
        if grammar.base.sources[0].largest:
            draw_own(grammar.base, rule, rng)
        else:
            rules.append_item(rule, rules.OWN_SYMBOLS, pick(grammar.base.symbols, rng.random()))
    else:
        menu.draw_rule(grammar, word, rule, rng)
        menu.order(grammar, stand_in, rng)
    return stand_in
