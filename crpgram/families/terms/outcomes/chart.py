"""Summing over a forest's meanings and the ways to say each as a sentence, and drawing one.

A sentence is a filler, and then the nodes' own phrases, each followed by a filler. The counts are
frozen meanwhile, so a derivation's weight is a product over its nodes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.outcomes.encoding import Grammar, Items
from crpgram.families.terms.outcomes.operations import ROOT
from crpgram.families.terms.prior.chances import chance, marker_weight, weigh_phrases
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    OWN,
    PHRASE,
    TOKEN,
    count_states,
    first_state,
    last_state,
)
from crpgram.families.terms.sampler.chart import NEGLIGIBLE, weigh_steps
from crpgram.kit.compiled.jit import Record, Records, leaf, record, routine
from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp.seating import Seating

PART = record(
    head=np.int32,
    slot=np.int32,
    start=np.int16,  # its own phrase starts here,
    stop=np.int16,  # the filler after that here,
    tail=np.int16,  # and that ends here. A silent node has neither.
    order=np.int64,  # see `item_at`
)
"""One node of a derivation. The nodes go level by level."""
WAITING = record(cell=np.int32, start=np.int32, stop=np.int32)
ANYWHERE = -1
"""The start of a whole meaning, which is wherever the first filler ends."""


class Chart(NamedTuple):
    tokens: Records
    """The sentence. A word's `frequency` is its chance in a filler, and divides every weight."""
    spans: np.ndarray
    """[row, stop]: see `_row`. A head's weights are those of its own phrase and its filler."""
    phrases: np.ndarray
    """[head, kind of phrase, start, length]"""
    steps: np.ndarray
    """[head, state, item]: the weight of placing the item next."""
    rows: np.ndarray
    """[state, stop]: for one edge and one start, the weight of the items placed so far."""
    is_weighed: np.ndarray
    weights: np.ndarray
    """Of one head, in some slots."""
    options: np.ndarray
    waiting: Records


def new_chart(grammar: Grammar, items: Items, chosen: np.ndarray, nodes: int) -> Chart:
    """With room for those items, and for meanings of so many nodes."""
    starts, stops = items.starts[chosen], items.starts[chosen + 1]
    sizes, heads = stops["token"] - starts["token"], len(grammar.heads)
    size, arity = int(sizes.max(initial=1)), items.forest.arguments.shape[1]
    rows = int(np.max((heads + stops["cell"] - starts["cell"]) * sizes, initial=0))
    return Chart(
        np.empty(size, TOKEN),
        np.empty((rows, size)),
        np.empty((heads, 3, size, PHRASE + 1)),
        np.empty((heads, count_states(arity), arity + 1)),
        np.empty((count_states(arity), size)),
        np.empty(heads, bool),
        np.empty(len(grammar.slots)),
        np.empty(size * (arity + 1)),
        np.empty(nodes, WAITING),
    )


@routine
def fill(
    seating: Seating, grammar: Grammar, items: Items, index: int, power: float, chart: Chart
) -> float:
    """Weigh every cell but the whole meanings. Returns the log of what divides the weights.

    Each choice's probability is raised to `power`.
    """
    item, following = items.starts[index], items.starts[index + 1]
    size, log_scale = following.token - item.token, 0.0
    tokens, common, first = chart.tokens[:size], grammar.common[0], grammar.heads[0]
    for at in range(size):
        tokens[at] = items.tokens[item.token + at]
        scale = chance(seating, first.words[BEFORE], 0, tokens[at].word, common.word_base)
        tokens[at].frequency = scale
        log_scale += power * np.log(scale) if at < size - 1 else 0.0
    weigh_phrases(seating, first, BEFORE, tokens, common, power, chart.phrases[0, BEFORE])
    for head in range(len(grammar.heads)):
        chart.is_weighed[head] = False
    for head in items.forest.heads[item.edge : following.edge]:
        if not chart.is_weighed[head]:
            _weigh_head(seating, grammar, head, tokens, power, chart)
    cells, cell = items.forest.cells[item.cell : following.cell], 0
    while cell < len(cells) and cells[cell].slot != ROOT:
        stop = cell + 1
        while cells[stop].first == cells[cell].first:  # the same value, in other slots
            stop += 1
        _weigh_cells(seating, grammar, items, index, cell, stop, power, chart)
        cell = stop
    return log_scale


@routine
def weigh_edge(
    seating: Seating,
    grammar: Grammar,
    items: Items,
    index: int,
    edge: int,
    slot: int,
    start: int,
    stop: int,
    power: float,
    chart: Chart,
) -> float:
    """The weight of the meanings under an edge in a slot, said as a span."""
    edge += items.starts[index].edge
    head, size = items.forest.heads[edge], _size(items, index)
    arity = grammar.heads[head].arity
    _place_items(head, arity, items.forest.arguments[edge], start, stop, size, chart)
    return _said(chart, arity, stop) * _head_weight(seating, grammar, slot, head, power)


@routine
def draw_parts(
    seating: Seating,
    grammar: Grammar,
    items: Items,
    index: int,
    power: float,
    chart: Chart,
    rng: Generator,
    parts: Records,
) -> tuple[int, float]:
    """Draw a derivation of the last cell from a filled chart. Returns its nodes and the total.

    It has no nodes if the weights are beyond the range of a number.
    """
    item, size, waiting = items.starts[index], _size(items, index), chart.waiting
    _wait(waiting[0], items.starts[index + 1].cell - item.cell - 1, ANYWHERE, size - 1)
    done, count, whole = 0, 1, 0.0
    while done < count:
        cell = items.forest.cells[item.cell + waiting[done].cell]
        start, stop, total, chosen = int(waiting[done].start), int(waiting[done].stop), 0.0, 0
        for edge in range(cell.first, cell.stop):
            slot = int(cell.slot)
            weight = weigh_edge(
                seating, grammar, items, index, edge, slot, start, stop, power, chart
            )
            total += weight
            if weight > 0 and rng.random() * total <= weight:
                chosen = item.edge + edge
        if not 0 < total < np.inf:
            return 0, total
        whole = whole if done else total
        part, head = parts[done], items.forest.heads[chosen]
        arity, arguments = grammar.heads[head].arity, items.forest.arguments[chosen]
        part.head, part.slot, part.order = head, cell.slot, 0
        part.start, part.stop, part.tail = stop, stop, stop
        _place_items(head, arity, arguments, start, stop, size, chart)
        silence = chart.rows[last_state(arity, True), stop]
        is_silent = rng.random() * _said(chart, arity, stop) < silence
        state = last_state(arity, is_silent)
        while state != first_state(arity, is_silent):
            u = rng.random()
            last, middle = _draw_last_item(head, arity, arguments, state, stop, size, chart, u)
            if last == arity:
                _draw_phrase(part, middle, stop, chart, rng.random())
            else:
                _wait(waiting[count + last], arguments[last], middle, stop)
            part.order = part.order << 4 | last
            state, stop = state - (1 << last), middle
        done, count = done + 1, count + arity
    return count, whole


@leaf
def _size(items: Items, index: int) -> int:
    return items.starts[index + 1].token - items.starts[index].token


@leaf
def _row(chart: Chart, head: int, arguments: np.ndarray, item: int, arity: int, size: int) -> int:
    """The row of an item's spans that start at 0. Heads come first, and then cells."""
    return size * (head if item == arity else len(chart.is_weighed) + arguments[item])


@leaf
def _said(chart: Chart, arity: int, stop: int) -> float:
    return chart.rows[last_state(arity, False), stop] + chart.rows[last_state(arity, True), stop]


@leaf
def _wait(waiting: Record, cell: int, start: int, stop: int) -> None:
    waiting.cell, waiting.start, waiting.stop = cell, start, stop


@routine
def _head_weight(seating: Seating, grammar: Grammar, slot: int, head: int, power: float) -> float:
    weight = chance(seating, grammar.slots[slot], 0, head, grammar.heads[head].head_base)
    return weight if power == 1 else weight**power


@routine
def _weigh_head(
    seating: Seating, grammar: Grammar, head: int, tokens: Records, power: float, chart: Chart
) -> None:
    node, size, own = grammar.heads[head], len(tokens), chart.phrases[head, OWN]
    for kind in (OWN, AFTER):
        weights = chart.phrases[head, kind]
        weigh_phrases(seating, node, kind, tokens, grammar.common[0], power, weights)
    weigh_steps(seating, node, power, chart.steps[head])
    fillers, tails = chart.phrases[head, AFTER], chart.options
    for start in range(size):
        row = head * size + start
        for stop in range(size):
            chart.spans[row, stop], tails[stop] = 0.0, 0.0
        for length in range(1, min(PHRASE + 1, size - start)):
            tails[start + length] = own[start, length]
        for middle in range(start + 1, size):  # a filler is some full phrases and a shorter one
            for length in range(min(PHRASE, size - middle)):
                chart.spans[row, middle + length] += tails[middle] * fillers[middle, length]
            if middle + PHRASE < size:
                tails[middle + PHRASE] += tails[middle] * fillers[middle, PHRASE]
    chart.is_weighed[head] = True


@routine
def _weigh_cells(
    seating: Seating,
    grammar: Grammar,
    items: Items,
    index: int,
    first: int,
    last: int,
    power: float,
    chart: Chart,
) -> None:
    """Some cells that have the same edges."""
    item, size, heads = items.starts[index], _size(items, index), len(grammar.heads)
    cells, spans = items.forest.cells[item.cell :], chart.spans
    for row in range((heads + first) * size, (heads + last) * size):
        for stop in range(size):
            spans[row, stop] = 0.0
    for edge in range(item.edge + cells[first].first, item.edge + cells[first].stop):
        head, arguments = items.forest.heads[edge], items.forest.arguments[edge]
        arity = grammar.heads[head].arity
        for cell in range(first, last):
            slot = int(cells[cell].slot)
            chart.weights[cell - first] = _head_weight(seating, grammar, slot, head, power)
        for start in range(size):
            _place_items(head, arity, arguments, start, size - 1, size, chart)
            for cell in range(first, last):
                row, weight = (heads + cell) * size + start, chart.weights[cell - first]
                for stop in range(start, size):
                    spans[row, stop] += weight * _said(chart, arity, stop)


@routine
def _place_items(
    head: int, arity: int, arguments: np.ndarray, start: int, end: int, size: int, chart: Chart
) -> None:
    """Fill `chart.rows` for the spans from `start` that stop by `end`."""
    rows, spans, lowest = chart.rows, chart.spans, max(start, 0)
    for is_silent in (False, True):
        first, last = first_state(arity, is_silent), last_state(arity, is_silent)
        for state in range(first, last + 1):
            for stop in range(end + 1):
                rows[state, stop] = 0.0
        weight = chart.phrases[head, OWN, 0, 0] if is_silent else 1.0
        if start == ANYWHERE:
            for stop in range(end + 1):
                rows[first, stop] = weight * marker_weight(chart.phrases[0, BEFORE], 0, stop)
        else:
            rows[first, start] = weight
        for state in range(first, last):
            for item in range(arity + 1):
                if state >> item & 1:
                    continue
                row, after = _row(chart, head, arguments, item, arity, size), state | 1 << item
                for middle in range(lowest, end + 1):
                    if rows[state, middle] > NEGLIGIBLE:
                        weight = rows[state, middle] * chart.steps[head, state, item]
                        for stop in range(middle, end + 1):
                            rows[after, stop] += weight * spans[row + middle, stop]


@routine
def _draw_last_item(
    head: int,
    arity: int,
    arguments: np.ndarray,
    state: int,
    stop: int,
    size: int,
    chart: Chart,
    u: float,
) -> tuple[int, int]:
    """Which of the items placed came last, and where it starts."""
    width, is_silent = stop + 1, state > last_state(arity, False)
    for item in range(arity + 1):
        is_placed = state >> item & 1 and not (is_silent and item == arity)
        for middle in range(width):
            weight = chart.rows[state - (1 << item), middle] if is_placed else 0.0
            if weight > 0:
                row = _row(chart, head, arguments, item, arity, size) + middle
                weight *= chart.steps[head, state - (1 << item), item] * chart.spans[row, stop]
            chart.options[item * width + middle] = weight
    return divmod(draw(chart.options[: width * (arity + 1)], u), width)


@routine
def _draw_phrase(part: Record, start: int, tail: int, chart: Chart, u: float) -> None:
    """Divide a span between a node's own phrase and the filler after it."""
    longest = min(PHRASE, tail - start)
    for length in range(1, longest + 1):
        filler = marker_weight(chart.phrases[part.head, AFTER], start + length, tail)
        chart.options[length - 1] = chart.phrases[part.head, OWN, start, length] * filler
    part.start, part.stop, part.tail = start, start + 1 + draw(chart.options[:longest], u), tail
