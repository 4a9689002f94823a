"""Who sits where in a set of Pitman-Yor restaurants.

Restaurants and dishes are integers. The caller passes P0 and a uniform number `u`, and learns
whether a table opened or closed. In a hierarchy P0 is the parent's `prob`, and each table that
opens or closes is a customer to `add` to the parent or `remove` from it.

Customers are exchangeable, so a dish keeps only how many tables it has of each size (Blunsom,
Cohn, Goldwater and Johnson 2009). The table counts are exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record, routine
from crpgram.kit.crp.formulas import log_joinings, log_openings, table_weights

RESTAURANT = record(
    concentration=np.float64, discount=np.float64, customers=np.int64, tables=np.int64
)
SERVING = record(key=np.int64, customers=np.int32, tables=np.int32, first_bin=np.int32)
BIN = record(size=np.int32, tables=np.int32, next=np.int32, restaurant=np.int32)

DISH_BITS = 40
END = 0
"""Ends a list of bins. Bin 0 heads the list of unused bins, and its `tables` counts them."""


class Seating(NamedTuple):
    restaurants: Records
    servings: Records
    """A hash table from (restaurant, dish) to its counts. A slot without customers is empty."""
    bins: Records
    """Linked lists, largest size first: how many tables of each size serve a dish."""


def new_seating(
    restaurants: int, concentration: float, discount: float = 0.0, room: int = 16
) -> Seating:
    """Empty restaurants with `room` bins. A bin for each table is always enough."""
    rows = np.zeros(restaurants, RESTAURANT)
    rows["concentration"], rows["discount"] = concentration, discount
    return with_room(Seating(rows, np.zeros(0, SERVING), np.zeros(1, BIN)), room)


def with_room(seating: Seating, room: int) -> Seating:
    """The seating, or a larger one to use in its place, with at least `room` unused bins.

    Each `add` or `remove` takes at most one more bin.
    """
    if seating.bins["tables"][END] >= room and len(seating.servings):
        return seating
    used = len(seating.bins)
    size = 1 << (used + room - 1).bit_length()
    bins = np.zeros(size, BIN)
    bins[:used] = seating.bins
    bins["next"][used:] = np.arange(used + 1, size + 1)
    bins["next"][-1], bins["next"][END] = bins["next"][END], used
    bins["tables"][END] += size - used
    larger = Seating(seating.restaurants, np.zeros(2 * size, SERVING), bins)
    if len(seating.servings):
        _rehash(seating.servings, larger.servings)
    return larger


def dump_seating(seating: Seating) -> list[np.ndarray]:
    """A copy for a saved run. It leaves out the empty slots."""
    taken = seating.servings[seating.servings["customers"] > 0]
    return [seating.restaurants.copy(), taken, seating.bins.copy()]


def restore_seating(saved: Sequence[np.ndarray]) -> Seating:
    restaurants, taken, bins = map(recast, saved, (RESTAURANT, SERVING, BIN))
    seating = Seating(restaurants, np.zeros(2 * len(bins), SERVING), bins)
    _rehash(taken, seating.servings)
    return seating


def gather_seating(state: dict[str, Any]) -> dict[str, Any]:
    """Migrates a state of format 1 that held a seating's arrays under their own names."""
    return state | {"seating": [state[name] for name in Seating._fields]}


def served(seating: Seating) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The restaurant, dish, customers and tables of everything served, in that order."""
    rows = seating.servings[seating.servings["customers"] > 0]
    rows = rows[np.argsort(rows["key"])]
    restaurants, dishes = np.divmod(rows["key"], 1 << DISH_BITS)
    return restaurants, dishes, rows["customers"], rows["tables"]


@leaf
def unused_bins(seating: Seating) -> int:
    return seating.bins[END].tables


@leaf
def serving(seating: Seating, restaurant: int, dish: int) -> Record:
    """The `customers` and `tables` of a dish, which are 0 if nobody eats it."""
    return seating.servings[_find(seating.servings, _key(restaurant, dish))]


@leaf
def dish_weights(seating: Seating, restaurant: int, dish: int) -> tuple[float, float, float]:
    """The dish's `table_weights`."""
    row, eaten = seating.restaurants[restaurant], serving(seating, restaurant, dish)
    return table_weights(
        row.concentration, row.discount, row.customers, row.tables, eaten.customers, eaten.tables
    )


@leaf
def cache_prob(seating: Seating, restaurant: int, dish: int) -> float:
    """The probability that the next customer joins a table that serves the dish."""
    old, _, total = dish_weights(seating, restaurant, dish)
    return old / total if old > 0 else 0.0


@leaf
def new_table_prob(seating: Seating, restaurant: int) -> float:
    """The probability that the next customer opens a table, and so orders from the base."""
    row = seating.restaurants[restaurant]
    _, new, total = table_weights(row.concentration, row.discount, row.customers, row.tables, 0, 0)
    return new / total


@leaf
def prob(seating: Seating, restaurant: int, dish: int, base: float) -> float:
    """The probability that the next customer eats a dish whose base probability is `base`."""
    return cache_prob(seating, restaurant, dish) + new_table_prob(seating, restaurant) * base


@leaf
def chances(
    seating: Seating, restaurant: int, dish: int, log_base: float
) -> tuple[float, float, float]:
    """The probabilities of eating the dish at an old table and at a new one, and a log scale.

    Both are in units of exp(scale), since a large dish's P0 is too small for a double.
    """
    old, new = cache_prob(seating, restaurant, dish), new_table_prob(seating, restaurant)
    return (0.0, new, log_base) if old == 0.0 else (old, new * np.exp(log_base), 0.0)


@routine
def add(seating: Seating, restaurant: int, dish: int, base: float, u: float) -> bool:
    """Seat a customer who eats the dish, at a table drawn by weight. True if a table opened."""
    row, eaten, size = seating.restaurants[restaurant], serving(seating, restaurant, dish), 0
    old, new, _ = table_weights(
        row.concentration, row.discount, row.customers, row.tables, eaten.customers, eaten.tables
    )
    point = u * (old + new * base)
    if point < old:
        size = _size_at(seating.bins, eaten.first_bin, row.discount, point)
    eaten.key = _key(restaurant, dish)
    _resize(seating, restaurant, eaten, size, size + 1)
    return size == 0


@routine
def remove(seating: Seating, restaurant: int, dish: int, u: float) -> bool:
    """Remove a random one of the customers who eat the dish. True if a table closed."""
    slot = _find(seating.servings, _key(restaurant, dish))
    eaten = seating.servings[slot]
    if eaten.customers == 0:
        raise ValueError("nobody in this restaurant eats that dish")
    size = _size_at(seating.bins, eaten.first_bin, 0.0, u * eaten.customers)
    _resize(seating, restaurant, eaten, size, size - 1)
    if eaten.customers == 0:
        _close_gap(seating.servings, slot)
    return size == 1


@routine
def resize_table(seating: Seating, restaurant: int, dish: int, old: int, new: int) -> None:
    """Change the size of a given table. Size 0 is no table, so this also opens and closes one."""
    slot = _find(seating.servings, _key(restaurant, dish))
    seating.servings[slot].key = _key(restaurant, dish)
    _resize(seating, restaurant, seating.servings[slot], old, new)
    if seating.servings[slot].customers == 0:
        _close_gap(seating.servings, slot)


@leaf
def seat(seating: Seating, restaurant: int, dish: int, opened: bool, u: float) -> None:
    """Seat a customer at a new table, or else at one of the dish's, in proportion to its weight.

    It is for a move that has already drawn which of the two.
    """
    if opened:
        resize_table(seating, restaurant, dish, 0, 1)
    else:
        add(seating, restaurant, dish, 0.0, u)


@leaf
def seat_on_trial(seating: Seating, restaurant: int, dish: int, opened: bool) -> None:
    """As `seat`, but at the dish's largest table, where `end_trial` finds the customer again."""
    size = 0 if opened else seating.bins[serving(seating, restaurant, dish).first_bin].size
    resize_table(seating, restaurant, dish, size, size + 1)


@leaf
def end_trial(seating: Seating, restaurant: int, dish: int, opened: bool) -> None:
    """Undo the latest `seat_on_trial` exactly."""
    size = 1 if opened else seating.bins[serving(seating, restaurant, dish).first_bin].size
    resize_table(seating, restaurant, dish, size, size - 1)


@routine
def clear(seating: Seating) -> None:
    """Send every customer home."""
    for row in seating.restaurants:
        row.customers, row.tables = 0, 0
    for eaten in seating.servings:
        eaten.customers, eaten.tables, eaten.first_bin = 0, 0, END
    for index in range(len(seating.bins)):
        tally = seating.bins[index]
        tally.size, tally.next = 0, index + 1
    seating.bins[-1].next, seating.bins[END].tables = END, len(seating.bins) - 1


@kernel
def log_seating(seating: Seating) -> float:
    """The log probability that all customers sit as they do.

    Add each table's log base probability to get the joint probability with the dishes.
    """
    total = 0.0
    for row in seating.restaurants:
        total += log_openings(row.concentration, row.discount, row.customers, row.tables)
    for tally in seating.bins:
        if tally.size > 1:
            discount = seating.restaurants[tally.restaurant].discount
            total += tally.tables * log_joinings(tally.size, discount)
    return total


@leaf
def _size_at(bins: Records, index: int, discount: float, point: float) -> int:
    """The size of the table at `point`, with tables of weight size - discount laid end to end."""
    tally = bins[index]
    while tally.next != END:
        point -= tally.tables * (tally.size - discount)
        if point < 0.0:
            break
        tally = bins[tally.next]
    return tally.size


@leaf
def _resize(seating: Seating, restaurant: int, eaten: Record, old: int, new: int) -> None:
    row, first = seating.restaurants[restaurant], seating.bins[eaten.first_bin]
    if first.size == old and first.tables == 1 and min(old, new) > seating.bins[first.next].size:
        first.size = new  # the usual case: the one largest table, which stays so
    else:
        if old > 0:
            _count_tables(seating.bins, restaurant, eaten, old, -1)
        if new > 0:
            _count_tables(seating.bins, restaurant, eaten, new, 1)
    opened = (old == 0) - (new == 0)
    eaten.customers += new - old
    row.customers += new - old
    eaten.tables += opened
    row.tables += opened


@routine
def _count_tables(bins: Records, restaurant: int, eaten: Record, size: int, change: int) -> None:
    """Change the number of a dish's tables that have this size."""
    unused, before, index = bins[END], END, eaten.first_bin
    while bins[index].size > size:
        before, index = index, bins[index].next
    tally = bins[index]
    if tally.size == size:
        tally.tables += change
        if tally.tables > 0:
            return
        follower = tally.next
        tally.size, tally.next, unused.next = 0, unused.next, index
        unused.tables += 1
    else:
        follower = unused.next
        if follower == END:
            raise RuntimeError("the seating is full: call with_room first")
        tally = bins[follower]
        unused.next = tally.next
        unused.tables -= 1
        tally.size, tally.tables, tally.next, tally.restaurant = size, 1, index, restaurant
    if before == END:
        eaten.first_bin = follower
    else:
        bins[before].next = follower


@leaf
def _key(restaurant: int, dish: int) -> int:
    return (restaurant << DISH_BITS) | dish


@leaf
def _home(servings: Records, key: int) -> int:
    return (((key ^ (key >> 21)) * 0x2545F4914F6CDD1D) >> 32) & (len(servings) - 1)


@leaf
def _find(servings: Records, key: int) -> int:
    """The slot that holds the key, or the empty one where it would go."""
    slot = _home(servings, key)
    while servings[slot].customers > 0 and servings[slot].key != key:
        slot = (slot + 1) & (len(servings) - 1)
    return slot


@leaf
def _close_gap(servings: Records, gap: int) -> None:
    """Move back the keys that were pushed past a slot which has just emptied."""
    mask = len(servings) - 1
    slot = (gap + 1) & mask
    while servings[slot].customers > 0:
        if (slot - _home(servings, servings[slot].key)) & mask >= (slot - gap) & mask:
            servings[gap] = servings[slot]
            moved = servings[slot]
            moved.customers, moved.tables, moved.first_bin = 0, 0, END
            gap = slot
        slot = (slot + 1) & mask


@kernel
def _rehash(old: Records, new: Records) -> None:
    for eaten in old:
        if eaten.customers > 0:
            new[_find(new, eaten.key)] = eaten
