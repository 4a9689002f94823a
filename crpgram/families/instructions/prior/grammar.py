"""The instruction model's seating, and the tables of each word's restaurant.

Each word has a restaurant whose customers are its tokens. Juxtaposition counts as a word, with
one token in each sentence of several words. A word's table holds one rule, which it orders from
a shared restaurant, as `menu.py` describes.

All live in one seating, the shared ones first. A shared dish is a row of the menu. A word's
dish is the table's own number, so that two tables with one rule can be relabelled apart.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.instructions.language.parsing import RESERVED_RULES
from crpgram.families.instructions.language.rules import MAX_CLASSES, RULE
from crpgram.families.instructions.prior.weights import Base
from crpgram.kit.compiled.arrays import grown
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating

NO_TABLE, NO_DISH, NO_WORD, NO_CACHE = 0, -1, -1, -1
SPARE = RESERVED_RULES
"""A row of `rules` for a move to work in."""
FIRST_TABLE = SPARE + 1

WORD = record(
    first_table=np.int32,
    is_juxtaposition=np.bool_,
    is_clamped=np.bool_,  # its one table was given, and keeps a customer that is no token
    is_pinned=np.bool_,  # seen alone and without noise, so there is little to search for
    needs_rank=np.bool_,  # clamped, but for its rank
    needs_class=np.bool_,
    needs_head=np.bool_,
    is_symbol=np.bool_,  # an output symbol is spelt like it
)
TABLE = record(
    **dict.fromkeys(("word", "dish", "own_dish", "class_dish", "next", "old_rank"), np.int32)
)
EXTENT = record(tables=np.int64, menu=np.int64, first_closed=np.int64)


class Grammar(NamedTuple):
    base: Base
    seating: Seating
    words: Records
    tables: Records
    rules: Records
    """The rule on each table."""
    menu: Records
    extent: Record
    """Rows from here on have never been used. Closed tables form a list, to be used again."""
    exclusivity: float


def with_room(grammar: Grammar, tables: int) -> Grammar:
    """The grammar, or a larger one to use in its place, in which this many tables can open."""
    return grammar._replace(
        seating=crp.with_room(grammar.seating, 4 * tables + 4),
        tables=grown(grammar.tables, grammar.extent["tables"] + tables),
        rules=grown(grammar.rules, grammar.extent["tables"] + tables),
        menu=grown(grammar.menu, grammar.extent["menu"] + 3 * tables),
    )


def empty_grammar(base: Base, words: Records, exclusivity: float) -> Grammar:
    seating = crp.new_seating(len(base.sources) + len(words), 0.0)
    tables, extent = np.zeros(FIRST_TABLE, TABLE), np.array([(FIRST_TABLE, 0, NO_TABLE)], EXTENT)[0]
    rules, menu = np.zeros(FIRST_TABLE, RULE), np.zeros(0, RULE)
    return Grammar(base, seating, words.copy(), tables, rules, menu, extent, exclusivity)


@leaf
def has_room(grammar: Grammar, tables: int) -> bool:
    return (
        grammar.extent.tables + tables <= len(grammar.tables)
        and grammar.extent.menu + 3 * tables <= len(grammar.menu)
        and crp.unused_bins(grammar.seating) >= 4 * tables + 4
    )


@leaf
def has_room_to_relabel(grammar: Grammar, word: int) -> bool:
    """For each of the word's tables to order new dishes, and for every class to be ordered."""
    return has_room(grammar, restaurant_row(grammar, word).tables + MAX_CLASSES)


# A word's restaurant


@leaf
def restaurant_of(grammar: Grammar, word: int) -> int:
    return len(grammar.base.sources) + word


@leaf
def restaurant_row(grammar: Grammar, word: int) -> Record:
    return grammar.seating.restaurants[restaurant_of(grammar, word)]


@leaf
def size_of(grammar: Grammar, table: int) -> int:
    restaurant = restaurant_of(grammar, grammar.tables[table].word)
    return crp.serving(grammar.seating, restaurant, table).customers


@routine
def open_table(grammar: Grammar, word: int) -> int:
    """A new table for the word, with no rule, order or customer yet."""
    extent, table = grammar.extent, grammar.extent.first_closed
    if table != NO_TABLE:
        extent.first_closed = grammar.tables[table].next
    elif extent.tables < len(grammar.tables):
        table, extent.tables = extent.tables, extent.tables + 1
    else:
        raise RuntimeError("the grammar is full: call with_room first")
    row = grammar.tables[table]
    row.word, row.next = word, grammar.words[word].first_table
    row.dish = row.own_dish = row.class_dish = NO_DISH
    grammar.words[word].first_table = table
    return table


@routine
def close_table(grammar: Grammar, table: int) -> None:
    """Take away a table that has no customers and no order."""
    row = grammar.tables[table]
    word = grammar.words[row.word]
    if word.first_table == table:
        word.first_table = row.next
    else:
        before = grammar.tables[word.first_table]
        while before.next != table:
            before = grammar.tables[before.next]
        before.next = row.next
    row.word, row.next, grammar.extent.first_closed = NO_WORD, grammar.extent.first_closed, table


@routine
def sit(grammar: Grammar, table: int) -> None:
    restaurant, size = restaurant_of(grammar, grammar.tables[table].word), size_of(grammar, table)
    crp.resize_table(grammar.seating, restaurant, table, size, size + 1)


@routine
def leave(grammar: Grammar, table: int) -> bool:
    """True if the table is now empty."""
    restaurant, size = restaurant_of(grammar, grammar.tables[table].word), size_of(grammar, table)
    crp.resize_table(grammar.seating, restaurant, table, size, size - 1)
    return size == 1


@routine
def table_at(grammar: Grammar, word: int, u: float) -> int:
    """The table that the next token joins, given a uniform `u`; or NO_TABLE for a new one."""
    table = grammar.words[word].first_table
    while table != NO_TABLE:
        u -= crp.cache_prob(grammar.seating, restaurant_of(grammar, word), table)
        if u < 0:
            break
        table = grammar.tables[table].next
    return table


@routine
def largest_table(grammar: Grammar, word: int) -> int:
    largest = table = grammar.words[word].first_table
    while table != NO_TABLE:
        if size_of(grammar, table) > size_of(grammar, largest):
            largest = table
        table = grammar.tables[table].next
    return largest


@routine
def has_cases(grammar: Grammar) -> bool:
    """Whether classes bear on any output."""
    found = False
    for table in range(FIRST_TABLE, grammar.extent.tables):
        found |= grammar.tables[table].word != NO_WORD and grammar.rules[table].cases != 0
    return found
