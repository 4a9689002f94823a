"""The posterior of one transition or emission probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from crpgram.families.hmm.samples import Sample
from crpgram.inference.settings import require

DRAWS = 20_000


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """What is believed about a parameter such as P(NN | VB)."""

    name: str
    mean: float
    draws: np.ndarray

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The central credible interval."""
        require(0 < level < 1, "level", "above 0 and below 1", level)
        low, high = np.quantile(self.draws, [(1 - level) / 2, (1 + level) / 2])
        return float(low), float(high)

    def plot(self, level: float = 0.95) -> Any:
        """A matplotlib figure of the posterior, with its mean and its credible interval."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5, 3), layout="constrained")
        axes = figure.subplots()
        axes.axvspan(*self.interval(level), color="0.9", label=f"{100 * level:g}% interval")
        low, high = self.interval(0.9999)
        limits = (low, high) if high - low > 1e-12 else (max(low - 0.01, 0), high + 0.01)
        axes.hist(self.draws, bins=60, range=limits, density=True)
        axes.axvline(self.mean, color="black", label=f"mean {self.mean:.3g}")
        axes.set_xlabel(self.name, parse_math=False)
        axes.set_ylabel("posterior density")
        axes.legend(frameon=False)
        return figure

    def __repr__(self) -> str:
        low, high = self.interval()
        return f"{self.name} = {self.mean:.3g}, 95% credible interval {low:.3g} to {high:.3g}"


def estimate(
    name: str, samples: Sequence[Sample], restaurant: int, dish: int, base: float, rng: Generator
) -> Estimate:
    """Draw the dish's probability from its conditional given each sample's seating.

    The dish's tables, the other tables and the unopened ones divide the mass by a Dirichlet. The
    dish's share of the unopened mass is Beta: exactly so without a discount, and with the right
    mean and variance under one.
    """
    count, means, draws = -(-DRAWS // len(samples)), [], []
    for sample in samples:
        alpha, discount, customers, tables = sample.restaurants[restaurant].item()
        here = sample.restaurant == restaurant
        own = sample.cached[here & (sample.dish == dish)].sum()
        means.append(own + sample.new[restaurant] * base)
        if np.isinf(alpha) or base == 0:
            draws.append(np.full(count, base))
            continue
        shares = np.array(
            [own, sample.cached[here & (sample.dish != dish)].sum(), sample.new[restaurant]]
        )
        masses = rng.dirichlet(shares * (customers + alpha), count)
        precision = (alpha + discount * (tables + 1)) / (1 - discount)
        unopened = rng.beta(precision * base, precision * (1 - base), count)
        draws.append(masses[:, 0] + masses[:, 2] * unopened)
    return Estimate(name, float(np.mean(means)), np.concatenate(draws))
