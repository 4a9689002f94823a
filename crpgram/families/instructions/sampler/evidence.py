"""P(corpus) by annealed importance sampling (Neal 2001), from the prior to the posterior."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.instructions.prior.exclusivity import log_exclusivity
from crpgram.families.instructions.prior.grammar import NO_TABLE, has_room
from crpgram.families.instructions.prior.menu import seat_by_prior
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.likelihood import admit
from crpgram.families.instructions.sampler.state import State
from crpgram.families.instructions.sampler.sweep import sweep
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.priors import draw_parameter

MOST_EXCLUSIVITY = 8.0
"""An exact draw from the prior may take exp(exclusivity) tries."""

_factor = kernel(log_exclusivity)


def anneal_importance(problem: Problem, steps: int, rng: Generator) -> float:
    """The log of one weight, whose expectation is the evidence.

    The likelihood's power rises as the fourth power of the step, since the first steps away
    from the prior change the distribution most.
    """
    chain = draw_from_prior(problem, rng)
    powers, log_weight = np.linspace(0, 1, steps + 1) ** 4, 0.0
    for power, rise in zip(powers[1:], np.diff(powers), strict=True):
        log_weight += rise * chain.log_terms()[1]
        if power < 1:
            chain.heat(power, 1.0)
            sweep(chain, rng)
    return float(log_weight)


def draw_from_prior(problem: Problem, rng: Generator) -> Chain:
    """A state from the generative story, with hyperparameters from their hyperpriors.

    Mutual exclusivity is applied by rejection. The draw is thus from the normalised prior, and
    the factor's normaliser is in the evidence without being computed.
    """
    if abs(problem.exclusivity) > MOST_EXCLUSIVITY:
        raise InputError(f"the evidence needs an exclusivity of at most {MOST_EXCLUSIVITY:g}")
    size, ceiling = len(problem.corpus.pairs), max(problem.exclusivity, 0)
    while True:
        chain = Chain(problem, np.arange(size), size)
        grammar, observer = chain.state.grammar, chain.state.sentences.observer
        for group, cache in zip(chain.state.groups, problem.caches, strict=True):
            rows = grammar.seating.restaurants[group.start : group.stop]
            rows["concentration"], rows["discount"] = cache.drawn_values(rng)
        noise = draw_parameter(problem.observation.noise, rng, 1.0)
        observer["noise"], observer["log_noise"] = noise, np.log(noise)
        chain.place_given(rng)
        chain.run(_seat_by_prior, size, rng)
        factor = _factor(chain.state.grammar, NO_TABLE) if problem.exclusivity else 0.0
        if np.log(rng.random()) < factor - ceiling:
            return chain


@kernel
def _seat_by_prior(state: State, rng: Generator, start: int) -> int:
    for index in range(start, len(state.sentences.rows)):
        sentence = state.sentences.rows[index]
        if not has_room(state.grammar, sentence.stop - sentence.start):
            return index
        for token in range(sentence.start, sentence.stop):
            word = state.lookup.tokens[token].word
            state.sentences.readings[token] = seat_by_prior(state.grammar, word, rng.random(), rng)
        admit(state.grammar, state.sentences)
    return len(state.sentences.rows)
