"""Counting the seatings that have the same sizes of tables."""

import math

import pytest

from crpgram.checks import enumerate_story
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.arrangements import log_arrangements

ALPHA, DISCOUNT, DISHES = 1.5, 0.4, (0, 0, 1, 0, 0, 1)


def sizes_of_tables(choose):
    """Both dishes have the base probability 1, so these are the seatings' own weights."""
    tables = []
    for seated, dish in enumerate(DISHES):
        weights = {t: n - DISCOUNT for t, (served, n) in enumerate(tables) if served == dish}
        weights[len(tables)] = ALPHA + DISCOUNT * len(tables)
        table = choose({t: w / (seated + ALPHA) for t, w in weights.items()})
        tables[table : table + 1] = [(dish, 1 + sum(n for _, n in tables[table : table + 1]))]
    return tuple(sorted(tables))


@kernel
def lay_table(seating, dish, size):
    crp.resize_table(seating, 0, dish, 0, size)


def test_a_seating_times_its_arrangements_is_the_chance_of_its_sizes():
    exact, found = enumerate_story(sizes_of_tables), {}
    for tables in exact:
        seating = crp.new_seating(1, ALPHA, DISCOUNT)
        for dish, size in tables:
            lay_table(seating, dish, size)
        found[tables] = math.exp(crp.log_seating(seating) + log_arrangements(seating))
    assert len(found) == 10
    assert found == pytest.approx(dict(exact))
