"""One restaurant over any hashable dishes, for models written in plain Python."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from numpy.random import Generator

from crpgram.kit.compiled.jit import kernel
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp import hyperparameters, seating
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.hyperparameters import Group, Shape
from crpgram.kit.crp.priors import Cache, Parameter, parse_parameter
from crpgram.kit.crp.seating import Seating

Dish = TypeVar("Dish", bound=Hashable)
UNSERVED = (1 << seating.DISH_BITS) - 1


class Restaurant(Generic[Dish]):
    """A Chinese restaurant (or, with a discount, a Pitman-Yor one) in front of a base.

    `base` gives a dish's probability: a function, or another restaurant to make a hierarchy.
    `concentration` and `discount` are numbers, or hyperpriors for `resample` to sample under.
    Concentration 0 is `mem`, and `math.inf` is the fixed prior.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> coin = Restaurant(lambda side: 0.5, concentration=2)
    >>> coin.add("heads", rng)
    True
    >>> round(coin.prob("heads"), 3)  # (1 + 2 * 0.5) / (1 + 2)
    0.667
    """

    def __init__(
        self,
        base: Callable[[Dish], float] | Restaurant[Dish],
        concentration: Parameter | str = 1.0,
        discount: Parameter | str = 0.0,
    ) -> None:
        cache = Cache(parse_parameter(concentration), parse_parameter(discount))
        self._parent = base if isinstance(base, Restaurant) else None
        self._base = base.prob if isinstance(base, Restaurant) else base
        self._seating = seating.new_seating(1, 1.0)
        self._group = hyperparameters.set_up_group(self._seating, 0, 1, cache)
        self._numbers: dict[Dish, int] = {}
        self._next_number = 0

    @property
    def concentration(self) -> float:
        return float(self._seating.restaurants["concentration"][0])

    @property
    def discount(self) -> float:
        return float(self._seating.restaurants["discount"][0])

    def dishes(self) -> list[Dish]:
        """Every dish that somebody eats."""
        return list(self._numbers)

    def customers(self, dish: Dish | None = None) -> int:
        """How many customers eat the dish, or how many there are in all."""
        return self._count("customers", dish)

    def tables(self, dish: Dish | None = None) -> int:
        """How many tables serve the dish, or how many there are in all."""
        return self._count("tables", dish)

    def prob(self, dish: Dish) -> float:
        """The probability that the next customer eats the dish."""
        return _prob(self._seating, self._numbers.get(dish, UNSERVED), self._base_prob(dish))

    def add(self, dish: Dish, rng: Generator) -> bool:
        """Seat a customer who eats the dish. True if a table opened."""
        base = self._base_prob(dish)
        opened, unused = _add(self._seating, self._number(dish), base, rng.random())
        self._keep_room(unused)
        if opened and self._parent is not None:
            self._parent.add(dish, rng)
        return opened

    def remove(self, dish: Dish, rng: Generator) -> bool:
        """Remove one of the customers who eat the dish. True if a table closed."""
        if dish not in self._numbers:
            raise ValueError(f"nobody in this restaurant eats {dish!r}")
        closed, left, unused = _remove(self._seating, self._numbers[dish], rng.random())
        self._keep_room(unused)
        if left == 0:
            del self._numbers[dish]
        if closed and self._parent is not None:
            self._parent.remove(dish, rng)
        return closed

    def sample(self, draw_base: Callable[[Generator], Dish], rng: Generator) -> Dish:
        """Draw the next customer's dish, without seating them. `draw_base` draws from the base."""
        point = rng.random()
        for dish, number in self._numbers.items():
            point -= _prob(self._seating, number, 0.0)
            if point < 0:
                return dish
        return draw_base(rng) if self._parent is None else self._parent.sample(draw_base, rng)

    def resample(self, rng: Generator) -> None:
        """Update the concentration and the discount, if they have hyperpriors."""
        hyperparameters.resample(self._seating, self._group, rng)

    def log_joint(self) -> float:
        """The log probability of the seating, the dishes and any sampled parameters.

        In a hierarchy the dishes are the parent's to count: add up every restaurant's figure.
        """
        total = seating.log_seating(self._seating)
        total += hyperparameters.log_hyperprior(self._seating, self._group)
        if self._parent is None:
            for dish in self._numbers:
                base = self._base_prob(dish)
                total += self.tables(dish) * math.log(base) if base else -math.inf
        return total

    def _number(self, dish: Dish) -> int:
        number = self._numbers.setdefault(dish, self._next_number)
        self._next_number += number == self._next_number
        return number

    def _base_prob(self, dish: Dish) -> float:
        base = float(self._base(dish))
        if not 0 <= base <= 1 + 1e-9:
            raise ValueError(f"the base gives {dish!r} a probability of {base}")
        return base

    def _count(self, what: str, dish: Dish | None) -> int:
        if dish is None:
            return int(self._seating.restaurants[what][0])
        customers, tables = _counts(self._seating, self._numbers.get(dish, UNSERVED))
        return customers if what == "customers" else tables

    def _keep_room(self, unused_bins: int) -> None:
        if unused_bins == 0:
            self._seating = seating.with_room(self._seating, 1)


# What the rest of crpgram may do with a restaurant, and users need not.


def base_of(restaurant: Restaurant[Any]) -> Any:
    """The function or the restaurant that it was made with."""
    return restaurant._base if restaurant._parent is None else restaurant._parent


def hierarchy(restaurant: Restaurant[Any]) -> tuple[list[Restaurant[Any]], Callable[[Any], float]]:
    """The restaurant and those behind it; and the base behind the last."""
    levels = [restaurant]
    while levels[-1]._parent is not None:
        levels.append(levels[-1]._parent)
    return levels, levels[-1]._base_prob


def sampled_parameters(restaurant: Restaurant[Any]) -> list[str]:
    return [n for n in ("concentration", "discount") if getattr(restaurant._group, n).shape]


def seat_in(restaurant: Restaurant[Dish], dish: Dish, opened: bool, u: float) -> None:
    """`seating.seat` in this restaurant alone."""
    restaurant._keep_room(_seat(restaurant._seating, restaurant._number(dish), opened, u))


def dump_restaurant(restaurant: Restaurant[Any]) -> tuple[Group, dict[str, Any]]:
    saved: dict[str, Any] = {"seating": seating.dump_seating(restaurant._seating)}
    return restaurant._group, saved | {
        "numbers": dict(restaurant._numbers),
        "next": restaurant._next_number,
    }


def restore_restaurant(restaurant: Restaurant[Any], group: Group, saved: dict[str, Any]) -> None:
    numbers = sorted(saved["numbers"].values())
    within([*numbers, saved["next"] - 1], -1, min(saved["next"], 1 << seating.DISH_BITS), "dishes")
    holds(check_seating(saved["seating"], 1)[1].tolist() == numbers, "dishes")
    holds(type(group) is Group and group[:2] == (0, 1), "restaurants")
    within([group.concentration.shape, group.discount.shape], 0, len(Shape), "hyperpriors")
    restaurant._group, restaurant._seating = group, seating.restore_seating(saved["seating"])
    restaurant._numbers, restaurant._next_number = dict(saved["numbers"]), saved["next"]


@kernel
def _seat(seats: Seating, dish: int, opened: bool, u: float) -> int:
    seating.seat(seats, 0, dish, opened, u)
    return seating.unused_bins(seats)


@kernel
def _prob(seats: Seating, dish: int, base: float) -> float:
    return seating.prob(seats, 0, dish, base)


@kernel
def _counts(seats: Seating, dish: int) -> tuple[int, int]:
    eaten = seating.serving(seats, 0, dish)
    return eaten.customers, eaten.tables


@kernel
def _add(seats: Seating, dish: int, base: float, u: float) -> tuple[bool, int]:
    return seating.add(seats, 0, dish, base, u), seating.unused_bins(seats)


@kernel
def _remove(seats: Seating, dish: int, u: float) -> tuple[bool, int, int]:
    closed = seating.remove(seats, 0, dish, u)
    return closed, seating.serving(seats, 0, dish).customers, seating.unused_bins(seats)
