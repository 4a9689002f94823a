"""Checks that a sampler is right: against exact enumeration, and Geweke's (2004) joint test."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from crpgram.families.python.adapter import Held
from crpgram.fit import parts_of
from crpgram.inference.enumeration import Choose, Outcome, enumerate_story
from crpgram.kit.compiled.weights import draw
from crpgram.training import start

__all__ = ["enumerate_story", "geweke", "sample_states", "simulate_story", "total_variation"]

World = TypeVar("World")


def simulate_story(story: Callable[[Choose], World], rng: Generator) -> World:
    """One random telling of a story that observes nothing."""

    def choose(weights: Mapping[Any, float]) -> Any:
        return list(weights)[draw(list(weights.values()), rng.random())]

    return story(choose)


def total_variation(exact: Mapping[Outcome, float], draws: Iterable[Outcome]) -> float:
    """The distance, from 0 to 1, between weights (normalised here) and the draws' frequencies."""
    counts = Counter(draws)
    weight, count = sum(exact.values()), counts.total()
    gaps = (abs(exact.get(key, 0.0) / weight - counts[key] / count) for key in {*exact, *counts})
    return sum(gaps) / 2


def geweke(
    forward: Callable[[Generator], World],
    step: Callable[[World, Generator], World],
    statistics: Callable[[World], Mapping[str, float]],
    rng: Generator,
    draws: int = 1000,
    steps: int = 5,
) -> dict[str, float]:
    """A z-score for each statistic. Values beyond about 4 mean that the sampler is wrong.

    `forward` draws a state and its data from the model. `step` sweeps the state, and may then
    redraw the data given the state. A right sampler leaves the joint distribution as it was, so
    no statistic drifts. Each of the `draws` chains starts from a fresh draw and takes `steps`
    steps: they are independent, and the z-scores hold however slowly the sampler mixes.
    """
    drifts = defaultdict(list)
    for _ in range(draws):
        world = forward(rng)
        before = dict(statistics(world))
        for _ in range(steps):
            world = step(world, rng)
        for name, value in statistics(world).items():
            drifts[name].append(float(value) - float(before[name]))
    return {
        name: float(np.mean(values) * np.sqrt(draws) / (np.std(values) or 1e-12))
        for name, values in drifts.items()
    }


def sample_states(
    corpus: Any,
    model: Any,
    sweeps: int = 10_000,
    *,
    prior: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Iterator[Any]:
    """The state of one chain at temperature 1 after each sweep, to set against enumeration.

    `corpus` and `model` are whatever `train` takes. The next sweep may change a state in place,
    so take what you need from it at once.
    """
    sampler, data, _ = parts_of(start(corpus, model, prior=prior, settings=settings))
    rng = np.random.default_rng(seed)
    state = sampler.init(data, rng)
    for _ in range(sweeps):
        sampler.sweep(state, rng, 1.0)
        yield state.state if isinstance(state, Held) else state
