"""Change many ranks at once, for one pass over a large corpus (Liu's surrogate transitions).

A corpus often leaves the order of two functions open. A single change of rank then passes only
after every sentence of the word is scored, which is too slow to average over the orders.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.base import draw_rank
from crpgram.families.instructions.grammar import FIRST_TABLE, NO_WORD, Grammar
from crpgram.families.instructions.likelihood import gains, headroom
from crpgram.families.instructions.rules import FUNCTIONS, is_primitive
from crpgram.families.instructions.state import Move, State, needed_gain, tally
from crpgram.kit.compiled.jit import routine

STEPS = 120


@routine
def reorder(state: State, stride: int, rng: Generator) -> None:
    """Run Metropolis on the ranks against one sentence in `stride`, then ask the other sentences.

    The inner chain is reversible for the prior times the few sentences' likelihood. As a
    proposal, it leaves only the likelihood ratio of the others to accept on.
    """
    grammar, sentences, control = state.grammar, state.sentences, state.control
    few = _list_sentences(state, stride, int(rng.random() * stride))
    witnesses = state.lookup.affected[:few]
    others = state.lookup.affected[few : sentences.observer.sentences]
    tables = range(FIRST_TABLE, grammar.extent.tables)
    for table in tables:
        grammar.tables[table].old_rank = grammar.rules[table].rank
    for _ in range(STEPS):
        table = _movable_table(grammar, rng.random())
        if table >= FIRST_TABLE:
            rule = grammar.rules[table]
            old, rule.rank = rule.rank, draw_rank(grammar.base.sources[rule.cache], rng.random())
            needed = needed_gain(control, rng.random(), 0.0, 0.0)
            slack = headroom(sentences, witnesses)
            if rule.rank != old and not gains(grammar, sentences, witnesses, slack, needed):
                rule.rank = old
    needed, slack = needed_gain(control, rng.random(), 0.0, 0.0), headroom(sentences, others)
    if not tally(control, Move.REORDER, gains(grammar, sentences, others, slack, needed)):
        for table in tables:
            grammar.rules[table].rank = grammar.tables[table].old_rank
        gains(grammar, sentences, witnesses, 0.0, -np.inf)  # takes back their old scores


@routine
def respace(grammar: Grammar, rng: Generator) -> None:
    """Move the ranks in use to a uniform choice of as many ranks, in the same order.

    No output changes and the prior is uniform, so this is a Gibbs step. It opens gaps between
    ranks, without which a rule could not come between two others.
    """
    ranks, used = grammar.base.sources[FUNCTIONS].ranks, 0
    tables = range(FIRST_TABLE, grammar.extent.tables)
    if ranks > 62 or grammar.base.sources[FUNCTIONS].rank_is_shared:
        return
    for table in tables:
        word, rule = grammar.words[grammar.tables[table].word], grammar.rules[table]
        is_open = grammar.tables[table].word != NO_WORD
        if is_open and word.is_clamped and not word.needs_rank and not is_primitive(rule):
            return
        if _has_rank(grammar, table):
            used |= 1 << rule.rank
            grammar.tables[table].old_rank = rule.rank
    wanted, old = 0, -1
    for rank in range(ranks):
        wanted += (used >> rank) & 1
    for rank in range(ranks):
        if rng.random() * (ranks - rank) < wanted:
            wanted, old = wanted - 1, old + 1
            while not (used >> old) & 1:
                old += 1
            for table in tables:
                if _has_rank(grammar, table) and grammar.tables[table].old_rank == old:
                    grammar.rules[table].rank = rank


@routine
def _has_rank(grammar: Grammar, table: int) -> bool:
    is_open = grammar.tables[table].word != NO_WORD
    return is_open and grammar.base.sources[grammar.rules[table].cache].ranks > 1


@routine
def _list_sentences(state: State, stride: int, offset: int) -> int:
    """Put the few sentences at the front of `affected` and the others behind. Returns how few."""
    few, back = 0, state.sentences.observer.sentences
    for sentence in range(back):
        if sentence % stride == offset:
            state.lookup.affected[few] = sentence
            few += 1
        else:
            back -= 1
            state.lookup.affected[back] = sentence
    return few


@routine
def _movable_table(grammar: Grammar, u: float) -> int:
    """A uniform choice among the tables whose rank is theirs to change, or -1 if none is."""
    chosen, seen = -1, 0
    for table in range(FIRST_TABLE, grammar.extent.tables):
        word, source = grammar.tables[table].word, grammar.base.sources[grammar.rules[table].cache]
        if word == NO_WORD or source.ranks == 1 or source.rank_is_shared:
            continue
        if grammar.words[word].needs_rank or not grammar.words[word].is_clamped:
            seen += 1
            if u * seen < 1:  # keep this one with probability 1 / seen, and stretch u back
                chosen, u = table, u * seen
            else:
                u = (u * seen - 1) / (seen - 1)
    return chosen
