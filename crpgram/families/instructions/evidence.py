"""P(corpus) by annealed importance sampling (Neal 2001), from the prior to the posterior."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.instructions.chain import Chain, Problem
from crpgram.families.instructions.exclusivity import log_exclusivity
from crpgram.families.instructions.grammar import NO_TABLE, Grammar
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp.priors import draw_parameter

MOST_EXCLUSIVITY = 8.0
"""An exact draw from the prior may take exp(exclusivity) tries."""


def anneal_importance(problem: Problem, proposals: int, steps: int, rng: Generator) -> float:
    """The log of one weight, whose expectation is the evidence.

    The likelihood's power rises as the fourth power of the step, since the first steps away
    from the prior change the distribution most.
    """
    chain = draw_from_prior(problem, rng)
    powers, log_weight = np.linspace(0, 1, steps + 1) ** 4, 0.0
    for power, rise in zip(powers[1:], np.diff(powers), strict=True):
        log_weight += rise * chain.log_terms()[1]
        if power < 1:
            chain.sweep(rng, proposals, power, 1.0)
    return float(log_weight)


def draw_from_prior(problem: Problem, rng: Generator) -> Chain:
    """A state from the generative story, with hyperparameters from their hyperpriors.

    Mutual exclusivity is applied by rejection. The draw is thus from the normalised prior, and
    the factor's normaliser is in the evidence without being computed.
    """
    if abs(problem.exclusivity) > MOST_EXCLUSIVITY:
        raise InputError(f"the evidence needs an exclusivity of at most {MOST_EXCLUSIVITY:g}")
    whole, ceiling = (
        replace(problem, subset=len(problem.corpus.pairs), guesses=0),
        max(problem.exclusivity, 0),
    )
    while True:
        chain = Chain.shuffled(whole, rng)
        grammar, observer = chain.state.grammar, chain.state.sentences.observer
        for group, cache in zip(chain.groups, problem.caches, strict=True):
            rows = grammar.seating.restaurants[group.start : group.stop]
            rows["concentration"], rows["discount"] = cache.drawn_values(rng)
        noise = draw_parameter(problem.observation.noise, rng, 1.0)
        observer["noise"], observer["log_noise"] = noise, np.log(noise)
        chain.place_given(rng)
        chain.seat(whole.subset, rng)
        if not problem.exclusivity or np.log(rng.random()) < _factor(chain.state.grammar) - ceiling:
            return chain


@kernel
def _factor(grammar: Grammar) -> float:
    return log_exclusivity(grammar, NO_TABLE)
