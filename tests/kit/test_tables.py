"""What compiled families use: labelled tables, trial seatings, dumps and the formulas."""

import math
from collections import Counter

import numpy as np
import pytest

from crpgram.checks import enumerate_story, total_variation
from crpgram.kit.compiled.jit import kernel
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp import tables as labelled
from crpgram.kit.crp.formulas import log_marginal

ALPHA, DISCOUNT, BASES, DISHES = 1.5, 0.4, (0.7, 0.3), (0, 0, 1, 0, 0)


def story(choose):
    """The table of each customer, with tables numbered as they open."""
    seats = []
    for dish in DISHES:
        sizes = Counter(seats)
        weights = {t: n - DISCOUNT for t, n in sizes.items() if DISHES[seats.index(t)] == dish}
        weights[len(sizes)] = (ALPHA + DISCOUNT * len(sizes)) * BASES[dish]
        seats.append(choose({table: w / (len(seats) + ALPHA) for table, w in weights.items()}))
    return tuple(seats)


@kernel
def reseat(seating, tables, seats, customer, u, v):
    dish = DISHES[customer]
    if seats[customer] != labelled.NO_TABLE:
        labelled.leave_labelled(seating, tables, seats[customer])
    old, new, _ = crp.dish_weights(seating, 0, dish)
    if u * (old + new * BASES[dish]) < old:
        seats[customer] = labelled.draw_labelled(seating, tables, dish, v)
        labelled.join_labelled(seating, tables, seats[customer])
    else:
        seats[customer] = labelled.open_labelled(seating, tables, 0, dish)


def test_labelled_tables_match_enumeration(rng):
    seating, tables = crp.new_seating(1, ALPHA, DISCOUNT), None
    seats, draws = np.zeros(len(DISHES), np.int64), []
    for _ in range(15_000):
        for customer in range(len(DISHES)):
            tables = labelled.tables_with_room(tables, 1, 2)
            reseat(seating, tables, seats, customer, rng.random(), rng.random())
        order = list(dict.fromkeys(seats.tolist()))
        draws.append(tuple(map(order.index, seats.tolist())))
    exact = enumerate_story(story)
    assert total_variation(exact, draws) < 0.02
    orders = sum(math.log(BASES[tables.rows["dish"][table]]) for table in order)
    assert crp.log_seating(seating) + orders == pytest.approx(math.log(exact[draws[-1]]))


def test_the_marginal_sums_over_seatings():
    found = log_marginal(ALPHA, DISCOUNT, np.array([4, 1]), np.log(BASES))
    assert found == pytest.approx(math.log(sum(enumerate_story(story).values())))


@kernel
def seat_then_try(seating, dishes, opened, us):
    """The log seating before trials, during them and after they have ended."""
    half = len(dishes) // 2
    for at in range(half):
        crp.seat(seating, 0, dishes[at], opened[at], us[at])
    before = crp.log_seating(seating)
    for at in range(half, len(dishes)):
        crp.seat_on_trial(seating, 0, dishes[at], opened[at])
    during = crp.log_seating(seating)
    for at in range(len(dishes) - 1, half - 1, -1):
        crp.end_trial(seating, 0, dishes[at], opened[at])
    return before, during, crp.log_seating(seating)


def test_trials_and_dumps_leave_the_seating_as_it_was(rng):
    seating, dishes = crp.new_seating(1, ALPHA, DISCOUNT, room=80), rng.integers(5, size=80)
    opened = rng.random(80) < 0.3
    opened[np.unique(dishes, return_index=True)[1]] = True
    before, during, after = seat_then_try(seating, dishes, opened, rng.random(80))
    assert during < before == pytest.approx(after)
    assert seating.restaurants["tables"][0] == opened[:40].sum()
    restored = crp.restore_seating(crp.dump_seating(seating))
    assert np.array_equal(crp.served(restored), crp.served(seating))
    assert crp.log_seating(restored) == after
