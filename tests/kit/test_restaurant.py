import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from crpgram import InputError, Restaurant
from crpgram.checks import enumerate_story, total_variation

BASE = {"a": 0.5, "b": 0.3, "c": 0.2}


def seat(choose, tables, dish, concentration, discount, base):
    """The textbook process, with every table in a list. Observes the dish."""
    customers = sum(size for _, size in tables)
    weights = {i: size - discount for i, (food, size) in enumerate(tables) if food == dish}
    weights["new"] = (concentration + discount * len(tables)) * base
    table = choose({key: w / (customers + concentration) for key, w in weights.items()})
    if table == "new":
        tables.append([dish, 1])
    else:
        tables[table][1] += 1
    return table == "new"


def filled(dishes, rng, *parameters):
    restaurant = Restaurant(BASE.get, *parameters)
    for dish in dishes:
        restaurant.add(dish, rng)
    return restaurant


def test_every_order_of_arrival_has_the_same_probability(rng):
    def probability(order):
        restaurant, product = Restaurant(BASE.get, 1.5), 1.0
        for dish in order:
            product *= restaurant.prob(dish)
            restaurant.add(dish, rng)
        return product

    values = [probability(order) for order in set(itertools.permutations("aaabbc"))]
    assert values == pytest.approx([values[0]] * 60)


@pytest.mark.parametrize("discount", [0.0, 0.4])
def test_the_joint_is_the_product_of_the_choices_made_in_any_order(discount, rng):
    for order in set(itertools.permutations("aabbc")):  # two customers a dish fix the sizes
        restaurant, product = Restaurant(BASE.get, 1.5, discount), 1.0
        for dish in order:
            customers, tables = restaurant.customers(), restaurant.tables()
            opened = restaurant.add(dish, rng)
            weight = (1.5 + discount * tables) * BASE[dish] if opened else 1 - discount
            product *= weight / (customers + 1.5)
        assert restaurant.log_joint() == pytest.approx(math.log(product))


@pytest.mark.parametrize("discount", [0.0, 0.5])
def test_reseating_in_a_hierarchy_matches_enumeration(discount, rng):
    dishes = "aaaab"

    def story(choose):
        child, parent = [], []
        for dish in dishes:
            if seat(choose, child, dish, 2.0, discount, 1.0):
                seat(choose, parent, dish, 1.0, discount, BASE[dish])
        return len(child), len(parent)

    parent = Restaurant(BASE.get, 1.0, discount)
    child = Restaurant(parent, 2.0, discount)
    for dish in dishes:
        child.add(dish, rng)
    draws = []
    for dish in dishes * 16000:
        child.remove(dish, rng)
        child.add(dish, rng)
        draws.append((child.tables(), parent.tables()))
    assert total_variation(enumerate_story(story), draws) < 0.02


@given(st.lists(st.integers(0, 40), max_size=120), st.randoms(), st.sampled_from([0.0, 0.7]))
def test_add_then_remove_restores_the_counts(dishes, shuffler, discount):
    rng = np.random.default_rng(0)
    restaurant, counts = Restaurant(lambda dish: 0.2, 3.0, discount), Counter(dishes)
    opened = sum(restaurant.add(dish, rng) for dish in dishes)
    for dish in shuffler.sample(dishes, len(dishes)):
        assert restaurant.tables() == opened == sum(map(restaurant.tables, counts))
        assert {d: restaurant.customers(d) for d in counts} == dict(counts)
        opened -= restaurant.remove(dish, rng)
        counts[dish] -= 1
    assert (restaurant.customers(), restaurant.tables(), restaurant.dishes()) == (0, 0, [])
    assert restaurant.prob(3) == 0.2
    assert restaurant.log_joint() == 0


@pytest.mark.parametrize("discount", [0.0, 0.5])
def test_expected_table_count(discount, rng):
    expected = 0.0
    for customers in range(40):
        expected += (2 + discount * expected) / (2 + customers)
    counts = []
    for _ in range(400):
        restaurant = Restaurant(lambda dish: 1.0, 2.0, discount)
        counts.append(sum(restaurant.add("only", rng) for _ in range(40)))
    assert abs(np.mean(counts) - expected) < 4 * stats.sem(counts)


def test_add_lambda_smoothing_is_a_special_case(rng):
    restaurant = Restaurant(lambda dish: 1 / 3, concentration=0.5 * 3)
    for dish in "aaab":
        restaurant.add(dish, rng)
    for dish, count in zip("abc", (3, 1, 0), strict=True):
        assert restaurant.prob(dish) == pytest.approx((count + 0.5) / (4 + 0.5 * 3))


def test_mem_and_the_fixed_prior_are_the_limits(rng):
    mem, fixed = filled("bb", rng, 0), filled("bb", rng, math.inf)
    assert [mem.prob(dish) for dish in BASE] == [0, 1, 0]
    assert mem.log_joint() == pytest.approx(math.log(0.3))
    assert {dish: fixed.prob(dish) for dish in BASE} == BASE
    assert fixed.log_joint() == pytest.approx(2 * math.log(0.3))


def test_sampling_follows_prob(rng):
    restaurant = Restaurant(filled("ccc", rng, 1.0, 0.3), 2.0, 0.3)
    restaurant.add("b", rng)

    def draw_base(rng):
        return "abc"[np.searchsorted([0.5, 0.8], rng.random())]

    draws = [restaurant.sample(draw_base, rng) for _ in range(10_000)]
    assert total_variation({dish: restaurant.prob(dish) for dish in BASE}, draws) < 0.02


@pytest.mark.parametrize(
    ("concentration", "discount", "density"),
    [
        ("gamma(2, 0.5)", 0.2, stats.gamma(2, scale=2).pdf),
        ("normal(1, 3)", 0.0, stats.norm(1, 3).pdf),
        (1.5, "beta(2, 3)", stats.beta(2, 3).pdf),
        (1.5, "normal(0.9, 0.3)", stats.norm(0.9, 0.3).pdf),
    ],
)
def test_hyperparameters_match_quadrature(concentration, discount, density, rng):
    sizes = [6, 3, 1, 1, 1]
    restaurant = Restaurant(lambda dish: 1e-30, concentration, discount)  # one table a dish
    for dish in np.repeat(range(5), sizes):
        restaurant.add(dish, rng)
    varies = "concentration" if isinstance(concentration, str) else "discount"

    def posterior(value):
        alpha, d = (value, discount) if varies == "concentration" else (concentration, value)
        openings = np.prod(alpha + d * np.arange(1, 5)) / special.poch(alpha + 1, 11)
        return density(value) * openings * np.prod([special.poch(1 - d, n - 1) for n in sizes])

    edges = [0, 1, 2, 4, 60] if varies == "concentration" else [0, 0.2, 0.4, 0.6, 1]
    exact = dict(enumerate(integrate.quad(posterior, *e)[0] for e in itertools.pairwise(edges)))
    draws = []
    for _ in range(15_000):
        restaurant.resample(rng)
        draws.append(getattr(restaurant, varies))
    assert total_variation(exact, np.searchsorted(edges, draws) - 1) < 0.02


@pytest.mark.parametrize(
    "parameters", [(-1, 0), (1, 1), (math.nan, 0), ("gama(1, 1)", 0), ("gamma(0, 1)", 0)]
)
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(InputError):
        Restaurant(BASE.get, *parameters)


def test_removing_an_absent_dish_is_refused(rng):
    with pytest.raises(ValueError, match="nobody"):
        filled("a", rng).remove("b", rng)
