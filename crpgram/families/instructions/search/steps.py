"""The search for a start: which items a hot chain takes in, and what it does with them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.language.rules import JUXTAPOSITION
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.state import Plan
from crpgram.families.instructions.sampler.sweep import move_rules, move_senses
from crpgram.families.instructions.search.budget import shuffle
from crpgram.families.instructions.search.guessing import guess_rules
from crpgram.families.instructions.search.seating import seat_plainly

GROWTH, STEPS_A_STAGE = 3, 3
"""How a subset grows to the whole corpus."""
JOINING_ABOVE = 3.0
"""Every second attempt keeps juxtaposition plain above this temperature. Left free, it may take
on the work of the commonest function, which then never finds its rule."""
WIDENING_BELOW = 2.0
"""From this temperature down to 1, the subset widens eightfold, which shows up a lucky fit."""
HOLDING_ABOVE, RARE = 1.5, 20
"""Words with fewer tokens that stand for themselves are left alone above this temperature, and
below it while their items are right. Heat would melt them, and hide the functions."""
SENSES_BELOW = 1.15
"""A word gets no second sense above this one, or senses would stand in for missing rules."""
HOPELESS, LARGE = 0.5, 3000
"""A chain spares its work if it leaves this share of items unexplained, among so many tokens."""


def start(problem: Problem, rng: Generator, restarts: int) -> Chain:
    chain, joining = Chain(problem, *shuffle(problem, rng)), problem.base.sources[JUXTAPOSITION]
    is_plain = joining["plain"] > joining["reversed"] and joining["word_slot"] < 1
    if problem.search.guesses and is_plain:
        chain.state.control["holds_joining"] = restarts % 2
    chain.place_given(rng)
    chain.run(seat_plainly, chain.subset, chain.subset, rng)
    return chain


def take_in(chain: Chain, rng: Generator, temperature: float) -> None:
    """Seat the items that this temperature calls for, in stages. At T = 1 that is all of them."""
    wanted = len(chain.order)
    if temperature > 1:
        wanted = min(int(chain.subset * max(WIDENING_BELOW / temperature, 1) ** 3), chain.usable)
    if temperature <= JOINING_ABOVE:
        chain.state.control["holds_joining"] = False
    while chain.seated != wanted:
        count = min(chain.seated * GROWTH, wanted)
        chain.run(seat_plainly, count, count, rng)
        for _ in range(STEPS_A_STAGE * (count < wanted or temperature <= 1)):
            if count == wanted and not chain.unexplained().any():
                break
            step(chain, rng, temperature)
            if chain.state.control["is_sparing"]:
                break


def step(chain: Chain, rng: Generator, temperature: float) -> None:
    """Guess some rules, and make some of the sampler's moves."""
    # An outsize item must mend the rules first, or its tokens would patch it one by one.
    has_senses = temperature < SENSES_BELOW and chain.seated <= chain.usable
    plan, control = _plan(chain, temperature, has_senses), chain.state.control
    if plan.guesses and chain.unexplained().any():
        chain.run(guess_rules, len(plan.words), plan, rng)
    if has_senses:
        chain.run(move_senses, chain.tokens, plan, rng)
    chain.run(move_rules, len(plan.words), plan, rng)
    if plan.guesses and temperature < HOLDING_ABOVE and chain.tokens > LARGE:
        control["is_sparing"] = chain.unexplained().mean() > HOPELESS


def _plan(chain: Chain, temperature: float, has_senses: bool) -> Plan:
    """Early on, classes have no prior: words must try unused ones for a case to be found."""
    plan, state, words = chain.plan, chain.state, chain.problem.words
    moved, ranked = plan.words, plan.ranked
    if chain.problem.base.copies:
        tokens = state.lookup.tokens[: chain.tokens]
        is_held = words["is_symbol"] & (np.bincount(tokens["word"], minlength=len(words)) < RARE)
        if temperature <= HOLDING_ABOVE:
            is_held[tokens["word"][chain.unexplained()[tokens["sentence"]]]] = False
        moved = moved[~is_held[moved]]
    if state.control["holds_joining"]:
        joins = words["is_juxtaposition"][moved]
        moved, ranked = moved[~joins], np.concatenate([ranked, moved[joins]])
    return Plan(moved, ranked, plan.proposals, plan.guesses, float(has_senses))
