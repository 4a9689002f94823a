"""The arrays that the kernels work on.

The grammar is in binary form. An adapted category is two symbols: one that goes to the restaurant,
and its base, which has the rules.

Each line and each table has a label: its tree from the top down, as far as the adapted categories
inside it. Those are customers, and the label just names their tables.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.interning import Interned
from crpgram.kit.compiled.jit import Records, leaf, record
from crpgram.kit.crp.seating import Seating
from crpgram.kit.crp.tables import Tables

NONE = -1
START = 0
"""The start symbol."""

SYMBOL = record(
    first_rule=np.int32,  # the range of those that do not spell a unit
    stop_rule=np.int32,
    first_step=np.int32,  # the range of steps that fill a chart with this symbol at the top
    stop_step=np.int32,
    restaurant=np.int32,  # NONE unless it is adapted
    base=np.int32,
    is_cut=np.int32,  # whether an answer has spaces around it
    holds_cut=np.int32,  # whether such a symbol can stand below it
)
RULE = record(
    weight=np.float64,
    uses=np.int64,
    chance=np.float64,  # its probability in the latest chart
    parent=np.int32,
    left=np.int32,  # NONE if the rule spells a unit
    right=np.int32,  # NONE unless it is binary
    unit=np.int32,
    total=np.int32,  # its row in `totals`, which is its parent's number unless there are contexts
)
TOTAL = record(weight=np.float64, uses=np.int64)
"""The sums over rules that compete for one choice."""


class Step(IntEnum):
    UNARY = 0
    BINARY = 1
    CACHE = 2
    LOOP = 3
    """The next `rule` steps are left-recursive, so they must advance together."""


STEP = record(
    kind=np.int32,
    rule=np.int32,
    parent=np.int32,
    left=np.int32,
    right=np.int32,
    starts_line=np.int16,  # whether the parent can stand nowhere else
    ends_line=np.int16,
)


class Grammar(NamedTuple):
    symbols: Records
    rules: Records
    totals: Records
    steps: Records
    spelling: np.ndarray
    """The rules that spell unit u are those from `spelling[u]` up to `spelling[u + 1]`."""


class Caches(NamedTuple):
    """A dish is a category's yield. Its tables may analyse that string in different ways."""

    seating: Seating
    tables: Tables
    yields: Interned


@leaf
def dish_of(caches: Caches, restaurant: int, string: int) -> int:
    """The dish that a restaurant makes of the yield with this number."""
    return string * len(caches.seating.restaurants) + restaurant


@leaf
def adapted_symbol(restaurant: int) -> int:
    """The adapted symbols come right after the start symbol, in their restaurants' order."""
    return restaurant + 1


class Mode(NamedTuple):
    """How a chart weighs things."""

    power: float
    """One over the temperature."""
    learning: float
    """What a use adds to a rule's weight: 1, or 0 if the weights are fixed."""
    caching: bool
    """False for a chart of the rules alone."""


RULES_ALONE = Mode(power=1.0, learning=0.0, caching=False)

LABEL = record(start=np.int32, length=np.int32, first_node=np.int32, nodes=np.int32)
"""Where the yield can be found in the text, and the range of the label's nodes."""
NODE = record(choice=np.int32, start=np.int16, stop=np.int16)
"""A rule, or minus a table's number, with its span within the label's yield."""


class Forest(NamedTuple):
    text: np.ndarray
    labels: Records
    """Those of the lines, and then those of the tables."""
    nodes: Records
    """Each label's nodes in preorder. Node 0's `choice` is the first place that is still free."""
    lines: int


class Kind(IntEnum):
    RULE = 0
    JOINED = 1
    OPENED = 2


EVENT = record(
    cached=np.float64,  # a customer's chance of joining the dish's tables, as it came in
    new=np.float64,  # and of opening a table
    kind=np.int32,
    choice=np.int32,  # the rule or the table
    symbol=np.int32,
    dish=np.int32,
    start=np.int32,
    stop=np.int32,
    owner=np.int32,  # the table in whose label it belongs, or NO_TABLE at the top
)
"""One choice in a derivation."""
PENDING = record(item=np.int32, start=np.int32, stop=np.int32, owner=np.int32)


class Chart(NamedTuple):
    inside: np.ndarray
    """By start, symbol and stop; see `row`."""
    reach: np.ndarray
    """By start and symbol, a stop beyond which `inside` is 0."""
    shift: np.ndarray
    """Against underflow, the span from i to j is multiplied by exp(shift[i] - shift[j])."""
    path: np.ndarray
    """The numbers of the cached yields that start where rows are being filled."""


class Work(NamedTuple):
    """Space for one move."""

    chart: Chart
    old: Records
    new: Records
    """The events of the derivation that was taken out, and of the one proposed."""
    stack: Records


class Chain(NamedTuple):
    """All that a move works on."""

    work: Work
    grammar: Grammar
    caches: Caches
    forest: Forest
    mode: Mode


def new_work(symbols: int, longest: int, events: int) -> Work:
    rows = symbols * (longest + 1)
    inside, reach = np.empty(rows * (longest + 1)), np.zeros(rows, np.int32)
    chart = Chart(inside, reach, np.zeros(longest + 1), np.zeros(longest, np.int64))
    return Work(chart, np.zeros(events, EVENT), np.zeros(events, EVENT), np.zeros(events, PENDING))
