"""Moves on the concentration and discount that a group of restaurants shares.

Each is random-walk Metropolis on the log (or log odds) of the parameter, whose conditional is
hyperprior(value) * P(seating | value). The step's scale is itself random, so that the same move
serves a posterior of any width without tuning.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.crp.formulas import log_joinings, log_openings
from crpgram.kit.crp.priors import Beta, Cache, Gamma, Hyperprior, Normal, Parameter
from crpgram.kit.crp.seating import Seating

STEPS = 4


class Shape(IntEnum):
    FIXED = 0
    GAMMA = 1
    BETA = 2
    NORMAL = 3


class Density(NamedTuple):
    """A hyperprior as compiled code sees it."""

    shape: int
    first: float
    second: float


class Group(NamedTuple):
    """Restaurants `start` to `stop - 1` of a seating, which share their parameters."""

    start: int
    stop: int
    concentration: Density
    discount: Density


def density(parameter: Parameter) -> Density:
    for shape, kind in ((Shape.GAMMA, Gamma), (Shape.BETA, Beta), (Shape.NORMAL, Normal)):
        if isinstance(parameter, kind):
            return Density(int(shape), *map(float, vars(parameter).values()))
    return Density(int(Shape.FIXED), 0.0, 0.0)


def set_up_group(seating: Seating, start: int, stop: int, cache: Cache) -> Group:
    """Give these restaurants their starting parameters."""
    rows = seating.restaurants[start:stop]
    rows["concentration"], rows["discount"] = cache.starting_values()
    return Group(start, stop, density(cache.concentration), density(cache.discount))


@kernel
def resample(seating: Seating, group: Group, rng: Generator) -> None:
    """Update whichever of the group's parameters have a hyperprior."""
    if group.start < group.stop:
        _update(seating.restaurants, seating.bins, group, rng)


@kernel
def resample_spans(
    restaurants: Records,
    spans: np.ndarray,
    bins: Records,
    bounds: np.ndarray,
    concentration: Density,
    discount: Density,
    rng: Generator,
) -> None:
    """The same for many groups. Each reads only the bins within its `bounds`."""
    for at in range(len(spans)):
        group = Group(spans[at, 0], spans[at, 1], concentration, discount)
        _update(restaurants, bins[bounds[at, 0] : bounds[at, 1]], group, rng)


def resample_positive(
    value: float, prior: Parameter, log_likelihood: Callable[[float], float], rng: Generator
) -> float:
    """The same move on any positive parameter, such as the lambda of add-lambda smoothing."""
    if not isinstance(prior, Hyperprior):
        return value
    hyperprior = density(prior)
    current = log_density(hyperprior, value) + log_likelihood(value)
    for _ in range(STEPS):
        step = random_step(rng.random(), rng.random())
        proposed = value * math.exp(step)
        score = log_density(hyperprior, proposed) + log_likelihood(proposed)
        if np.log(rng.random()) < score - current + step:
            value, current = proposed, score
    return value


@kernel
def log_hyperpriors(prior: Density, values: np.ndarray) -> float:
    total = 0.0
    for value in values:
        total += log_density(prior, value)
    return total


@kernel
def log_hyperprior(seating: Seating, group: Group) -> float:
    """The log density of the group's sampled parameters."""
    if group.start == group.stop:
        return 0.0
    first = seating.restaurants[group.start]
    of_concentration = log_density(group.concentration, first.concentration)
    return of_concentration + log_density(group.discount, first.discount)


@routine
def log_density(prior: Density, value: float) -> float:
    """The log density, less the constant that cutting the distribution off would add."""
    a, b = prior.first, prior.second
    if prior.shape == Shape.FIXED:
        return 0.0
    if not 0.0 < value < (1.0 if prior.shape == Shape.BETA else np.inf):
        return -np.inf
    if prior.shape == Shape.GAMMA:
        return a * np.log(b) - math.lgamma(a) + (a - 1) * np.log(value) - b * value
    if prior.shape == Shape.BETA:
        log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
        return (a - 1) * np.log(value) + (b - 1) * np.log1p(-value) - log_beta
    return -0.5 * ((value - a) / b) ** 2 - np.log(b * np.sqrt(2 * np.pi))


@leaf
def random_step(u: float, v: float) -> float:
    """A symmetric step whose scale lies between 0.02 and 4, from two uniform numbers."""
    return (2 * u - 1) * 4 * 0.005 ** (v * v)


@leaf
def shift_odds(value: float, step: float) -> tuple[float, float]:
    """A probability with its log odds moved by `step`, and the log Jacobian of that move."""
    moved = value / (value + (1 - value) * np.exp(-step))
    return moved, np.log(moved * (1 - moved) / (value * (1 - value)))


@routine
def _update(restaurants: Records, bins: Records, group: Group, rng: Generator) -> None:
    rows = restaurants[group.start : group.stop]
    alpha, discount = rows[0].concentration, rows[0].discount
    if group.concentration.shape != Shape.FIXED:
        current = _log_conditional(rows, group, alpha, discount)
        for _ in range(STEPS):
            proposed = alpha * np.exp(random_step(rng.random(), rng.random()))
            score = _log_conditional(rows, group, proposed, discount)
            if np.log(rng.random()) < score - current + np.log(proposed / alpha):
                alpha, current = proposed, score
    if group.discount.shape != Shape.FIXED:
        current = _log_conditional(rows, group, alpha, discount) + _log_sizes(bins, group, discount)
        for _ in range(STEPS):
            proposed, log_jacobian = shift_odds(discount, random_step(rng.random(), rng.random()))
            score = _log_conditional(rows, group, alpha, proposed)
            score += _log_sizes(bins, group, proposed)
            if np.log(rng.random()) < score - current + log_jacobian:
                discount, current = proposed, score
    for row in rows:
        row.concentration, row.discount = alpha, discount


@routine
def _log_conditional(rows: Records, group: Group, alpha: float, discount: float) -> float:
    total = log_density(group.concentration, alpha) + log_density(group.discount, discount)
    for row in rows:
        total += log_openings(alpha, discount, row.customers, row.tables)
    return total


@routine
def _log_sizes(bins: Records, group: Group, discount: float) -> float:
    total = 0.0
    for tally in bins:
        if tally.size > 1 and group.start <= tally.restaurant < group.stop:
            total += tally.tables * log_joinings(tally.size, discount)
    return total
