import itertools
import math
from collections import Counter

import pytest

from crpgram import Restaurant, redraw
from crpgram.checks import enumerate_story, total_variation

BASE = {"a": 0.2, "b": 0.8}
OPTIONS = {("a",): 0.3, ("a", "a"): 1.0, ("b", "a", "b"): 2.0}
CASES = {
    "crp": [(0.7, 0.0)],
    "pitman-yor": [(0.1, 0.7)],
    "fixed": [(math.inf, 0.0)],
    "mem": [(0.0, 0.0)],
    "hierarchy": [(0.5, 0.5), (0.3, 0.4)],
}


def serve(choose, levels, rooms):
    """The next dish, straight from the definition. Each room is a list of [dish, size]."""
    if not levels:
        return choose(BASE)
    (alpha, discount), tables = levels[0], rooms[0]
    index = None
    if tables and alpha < math.inf:
        total = alpha + sum(size for _, size in tables)
        weights = {i: (size - discount) / total for i, (_, size) in enumerate(tables)}
        index = choose(weights | {None: (alpha + discount * len(tables)) / total})
    if index is None:
        tables.append([serve(choose, levels[1:], rooms[1:]), 1])
        return tables[-1][0]
    tables[index][1] += 1
    return tables[index][0]


@pytest.mark.parametrize("case", CASES)
def test_redraw_matches_enumeration_of_options_and_tables(case, rng):
    levels = CASES[case]

    def story(choose):
        rooms, option = [[] for _ in levels], choose(OPTIONS)
        for dish in ("a", *option):
            choose({True: serve(choose, levels, rooms) == dish})
        return option, *map(len, rooms)

    restaurants = []
    for parameters in reversed(levels):
        restaurants.insert(0, Restaurant(restaurants[0] if restaurants else BASE.get, *parameters))

    def draws(option=("a",)):
        for dish in ("a", *option):
            restaurants[0].add(dish, rng)
        while True:
            option = redraw(restaurants[0], option, OPTIONS, rng)
            yield option, *(restaurant.tables() for restaurant in restaurants)

    assert total_variation(enumerate_story(story), itertools.islice(draws(), 8000)) < 0.02


def test_temperature_takes_a_root_of_the_weights(rng):
    restaurant, option, counts = Restaurant(BASE.get), ("a",), Counter()
    restaurant.add("a", rng)
    for _ in range(3000):
        option = redraw(restaurant, option, {("a",): 1, ("b",): 1}, rng, temperature=2)
        counts[option] += 1
    assert counts["a",] / 3000 == pytest.approx(1 / 3, abs=0.03)


def test_the_current_dishes_must_be_an_option(rng):
    with pytest.raises(ValueError, match="must include the current"):
        redraw(Restaurant(BASE.get), ("a",), {("b",): 1}, rng)
