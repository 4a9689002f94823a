"""A Gibbs step that replaces several customers of one restaurant at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from numpy.random import Generator

from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp.formulas import table_weights
from crpgram.kit.crp.restaurant import Restaurant, hierarchy, seat_in

Option = TypeVar("Option", bound=tuple[Hashable, ...])


def redraw(
    restaurant: Restaurant[Any],
    current: Sequence[Hashable],
    options: Mapping[Option, float],
    rng: Generator,
    temperature: float = 1.0,
) -> Option:
    """Remove the customers who eat `current`, then draw one of the options, seat it and return it.

    An option is a few dishes. Its value is the weight that the rest of the model gives it:

        P(option) is proportional to (weight * P(dish 1) * P(dish 2 | dish 1) * ...) ** (1 / T)

    Each dish counts those before it. With a discount or a parent restaurant that depends on where
    they sat, so the seatings are summed over and one is drawn. `current` must be among the options.
    """
    if tuple(current) not in options:
        raise ValueError(f"the options must include the current dishes, {tuple(current)!r}")
    for dish in current:
        restaurant.remove(dish, rng)
    levels, base = hierarchy(restaurant)
    ways = {option: _seatings(levels, base, option) for option in options}
    weights = [options[option] * sum(way.prob for way in ways[option]) for option in options]
    if not (top := max(weights)) > 0:
        raise ValueError(f"every option has probability 0, or too small to hold: {list(options)}")
    chosen = list(options)[_choose([(w / top) ** (1 / temperature) for w in weights], rng)]
    way = ways[chosen][_choose([way.prob for way in ways[chosen]], rng)]
    for dish, opens in zip(chosen, way.opens, strict=False):
        u = rng.random()
        for height, level in enumerate(levels[: opens + 1]):
            seat_in(level, dish, height < opens, u)
    for dish in chosen[len(way.opens) :]:
        restaurant.add(dish, rng)
    return chosen


class _Way(NamedTuple):
    prob: float
    opens: tuple[int, ...]
    """For each customer, how many restaurants open a table, from the lowest up."""


def _seatings(
    levels: list[Restaurant[Any]], base: Callable[[Any], float], dishes: Sequence[Hashable]
) -> list[_Way]:
    """Each way to seat the dishes, with its probability. Where seats cannot matter, just one."""
    if len(dishes) == 1:
        return [_Way(levels[0].prob(dishes[0]), ())]
    if len(levels) == 1 and levels[0].discount == 0:
        alpha, customers, product = levels[0].concentration, levels[0].customers(), 1.0
        for index, dish in enumerate(dishes):
            eaters = levels[0].customers(dish) + dishes[:index].count(dish)
            old, new, total = table_weights(alpha, 0.0, customers + index, 0, eaters, 0)
            product *= (old + new * base(dish)) / total
        return [_Way(product, ())]
    ways = [_Way(1.0, ())]
    for dish in dishes:
        longer = []
        for way in ways:
            earlier = [(opens, d == dish) for d, opens in zip(dishes, way.opens, strict=False)]
            chances = {len(levels): base(dish)}
            for height, level in reversed(list(enumerate(levels))):
                old, new, total = _weights_after(level, height, dish, earlier)
                chances = {opens: new / total * chance for opens, chance in chances.items()}
                if old > 0:
                    chances[height] = old / total
            longer += [_Way(way.prob * p, (*way.opens, opens)) for opens, p in chances.items()]
        ways = longer
    return ways


def _weights_after(
    level: Restaurant[Any], height: int, dish: Hashable, earlier: list[tuple[int, bool]]
) -> tuple[float, float, float]:
    """The dish's `table_weights` in one restaurant, counting the option's earlier customers."""
    return table_weights(
        level.concentration,
        level.discount,
        level.customers() + sum(opens >= height for opens, _ in earlier),
        level.tables() + sum(opens > height for opens, _ in earlier),
        level.customers(dish) + sum(same and opens >= height for opens, same in earlier),
        level.tables(dish) + sum(same and opens > height for opens, same in earlier),
    )


def _choose(weights: Sequence[float], rng: Generator) -> int:
    return draw(weights, rng.random()) if len(weights) > 1 else 0
