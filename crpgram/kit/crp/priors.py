"""The choice of prior, and the hyperpriors on a restaurant's parameters."""

from __future__ import annotations

import math
import re
from dataclasses import astuple, dataclass, fields
from typing import Literal

from numpy.random import Generator

from crpgram.errors import InputError, unknown

Prior = Literal["crp", "pitman-yor", "fixed", "smoothed"]
LARGEST = 1e100
"""Of a finite parameter, and one over the smallest. Further out, sums of log gammas overflow."""


@dataclass(frozen=True)
class Hyperprior:
    """A distribution over a parameter. It prints as a settings file writes it: `gamma(1, 1)`."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not math.isfinite(value) or (value <= 0 and field.name != "mean"):
                raise InputError(f"{self}: {field.name} must be positive and finite")
            if abs(value) > LARGEST or (value < 1 / LARGEST and field.name != "mean"):
                raise InputError(f"{self}: {field.name} must be from {1 / LARGEST} to {LARGEST}")

    def __str__(self) -> str:
        first, second = astuple(self)
        return f"{type(self).__name__.lower()}({first!r}, {second!r})"


@dataclass(frozen=True)
class Gamma(Hyperprior):
    shape: float
    rate: float


@dataclass(frozen=True)
class Beta(Hyperprior):
    a: float
    b: float


@dataclass(frozen=True)
class Normal(Hyperprior):
    """The workbook's Gaussian, cut off to the values that the parameter can take."""

    mean: float
    sd: float


Parameter = float | Hyperprior
"""A number stays fixed, and a hyperprior is sampled under."""


def parse_parameter(value: object) -> Parameter:
    """Read a number, or a hyperprior such as `gamma(1, 1)`."""
    if isinstance(value, Hyperprior):
        return value
    kinds = {"gamma": Gamma, "beta": Beta, "normal": Normal}
    match = re.fullmatch(r"\s*(\w+)\((.*),(.*)\)\s*", str(value))
    if match and match[1].lower() not in kinds:
        raise unknown("hyperprior", match[1], kinds)
    try:
        numbers = [float(text) for text in (match.groups()[1:] if match else [str(value)])]
    except ValueError:
        cause = f"expected a number or a hyperprior such as gamma(1, 1), not {value!r}"
        raise InputError(cause) from None
    return kinds[match[1].lower()](*numbers) if match else numbers[0]


def starting_value(parameter: Parameter, limit: float = math.inf) -> float:
    """The fixed value, or a typical one under the hyperprior that lies between 0 and `limit`."""
    if isinstance(parameter, Gamma):
        typical = parameter.shape / parameter.rate
    elif isinstance(parameter, Beta):
        typical = parameter.a / (parameter.a + parameter.b)
    elif isinstance(parameter, Normal):
        typical = parameter.mean if parameter.mean > 0 else parameter.sd
    else:
        assert not isinstance(parameter, Hyperprior)
        return parameter
    return typical if typical < limit else limit / 2


def draw_parameter(parameter: Parameter, rng: Generator, limit: float = math.inf) -> float:
    """The fixed value, or a draw from the hyperprior cut off at 0 and `limit`."""
    if not isinstance(parameter, Hyperprior):
        return parameter
    for _ in range(100_000):
        first, second = astuple(parameter)
        if isinstance(parameter, Gamma):
            value = rng.gamma(first, 1 / second)
        else:
            value = (rng.beta if isinstance(parameter, Beta) else rng.normal)(first, second)
        if 0 < value < limit:
            return float(value)
    raise InputError(f"{parameter} has almost no mass between 0 and {limit}")


@dataclass(frozen=True)
class Cache:
    """The settings of a restaurant, or of a group of them."""

    concentration: Parameter
    discount: Parameter

    def __post_init__(self) -> None:
        if not (isinstance(self.concentration, Hyperprior) or self.concentration >= 0):
            raise InputError(f"concentration must be 0 or more, not {self.concentration}")
        if (
            not isinstance(self.concentration, Hyperprior)
            and LARGEST < self.concentration < math.inf
        ):
            cause = f"concentration must be at most {LARGEST}, or inf, not {self.concentration}"
            raise InputError(cause)
        if not (isinstance(self.discount, Hyperprior) or 0 <= self.discount < 1):
            raise InputError(f"discount must be at least 0 and below 1, not {self.discount}")

    def under(self, prior: Prior, fixed: float = math.inf) -> Cache:
        """What the prior makes of these settings. `fixed` is the concentration with no cache.

        `smoothed` has no cache either. What it learns from counts instead is up to the family.
        """
        if prior in ("fixed", "smoothed"):
            return Cache(fixed, 0.0)
        return self if prior == "pitman-yor" else Cache(self.concentration, 0.0)

    def drawn_values(self, rng: Generator) -> tuple[float, float]:
        return draw_parameter(self.concentration, rng), draw_parameter(self.discount, rng, 1.0)

    def starting_values(self) -> tuple[float, float]:
        return starting_value(self.concentration), starting_value(self.discount, 1.0)
