"""Summing over the ways in which a term can be worded as a sentence, and drawing one of them.

The counts are frozen meanwhile, so a derivation's weight is a product over its nodes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.terms.prior.chances import marker_weight, order_chance, weigh_phrases
from crpgram.families.terms.prior.records import (
    AFTER,
    BEFORE,
    OWN,
    PHRASE,
    count_states,
    first_state,
    last_state,
)
from crpgram.kit.compiled.jit import Record, Records, routine
from crpgram.kit.compiled.weights import draw
from crpgram.kit.crp.seating import Seating

NEGLIGIBLE = 1e-150
"""A span this far below its node's best counts as 0, since tinier numbers are slow."""


class Chart(NamedTuple):
    bare: np.ndarray
    """[node, start, stop]: the summed weight of the node's wordings of a span, over its best's."""
    marked: np.ndarray
    """The same, with the markers on either side."""
    phrases: np.ndarray
    """[node, kind of phrase, start, length]"""
    steps: np.ndarray
    """[state, item]: for one node, the weight of placing the item next."""
    rows: np.ndarray
    """[state, stop]: for one node and one start, the weight of the items placed so far."""
    options: np.ndarray


def new_chart(nodes: int, words: int, arity: int) -> Chart:
    """With room for pairs up to this size."""
    size, states = words + 1, count_states(arity)
    return Chart(
        np.empty((nodes, size, size)),
        np.empty((nodes, size, size)),
        np.empty((nodes, 3, size, PHRASE + 1)),
        np.empty((states, arity + 1)),
        np.empty((states, size)),
        np.empty(size * max(size, arity + 1)),
    )


@routine
def sum_wordings(
    seating: Seating,
    nodes: Records,
    tokens: Records,
    common: Record,
    power: float,
    floor: float,
    chart: Chart,
) -> float:
    """Fill the chart. Returns log P(sentence | term), if `power` is 1.

    Each choice's probability is raised to `power`. A span below `floor` times its node's best
    is dropped.
    """
    size, log_total = len(tokens) - 1, 0.0
    for index in range(len(nodes) - 1, -1, -1):
        node, phrases, bare = nodes[index], chart.phrases[index], chart.bare[index]
        for kind in (BEFORE, AFTER, OWN):
            weigh_phrases(seating, node, kind, tokens, common, power, phrases[kind])
        weigh_steps(seating, node, power, chart.steps)
        said, silent, best = last_state(node.arity, False), last_state(node.arity, True), 0.0
        for start in range(size + 1):
            _place_items(node, phrases[OWN], start, size, chart)
            for stop in range(start, size + 1):
                bare[start, stop] = chart.rows[said, stop] + chart.rows[silent, stop]
                best = max(best, bare[start, stop])
        if not 0 < best < np.inf:
            return -np.inf
        for start in range(size + 1):
            for stop in range(start, size + 1):
                weight = bare[start, stop] / best
                bare[start, stop] = weight if weight > floor else 0.0
        log_total += np.log(best)
        _add_markers(bare, phrases, size, chart.options, chart.marked[index])
    for position in range(size):
        log_total += power * np.log(tokens[position].frequency)
    return log_total + np.log(chart.marked[0, 0, size])


@routine
def draw_wordings(
    seating: Seating,
    nodes: Records,
    size: int,
    power: float,
    chart: Chart,
    rng: Generator,
    wordings: Records,
) -> None:
    """Draw a derivation from a filled chart, from the top down."""
    wordings[0].lead, wordings[0].tail = 0, size
    for index in range(len(nodes)):
        node, wording, own = nodes[index], wordings[index], chart.phrases[index, OWN]
        _draw_markers(chart.bare[index], chart.phrases[index], chart.options, rng.random(), wording)
        start, stop, arity = wording.start, wording.stop, node.arity
        weigh_steps(seating, node, power, chart.steps)
        _place_items(node, own, start, stop, chart)
        silence = chart.rows[last_state(arity, True), stop]
        is_silent = rng.random() * (silence + chart.rows[last_state(arity, False), stop]) < silence
        state = last_state(arity, is_silent)
        wording.own_start, wording.own_stop, wording.order = start, start, 0
        while state != first_state(arity, is_silent):
            item, middle = _draw_last_item(node, own, state, start, stop, chart, rng.random())
            if item == arity:
                wording.own_start, wording.own_stop = middle, stop
            else:
                wordings[node.first + item].lead, wordings[node.first + item].tail = middle, stop
            wording.order = wording.order << 4 | item
            state, stop = state - (1 << item), middle


@routine
def weigh_steps(seating: Seating, node: Record, power: float, steps: np.ndarray) -> None:
    for is_silent in (False, True):
        for state in range(first_state(node.arity, is_silent), last_state(node.arity, is_silent)):
            for item in range(node.arity + 1):
                if not state >> item & 1:
                    weight = order_chance(seating, node, state, item)
                    steps[state, item] = weight if power == 1 else weight**power


@routine
def _place_items(node: Record, own: np.ndarray, start: int, end: int, chart: Chart) -> None:
    """Fill `chart.rows` for the spans from `start` that stop by `end`."""
    rows, arity = chart.rows, node.arity
    for is_silent in (False, True):
        first, last = first_state(arity, is_silent), last_state(arity, is_silent)
        for state in range(first, last + 1):
            for stop in range(start, end + 1):
                rows[state, stop] = 0.0
        rows[first, start] = own[start, 0] if is_silent else 1.0
        for state in range(first, last):
            for middle in range(start, start + 1 if state == first else end + 1):
                if rows[state, middle] == 0:
                    continue
                for item in range(arity + 1):
                    if state >> item & 1:
                        continue
                    weight = rows[state, middle] * chart.steps[state, item]
                    after, child = state | 1 << item, node.first + item
                    if item == arity:
                        for length in range(1, min(PHRASE, end - middle) + 1):
                            rows[after, middle + length] += weight * own[middle, length]
                    else:
                        for stop in range(middle, end + 1):
                            rows[after, stop] += weight * chart.marked[child, middle, stop]


@routine
def _add_markers(
    bare: np.ndarray,
    phrases: np.ndarray,
    size: int,
    row: np.ndarray,
    marked: np.ndarray,
) -> None:
    """Extend every span by each marker after it, and then by each marker before it."""
    for start in range(size + 1):
        for stop in range(size + 1):
            marked[start, stop], row[stop] = 0.0, bare[start, stop] if stop >= start else 0.0
        for stop in range(start, size + 1):
            if row[stop] > NEGLIGIBLE:
                for length in range(min(PHRASE, size - stop + 1)):
                    marked[start, stop + length] += row[stop] * phrases[AFTER, stop, length]
                if stop + PHRASE <= size:
                    row[stop + PHRASE] += row[stop] * phrases[AFTER, stop, PHRASE]
    for lead in range(size + 1):  # the marker's last phrase, from rows that are not yet changed
        for tail in range(lead, size + 1):
            marked[lead, tail] *= phrases[BEFORE, lead, 0]
        for length in range(1, min(PHRASE, size - lead + 1)):
            for tail in range(lead + length, size + 1):
                marked[lead, tail] += phrases[BEFORE, lead, length] * marked[lead + length, tail]
    for lead in range(size, -1, -1):  # its full phrases, from rows that are
        for tail in range(lead + PHRASE, size + 1):
            marked[lead, tail] += phrases[BEFORE, lead, PHRASE] * marked[lead + PHRASE, tail]
        for tail in range(lead, size + 1):
            if marked[lead, tail] < NEGLIGIBLE:
                marked[lead, tail] = 0.0


@routine
def _draw_markers(
    bare: np.ndarray, phrases: np.ndarray, options: np.ndarray, u: float, wording: Record
) -> None:
    lead, tail = wording.lead, wording.tail
    width = tail - lead + 1
    for start in range(lead, tail + 1):
        before = marker_weight(phrases[BEFORE], lead, start)
        for stop in range(lead, tail + 1):
            weight = 0.0
            if stop >= start:
                weight = before * bare[start, stop] * marker_weight(phrases[AFTER], stop, tail)
            options[(start - lead) * width + stop - lead] = weight
    chosen = draw(options[: width * width], u)
    wording.start, wording.stop = lead + chosen // width, lead + chosen % width


@routine
def _draw_last_item(
    node: Record, own: np.ndarray, state: int, start: int, stop: int, chart: Chart, u: float
) -> tuple[int, int]:
    """Which of the items placed came last, and where it starts."""
    width, is_silent = stop - start + 1, state > last_state(node.arity, False)
    for item in range(node.arity + 1):
        is_placed = state >> item & 1 and not (is_silent and item == node.arity)
        earlier = state - (1 << item)
        for middle in range(start, stop + 1):
            weight = 0.0
            if is_placed and item < node.arity:
                weight = chart.marked[node.first + item, middle, stop]
            elif is_placed and 0 < stop - middle <= PHRASE:
                weight = own[middle, stop - middle]
            if weight > 0:
                weight *= chart.rows[earlier, middle] * chart.steps[earlier, item]
            chart.options[item * width + middle - start] = weight
    chosen = draw(chart.options[: width * (node.arity + 1)], u)
    return chosen // width, start + chosen % width
