"""The `smoothed` prior's words: one lambda is added to the count of every word under every tag.

    P(word | tag) = (n(word, tag) + lambda) / (n(tag) + lambda / base(tag))

That is a restaurant whose concentration is lambda / base(tag). `emissions.concentration` is that
of the tag which may have the most words, and the other tags have less in proportion.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from crpgram.families.hmm.lexicon import Lexicon
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.hyperparameters import density, log_density, resample_positive
from crpgram.kit.crp.priors import Parameter
from crpgram.kit.crp.seating import Seating


def share(seating: Seating, lexicon: Lexicon, largest: float) -> None:
    """Give every tag the same lambda."""
    _words(seating)["concentration"] = largest * _proportions(lexicon)


def log_hyperprior(seating: Seating, prior: Parameter) -> float:
    return log_density(density(prior), _words(seating)["concentration"].max())


def resample(seating: Seating, lexicon: Lexicon, prior: Parameter, rng: Generator) -> None:
    """Given the seating, the conditional of lambda is

    hyperprior * product over tags of alpha^tables Gamma(alpha) / Gamma(alpha + customers)
    """
    from scipy.special import gammaln

    rows, proportions = _words(seating), _proportions(lexicon)

    def log_seats(largest: float) -> float:
        alpha = largest * proportions
        seats = rows["tables"] * np.log(alpha) + gammaln(alpha) - gammaln(alpha + rows["customers"])
        return seats.sum()

    share(seating, lexicon, resample_positive(rows["concentration"].max(), prior, log_seats, rng))


def _words(seating: Seating) -> Records:
    return seating.restaurants[len(seating.restaurants) // 2 + 1 :]


def _proportions(lexicon: Lexicon) -> np.ndarray:
    bases = lexicon.text.bases[len(lexicon.tags) + 1 :]
    return bases.min() / bases
