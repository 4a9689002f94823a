"""Moves on ranks alone, whose prior is uniform."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language.rules import FUNCTIONS, is_primitive
from crpgram.families.instructions.prior.base import draw_rank
from crpgram.families.instructions.prior.grammar import FIRST_TABLE, NO_TABLE, NO_WORD, Grammar
from crpgram.families.instructions.sampler.deciding import gains, needed_gain, tally
from crpgram.families.instructions.sampler.likelihood import headroom
from crpgram.families.instructions.sampler.state import Move, State, list_sentences
from crpgram.kit.compiled.jit import kernel, routine

STEPS, WITNESSES, LEAST_STRIDE = 120, 150, 5


@routine
def rerank(state: State, table: int, rng: Generator) -> None:
    """Metropolis on the rank of a rule that is otherwise left alone."""
    if table != NO_TABLE:
        affected = state.lookup.affected[: list_sentences(state, table)]
        tally(state.control, Move.RANK, _try_rank(state, table, affected, rng))


@routine
def _try_rank(state: State, table: int, affected: np.ndarray, rng: Generator) -> bool:
    rule = state.grammar.rules[table]
    old, rule.rank = rule.rank, draw_rank(state.grammar.base.sources[rule.cache], rng.random())
    if rule.rank != old and not _accepts(state, affected, rng):
        rule.rank = old
    return rule.rank != old


@routine
def _accepts(state: State, affected: np.ndarray, rng: Generator) -> bool:
    """With no veto by a few sentences, since `reorder` has asked a few already."""
    needed = needed_gain(state.control, rng.random(), 0.0, 0.0)
    return gains(state, affected, headroom(state.sentences, affected), needed)


def reorder(state: State, rng: Generator) -> None:
    """Change many ranks for one pass over a large corpus (Liu's surrogate transitions).

    A corpus often leaves the order of two functions open, and one change of rank passes only
    after every sentence of the word is scored. So Metropolis runs against a few sentences. As a
    proposal, that chain leaves only the likelihood ratio of the others to accept on.
    """
    grammar, seated = state.grammar, int(state.sentences.observer["sentences"])
    if (stride := seated // WITNESSES) < LEAST_STRIDE:
        return
    tables = np.arange(FIRST_TABLE, grammar.extent["tables"])
    tables = tables[grammar.tables["word"][tables] != NO_WORD]
    words, caches = grammar.words[grammar.tables["word"][tables]], grammar.rules["cache"][tables]
    has_rank = (grammar.base.sources["ranks"] > 1) & ~grammar.base.sources["rank_is_shared"]
    tables = tables[has_rank[caches] & (words["needs_rank"] | ~words["is_clamped"])]
    sentences = np.arange(seated, dtype=np.int32)
    is_few = sentences % stride == rng.integers(stride)
    if len(tables):
        reorder_tables(state, tables, sentences[is_few], sentences[~is_few], rng)


@kernel
def reorder_tables(
    state: State, tables: np.ndarray, few: np.ndarray, rest: np.ndarray, rng: Generator
) -> None:
    for table in tables:
        state.grammar.tables[table].old_rank = state.grammar.rules[table].rank
    for _ in range(STEPS):
        _try_rank(state, tables[int(rng.random() * len(tables))], few, rng)
    if not tally(state.control, Move.REORDER, _accepts(state, rest, rng)):
        for table in tables:
            state.grammar.rules[table].rank = state.grammar.tables[table].old_rank
        gains(state, few, 0.0, -np.inf)  # takes back their old scores


@routine
def respace(grammar: Grammar, rng: Generator) -> None:
    """Move the ranks in use to a uniform choice of as many ranks, in the same order.

    No output changes, so this is a Gibbs step. It opens gaps between ranks, without which a rule
    could not come between two others.
    """
    ranks, used, wanted, old = grammar.base.sources[FUNCTIONS].ranks, 0, 0, -1
    if ranks > 62 or grammar.base.sources[FUNCTIONS].rank_is_shared:
        return
    for table in range(FIRST_TABLE, grammar.extent.tables):
        row, rule = grammar.tables[table], grammar.rules[table]
        word, row.old_rank = grammar.words[row.word], -1
        if row.word != NO_WORD and not is_primitive(rule):
            if word.is_clamped and not word.needs_rank:
                return
            if grammar.base.sources[rule.cache].ranks > 1:
                wanted += not (used >> rule.rank) & 1
                used, row.old_rank = used | 1 << rule.rank, rule.rank
    for rank in range(ranks):
        if rng.random() * (ranks - rank) < wanted:
            wanted, old = wanted - 1, old + 1
            while not (used >> old) & 1:
                old += 1
            for table in range(FIRST_TABLE, grammar.extent.tables):
                if grammar.tables[table].old_rank == old:
                    grammar.rules[table].rank = rank
