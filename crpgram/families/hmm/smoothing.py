"""The `smoothed` prior's words: one lambda is added to the count of every word under every tag.

    P(word | tag) = (n(word, tag) + lambda) / (n(tag) + lambda / base(tag))

That is a restaurant whose concentration is lambda / base(tag). `emissions.concentration` is that
of the tag which may have the most words, and the other tags have less in proportion.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from crpgram.families.hmm.lexicon import Lexicon
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.hyperparameters import STEPS, density, log_density, random_step
from crpgram.kit.crp.priors import Hyperprior, Parameter
from crpgram.kit.crp.seating import Seating


def share(seating: Seating, lexicon: Lexicon, largest: float) -> None:
    """Give every tag the same lambda."""
    _words(seating)["concentration"] = largest * _proportions(lexicon)


def log_hyperprior(seating: Seating, prior: Parameter) -> float:
    return log_density(density(prior), _words(seating)["concentration"].max())


def resample(seating: Seating, lexicon: Lexicon, prior: Parameter, rng: Generator) -> None:
    """Random-walk Metropolis on log lambda. Given the seating, its conditional is

    hyperprior * product over tags of alpha^tables Gamma(alpha) / Gamma(alpha + customers)
    """
    from scipy.special import gammaln

    if not isinstance(prior, Hyperprior):
        return
    rows, proportions, hyperprior = _words(seating), _proportions(lexicon), density(prior)

    def log_conditional(largest: float) -> float:
        alpha = largest * proportions
        seats = rows["tables"] * np.log(alpha) + gammaln(alpha) - gammaln(alpha + rows["customers"])
        return log_density(hyperprior, largest) + seats.sum()

    largest = rows["concentration"].max()
    current = log_conditional(largest)
    for _ in range(STEPS):
        step = random_step(rng.random(), rng.random())
        score = log_conditional(largest * math.exp(step))
        if np.log(rng.random()) < score - current + step:
            largest, current = largest * math.exp(step), score
    share(seating, lexicon, largest)


def _words(seating: Seating) -> Records:
    return seating.restaurants[len(seating.restaurants) // 2 + 1 :]


def _proportions(lexicon: Lexicon) -> np.ndarray:
    bases = lexicon.text.bases[len(lexicon.tags) + 1 :]
    return bases.min() / bases
