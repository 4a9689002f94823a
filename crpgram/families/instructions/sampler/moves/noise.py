"""Resample the probability that an output is observed through the noise channel."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.instructions.sampler import likelihood
from crpgram.families.instructions.sampler.deciding import needed_gain, tally
from crpgram.families.instructions.sampler.state import Move, State
from crpgram.kit.compiled.jit import routine
from crpgram.kit.crp.hyperparameters import Density, log_density, random_step, shift_odds


@routine
def resample_noise(state: State, prior: Density, rng: Generator) -> None:
    """Random-walk Metropolis on the log odds. Only the mixture's weights change, not its parts."""
    observer = state.sentences.observer
    seated = state.sentences.rows[: observer.sentences]
    noise, log_jacobian = shift_odds(observer.noise, random_step(rng.random(), rng.random()))
    shift, gain = np.log(noise) - observer.log_noise, 0.0
    for sentence in seated:
        if likelihood.is_explained(sentence):
            sentence.trial = likelihood.log_intact(sentence, noise)
        else:
            sentence.trial = sentence.score + shift * (sentence.score > likelihood.IMPOSSIBLE)
        gain += sentence.trial - sentence.score
    log_prior = log_density(prior, noise) - log_density(prior, observer.noise)
    needed = needed_gain(state.control, rng.random(), log_prior, log_jacobian)
    if tally(state.control, Move.NOISE, gain > needed):
        observer.noise, observer.log_noise = noise, np.log(noise)
        for sentence in seated:
            sentence.score = sentence.trial
            likelihood.set_ceiling(sentence, observer)
