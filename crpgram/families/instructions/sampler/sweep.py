"""One sweep of the sampler. Every move in it keeps this distribution invariant:

    prior ** on_prior * likelihood of the seated sentences ** on_likelihood

A kernel that runs out of room for tables says how far it got, and `Chain.run` calls it again.
"""

from __future__ import annotations

from numpy.random import Generator

from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.moves.classes import reclassify
from crpgram.families.instructions.sampler.moves.noise import resample_noise
from crpgram.families.instructions.sampler.moves.ranks import reorder, rerank, respace
from crpgram.families.instructions.sampler.moves.relabel import relabel
from crpgram.families.instructions.sampler.moves.reseat import reseat
from crpgram.families.instructions.sampler.moves.split_merge import split_or_merge
from crpgram.families.instructions.sampler.moves.trade import trade
from crpgram.families.instructions.sampler.state import Plan, State
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.hyperparameters import Shape, resample

PINNED_PROPOSALS = 8


def sweep(chain: Chain, rng: Generator) -> None:
    chain.run(move_senses, chain.tokens, chain.plan, rng)
    chain.run(move_rules, len(chain.plan.words), chain.plan, rng)
    reorder(chain.state, rng)


@kernel
def move_senses(state: State, plan: Plan, rng: Generator, start: int) -> int:
    """Change which of its word's tables each token sits at."""
    for token in range(start, state.sentences.observer.tokens):
        if not caches.has_room(state.grammar, len(state.grammar.words) + 1):
            return token
        reseat(state, token, rng)
    for word in plan.words:
        split_or_merge(state, word, rng)
    trade(state, rng)
    return state.sentences.observer.tokens


@kernel
def move_rules(state: State, plan: Plan, rng: Generator, start: int) -> int:
    """Change the rule on each table, and then the hyperparameters."""
    grammar = state.grammar
    for position in range(start, len(plan.words)):
        word = plan.words[position]
        tables, proposals = caches.restaurant_row(grammar, word).tables, plan.proposals
        if not caches.has_room_to_relabel(grammar, word):
            return position
        if grammar.words[word].is_pinned:
            proposals = min(proposals, PINNED_PROPOSALS)
        for _ in range(tables):
            # At random, since the order of the list depends on the chain's past.
            table = grammar.words[word].first_table
            for _ in range(int(rng.random() * tables)):
                table = grammar.tables[table].next
            relabel(state, table, proposals, rng)
    for word in plan.ranked:
        rerank(state, grammar.words[word].first_table, rng)
    if grammar.base.sources[0].classes > 1:
        reclassify(state, plan.on_classes, rng)
    respace(grammar, rng)
    if state.control.on_prior == 1:
        for group in state.groups:
            resample(grammar.seating, group, rng)
    if state.noise_prior.shape != Shape.FIXED:
        resample_noise(state, state.noise_prior, rng)
    return len(plan.words)
