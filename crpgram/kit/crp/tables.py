"""Tables that are told apart, for a cache whose tables carry labels.

A seating knows only how many tables of each size serve a dish. A nested cache must also know which
table is which, since two tables of one word may analyse it differently. Here each has a number,
by which the family keeps its label, and the seating is kept in step. Dishes are small numbers,
and no two restaurants share one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.arrays import grown, recast
from crpgram.kit.compiled.jit import Records, leaf, record, routine
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.seating import (
    BIN,
    DISH_BITS,
    END,
    SERVING,
    Seating,
    dish_weights,
    resize_table,
)

TABLE = record(restaurant=np.int32, dish=np.int32, size=np.int32, next=np.int32, previous=np.int32)
NO_TABLE = 0
"""Ends a list of tables. Row 0 heads the list of closed ones, and its `size` counts them."""


class Tables(NamedTuple):
    rows: Records
    first: np.ndarray
    """For each dish, the first of the tables that serve it."""


def tables_with_room(tables: Tables | None, room: int, dishes: int) -> Tables:
    """The tables, or larger or new ones, where `room` can open and there are that many dishes."""
    old, first = tables or Tables(np.zeros(1, TABLE), np.zeros(0, np.int32))
    rows = grown(old, len(old) + room - old["size"][NO_TABLE])
    if len(rows) > len(old):
        rows["next"][len(old) :] = np.arange(len(old), len(rows)) + 1
        rows["next"][-1], rows["next"][NO_TABLE] = old["next"][NO_TABLE], len(old)
        rows["size"][NO_TABLE] += len(rows) - len(old)
    return Tables(rows, grown(first, dishes))


def restore_tables(saved: Records, dishes: int) -> Tables:
    """The tables whose `rows` were saved."""
    rows, first = recast(saved, TABLE), np.zeros(dishes, np.int32)
    is_first = rows["size"] > 0
    is_first[rows["next"][is_first]] = is_first[NO_TABLE] = False
    first[rows["dish"][is_first]] = np.flatnonzero(is_first)
    return Tables(rows, first)


def check_tables(saved: Records, seating: Sequence[np.ndarray], restaurants: int) -> Records:
    """The rows, if their lists are whole and they are the tables that the stored seating counts."""
    (_, dishes, _, tables), rows = check_seating(seating, restaurants), recast(saved, TABLE)
    size, after = rows["size"].copy(), rows["next"]
    within([after, rows["previous"]], 0, len(rows), "tables", (2, len(rows)))
    holds(size[NO_TABLE] == np.sum(size[1:] == 0) and np.all(size >= 0), "table sizes")
    size[NO_TABLE], ends = 0, after.copy()
    ends[NO_TABLE] = NO_TABLE
    for _ in range(len(rows).bit_length()):  # each step goes twice as far along the lists
        ends = ends[ends]
    links = np.bincount(after, minlength=len(rows))
    holds(not ends.any() and np.all((links == 1)[1:] | (links == 0)[1:] & (size[1:] > 0)), "tables")
    keys = np.where(size > 0, rows["restaurant"].astype(np.int64) << DISH_BITS | rows["dish"], -1)
    linked, is_first = np.flatnonzero(after), (size > 0) & (links == 0)
    holds(keys[linked] == keys[after[linked]], "tables")
    holds((size[linked] == 0) | (rows["previous"][after[linked]] == linked), "tables")
    holds(not rows["previous"][is_first].any(), "tables")
    holds(is_first.sum() == len(dishes) and np.count_nonzero(size) == tables.sum(), "dishes")

    # The seating has the same dishes, each with tables of the same sizes.
    taken, bins = recast(seating[1], SERVING), recast(seating[2], BIN)
    owners, at = np.zeros(len(bins), np.int64), taken[taken["customers"] != 0]
    while len(at):
        owners[at["first_bin"]], at["first_bin"] = at["key"], bins["next"][at["first_bin"]]
        at = at[at["first_bin"] != END]
    counted = np.repeat([owners, bins["size"]], bins["tables"] * (bins["size"] > 0), axis=1)
    listed = np.array([keys, size])[:, size > 0]
    holds(counted[:, np.lexsort(counted)] == listed[:, np.lexsort(listed)], "table sizes")
    return rows


@leaf
def closed_tables(tables: Tables) -> int:
    return tables.rows[NO_TABLE].size


@routine
def open_labelled(seating: Seating, tables: Tables, restaurant: int, dish: int) -> int:
    """Seat a customer at a new table, and return its number."""
    closed = tables.rows[NO_TABLE]
    table = closed.next
    if table == NO_TABLE:
        raise RuntimeError("no table is left: call tables_with_room first")
    row = tables.rows[table]
    closed.next, closed.size = row.next, closed.size - 1
    row.restaurant, row.dish, row.next = restaurant, dish, tables.first[dish]
    row.previous, tables.rows[row.next].previous = NO_TABLE, table
    tables.first[dish] = table
    join_labelled(seating, tables, table)
    return table


@leaf
def join_labelled(seating: Seating, tables: Tables, table: int) -> None:
    row = tables.rows[table]
    resize_table(seating, row.restaurant, row.dish, row.size, row.size + 1)
    row.size += 1


@routine
def leave_labelled(seating: Seating, tables: Tables, table: int) -> bool:
    """True if the table closed. The next table to open gets its number, so this can be undone."""
    row, closed = tables.rows[table], tables.rows[NO_TABLE]
    resize_table(seating, row.restaurant, row.dish, row.size, row.size - 1)
    row.size -= 1
    if row.size > 0:
        return False
    if row.previous == NO_TABLE:
        tables.first[row.dish] = row.next
    else:
        tables.rows[row.previous].next = row.next
    tables.rows[row.next].previous = row.previous
    row.next, closed.next, closed.size = closed.next, table, closed.size + 1
    return True


@routine
def draw_labelled(seating: Seating, tables: Tables, dish: int, u: float) -> int:
    """One of the tables that serve the dish, in proportion to its size less the discount."""
    table = tables.first[dish]
    restaurant = tables.rows[table].restaurant
    point = u * dish_weights(seating, restaurant, dish)[0]
    while tables.rows[table].next != NO_TABLE:
        point -= tables.rows[table].size - seating.restaurants[restaurant].discount
        if point < 0:
            break
        table = tables.rows[table].next
    return table
