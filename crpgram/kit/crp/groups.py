"""A model's restaurants as named groups, whose parameters are set, sampled and traced alike."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from crpgram.kit.crp.hyperparameters import density, log_hyperpriors, resample_spans
from crpgram.kit.crp.priors import Cache, Hyperprior
from crpgram.kit.crp.seating import Seating, new_seating


class Group:
    """A range of restaurants that are `tied` to the same values, or any that each have their own.

    A group without a name is not traced.
    """

    def __init__(self, name: str, cache: Cache, restaurants: Iterable[int], tied: bool) -> None:
        numbers = np.fromiter(restaurants, np.int64)
        self.name, self.cache, self.size = name, cache, len(numbers)
        starts = numbers[:1] if tied else numbers
        self.spans = np.stack([starts, starts + (self.size if tied else 1)], axis=1)
        """The start and stop of each range that shares its values."""
        self.sampled = {
            parameter: density(value)
            for parameter, value in vars(cache).items()
            if isinstance(value, Hyperprior) and len(starts)
        }


class Groups:
    def __init__(self, *groups: Group) -> None:
        self._all, self._sampled = groups, [group for group in groups if group.sampled]

    def new_seating(self, rng: Generator | None = None) -> Seating:
        """Empty, with typical parameters; or with `rng`, with draws from their hyperpriors."""
        seating = new_seating(sum(group.size for group in self._all), 1.0)
        for group in self._all:
            for start, stop in group.spans:
                values = group.cache.drawn_values(rng) if rng else group.cache.starting_values()
                rows = seating.restaurants[start:stop]
                rows["concentration"], rows["discount"] = values
        return seating

    def resample(self, seating: Seating, rng: Generator, temperature: float) -> None:
        """Update the parameters that have hyperpriors, but only at a temperature of 1.

        Fitted to the noise of a hot seating, they may turn the caches off. A family that does
        better without waiting passes 1, and says why.
        """
        if temperature != 1.0:
            return
        needs_sizes = any("discount" in group.sampled for group in self._sampled)
        bins = seating.bins if needs_sizes else seating.bins[:0]
        bins = bins[bins["size"] > 1]
        bins = bins[np.argsort(bins["restaurant"], kind="stable")]
        owners = np.ascontiguousarray(bins["restaurant"])
        for group in self._sampled:
            priors = density(group.cache.concentration), density(group.cache.discount)
            bounds = np.searchsorted(owners, group.spans)
            resample_spans(seating.restaurants, group.spans, bins, bounds, *priors, rng)

    def log_prior(self, seating: Seating) -> float:
        """The log density of the sampled parameters."""
        return sum(
            log_hyperpriors(prior, seating.restaurants[parameter][group.spans[:, 0]])
            for group in self._sampled
            for parameter, prior in group.sampled.items()
        )

    def traced(self, seating: Seating) -> dict[str, float]:
        """Each sampled parameter by its group's name, as a mean if restaurants have their own."""
        return {
            f"{group.name}.{name}": float(seating.restaurants[name][group.spans[:, 0]].mean())
            for group in self._sampled
            for name in group.sampled
            if group.name
        }
