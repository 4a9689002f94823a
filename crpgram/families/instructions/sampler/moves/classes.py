"""Give each table another class and another head."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.prior import menu
from crpgram.families.instructions.prior.base import HEAD_CHOICES
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_TABLE, NO_WORD, has_cases
from crpgram.families.instructions.sampler.deciding import accepts, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.state import Move, State, list_sentences
from crpgram.kit.compiled.jit import routine


@routine
def reclassify(state: State, power: float, rng: Generator) -> None:
    """Metropolis, with uniform proposals. A class's prior is its restaurant's predictive.

    Classes change no output in a sentence whose rules have no case, so those are not scored.
    """
    grammar, matter = state.grammar, has_cases(state.grammar)
    for table in range(FIRST_TABLE, grammar.extent.tables):
        if grammar.tables[table].word == NO_WORD:
            continue
        rule, word = grammar.rules[table], grammar.words[grammar.tables[table].word]
        scored = table if matter else NO_TABLE
        if word.needs_class or not word.is_clamped:
            menu.cancel_class(grammar, table, rng)
            old, before = rule.word_class, menu.class_prob(grammar, rule)
            rule.word_class = int(rng.random() * grammar.base.sources[0].classes)
            log_prior = np.log(menu.class_prob(grammar, rule) / before) * power
            if rule.word_class != old and not _accepts(state, scored, Move.CLASS, log_prior, rng):
                rule.word_class = old
            menu.order_class(grammar, table, rng)
        if word.needs_head or not word.is_clamped:
            old, rule.head = rule.head, int(rng.random() * HEAD_CHOICES)
            if rule.head != old and not _accepts(state, scored, Move.HEAD, 0.0, rng):
                rule.head = old


@routine
def _accepts(state: State, table: int, move: int, log_prior: float, rng: Generator) -> bool:
    needed = needed_gain(state.control, rng.random(), log_prior, 0.0)
    if table == NO_TABLE:
        return needed <= 0
    affected, count = state.lookup.affected, 0
    for index in affected[: list_sentences(state, table)]:
        sentence, cases = state.sentences.rows[index], 0
        for seat in state.sentences.readings[sentence.start : sentence.stop]:
            cases |= state.grammar.rules[seat].cases
        affected[count], count = index, count + (cases != 0)
    slack = headroom(state.sentences, affected[:count])
    return tally(state.control, move, accepts(state, affected[:count], slack, needed, rng))
