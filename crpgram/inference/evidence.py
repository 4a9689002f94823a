"""The evidence P(data), as the mean of a model's unbiased estimates of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.inference.jobs import count_jobs
from crpgram.inference.model import Model
from crpgram.inference.settings import require

DRAWS = 32
MAX_DRAWS, MAX_STEPS = 1_000_000, 10_000_000
FIRST_STEPS, GROWTH, PILOT_DRAWS = 100, 3, 8
"""How the steps are chosen: see `choose_steps`."""


class Evidence(NamedTuple):
    """An estimate of log P(data), in nats."""

    log_evidence: float
    standard_error: float
    draws: int
    effective_draws: float
    """How many equal weights the draws are worth: (sum of w)^2 / (sum of w^2)."""
    steps: int | None = None
    """Of each draw."""

    @property
    def degenerate(self) -> bool:
        """Whether so few draws carry the estimate that neither it nor its error bar is safe."""
        return self.effective_draws < min(max(self.draws / 4, 4), 50)

    @property
    def warnings(self) -> list[str]:
        if not self.degenerate:
            return []
        if self.log_evidence == -math.inf:
            return ["no draw gave the data any probability, so the evidence is unknown"]
        return [
            f"the evidence rests on about {self.effective_draws:.1f} of {self.draws} draws, so it "
            "is likely too low and its error bar too narrow; use more draws, or more steps"
            + (f" than {self.steps:,}" if self.steps else "")
        ]

    def __str__(self) -> str:
        return f"log evidence {self.log_evidence:.2f} ± {self.standard_error:.2f}"


def estimate_evidence(
    model: Model[Any, Any], data: Any, draws: int, steps: int, seed: int, jobs: int | None
) -> Evidence:
    """Each draw has a generator of its own, so the threads never change the result."""
    _check_draws(draws)
    require(isinstance(steps, int) and steps >= 1, "steps", "a whole number, at least 1", steps)
    require(steps <= MAX_STEPS, "steps", f"at most {MAX_STEPS:,}", steps)
    return _draw(model, data, steps, np.random.default_rng(seed).spawn(draws), jobs)


def choose_steps(
    model: Model[Any, Any], data: Any, draws: int, sweeps: int, seed: int, jobs: int | None
) -> Evidence:
    """Triple the steps until the estimate is sound, or would take more than `sweeps` in all.

    A few pilot draws rule out steps that are far too few. They never enter the estimate, which
    is the one that `estimate_evidence` gives for the steps that were chosen.
    """
    _check_draws(draws)
    steps, pilots = FIRST_STEPS, np.random.default_rng([seed, 1])
    while steps * GROWTH * draws <= sweeps:
        pilot = _draw(model, data, steps, pilots.spawn(PILOT_DRAWS), jobs)
        if not pilot.degenerate:
            found = estimate_evidence(model, data, draws, steps, seed, jobs)
            if not found.degenerate or draws < PILOT_DRAWS:  # no steps make up for so few draws
                return found
        steps *= GROWTH
    return estimate_evidence(model, data, draws, steps, seed, jobs)


def _check_draws(draws: int) -> None:
    require(isinstance(draws, int) and draws >= 2, "draws", "a whole number, at least 2", draws)
    require(draws <= MAX_DRAWS, "draws", f"at most {MAX_DRAWS:,}", draws)


def _draw(
    model: Model[Any, Any], data: Any, steps: int, generators: list[Generator], jobs: int | None
) -> Evidence:
    with ThreadPoolExecutor(count_jobs(jobs)) as threads:
        weights = threads.map(lambda rng: model.log_evidence_draw(data, rng, steps), generators)
        return average(list(weights))._replace(steps=steps)


def average(log_weights: Sequence[float]) -> Evidence:
    """The log of the mean weight, with the jackknife's standard error.

    Unlike the delta method's, that error keeps growing as one weight outgrows the rest.
    """
    logs, count = np.array(log_weights, float), len(log_weights)
    total = np.logaddexp.reduce(logs)
    if total == -np.inf:
        return Evidence(-math.inf, math.inf, count, 0.0)
    before = np.logaddexp.accumulate([-np.inf, *logs[:-1]])
    after = np.logaddexp.accumulate([-np.inf, *logs[:0:-1]])[::-1]
    left_out = np.logaddexp(before, after)
    error = math.sqrt((count - 1) * left_out.var()) if np.isfinite(left_out).all() else math.inf
    effective = 1 / np.exp(2 * (logs - total)).sum()
    return Evidence(float(total - math.log(count)), error, count, float(effective))
