"""A beam search for the terms that a sentence might mean, from short spans to long ones.

An edge starts as a head's own phrase, or as nothing if the head is silent, and grows outwards by
one marked argument at a time. Each span keeps its few best complete edges and growing edges, by
merit: the edge's weight times how common its head is. Where a sentence is so unclear that a span
takes more than its share of the work, the beam narrows, so time is bounded by the length alone.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.terms.prediction.agenda import EDGE, pop, push
from crpgram.families.terms.prediction.rules import (
    Openings,
    Rules,
    context_gain,
    open_slot,
    weigh_patterns,
)
from crpgram.families.terms.prior.chances import marker_weight, weigh_phrases
from crpgram.families.terms.prior.contexts import TOP
from crpgram.families.terms.prior.records import AFTER, BEFORE, OWN, PHRASE
from crpgram.kit.compiled.interning import Interned
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record, routine
from crpgram.kit.crp.seating import Seating

COMPLETE, GROWING = 0, 1
CELL = record(first=np.int32, stop=np.int32, best=np.float64)
"""A span's edges of one kind, and the greatest weight among them."""
PROGRESS = record(
    widest=np.int64,
    beam=np.int64,
    effort=np.float64,  # the steps that a span may take
    steps=np.int64,
    most_names=np.int64,  # bare names in a span, so that there is room for what takes them
    slack=np.float64,  # an edge is dropped if its merit is below this share of the best
    floor=np.float64,  # what that comes to in the span at hand
    queued=np.int64,
)
TAIL = 0.1
"""Once the complete edges are found, growing ones are sought only this much further down."""
WORDLESS = 2
"""The empty span has so many times the beam, since every silent function starts there."""
NARROWEST = 2
QUEUE = 4096
QUEUEING = 4
"""The steps that it costs to queue an edge, where weighing one costs 1."""


class Forest(NamedTuple):
    heads: Records
    """A NODE for each head that is tried."""
    frequencies: np.ndarray
    favours: np.ndarray
    """A factor for each use of a head. A silent use gains nothing, or there would be no end."""
    tokens: Records
    common: Records
    own: np.ndarray
    """[head, start, length]: the weight of the head's own phrase."""
    edges: Records
    cells: Records
    """[COMPLETE or GROWING, start, stop]. All empty spans share the cells of the first."""
    cover: np.ndarray
    """[start, stop]: the greatest merit of edges that cover the span side by side."""
    queue: Records
    progress: Records


def new_forest(
    heads: Records,
    frequencies: np.ndarray,
    favours: np.ndarray,
    tokens: Records,
    common: Records,
    beam: int,
    slack: float,
    effort: float,
) -> Forest:
    size, progress = len(tokens), np.zeros(1, PROGRESS)
    progress["widest"] = progress["beam"] = beam
    progress["slack"], progress["effort"] = slack, effort or np.inf
    progress["most_names"] = beam // 2 + 1 if effort else WORDLESS * beam
    own = np.empty((len(heads), size, PHRASE + 1))
    edges = np.empty(2 * beam * (size * (size - 1) // 2 + WORDLESS), EDGE)
    cells, cover = np.zeros((2, size, size), CELL), np.ones((size, size))
    return Forest(
        heads,
        frequencies,
        favours,
        tokens,
        common,
        own,
        edges,
        cells,
        cover,
        np.empty(QUEUE, EDGE),
        progress,
    )


@kernel
def search(
    seating: Seating,
    table: Interned,
    rules: Rules,
    openings: Openings,
    forest: Forest,
) -> np.ndarray:
    """Fill the forest. Returns the weight of each complete edge as the whole term."""
    tokens, size = forest.tokens, len(forest.tokens) - 1
    progress, common, heads = forest.progress[0], forest.common[0], forest.heads
    for head in range(len(heads)):
        weigh_patterns(seating, table, rules, heads[head], common.frame_base)
        weigh_phrases(seating, heads[head], OWN, tokens, common, 1.0, forest.own[head])
    top = open_slot(
        seating, table, rules, TOP, rules.slots[0], heads, tokens, common, 0.0, openings
    )
    ends, free = openings.phrases.copy(), np.array([0, len(forest.edges) // 2])
    for length in range(size + 1):
        for start in range(size - length + 1 if length else 1):
            stop, cover = start + length, forest.cover
            for middle in range(start + 1, stop):
                cover[start, stop] = max(
                    cover[start, stop], cover[start, middle] * cover[middle, stop]
                )
            progress.floor, progress.queued = progress.slack * cover[start, stop], 0
            if length <= PHRASE:
                _queue_own_phrases(rules, forest, start, stop)
            _queue_growths(rules, openings, forest, start, stop)
            _fill_cells(seating, table, rules, openings, forest, start, stop, free)
            _adjust_beam(progress)
    weights = np.zeros(free[COMPLETE])
    for start in range(size + 1):
        for stop in range(start, size + 1):
            marked = marker_weight(ends[BEFORE], 0, start) * marker_weight(ends[AFTER], stop, size)
            cell = _cell(forest, COMPLETE, start, stop)
            for index in range(cell.first, cell.stop):
                edge = forest.edges[index]
                weight = marked * edge.weight * openings.fillers[top, edge.head]
                weights[index] = max(weights[index], weight)
    return weights


@leaf
def _adjust_beam(progress: Record) -> None:
    if progress.steps > progress.effort:
        progress.beam = max(3 * progress.beam // 4, min(NARROWEST, progress.widest))
    elif 2 * progress.steps < progress.effort:
        progress.beam = min(progress.beam + 1, progress.widest)
    progress.steps = 0


@routine
def _queue_own_phrases(rules: Rules, forest: Forest, start: int, stop: int) -> None:
    progress = forest.progress[0]
    for head in range(len(forest.heads)):
        favour = forest.favours[head] if start < stop else min(forest.favours[head], 1.0)
        own, frequency = favour * forest.own[head, start, stop - start], forest.frequencies[head]
        for index in range(len(rules.patterns) if own * frequency > progress.floor else 0):
            weight = own * rules.weights[forest.heads[head].head, index]
            pattern = rules.patterns[index]
            if pattern.is_silent == (start == stop) and weight * frequency > progress.floor:
                edge = forest.queue[progress.queued + 1]
                edge.weight, edge.head, edge.pattern, edge.taken = weight, head, index, 0
                edge.digest = _mixed(head * len(rules.patterns) + pattern.frame)
                edge.is_rough = False
                _offer(forest, edge)


@routine
def _queue_growths(rules: Rules, openings: Openings, forest: Forest, start: int, stop: int) -> None:
    """Queue what the edges of shorter spans can grow into."""
    progress = forest.progress[0]
    for middle in range(start, stop + 1):
        for is_leftward in (False, True):
            edge_start, edge_stop = (middle, stop) if is_leftward else (start, middle)
            lead, tail = (start, middle) if is_leftward else (middle, stop)
            growing = _cell(forest, GROWING, edge_start, edge_stop)
            for index in range(growing.first, _end_of_beam(forest, growing)):
                edge, row = forest.edges[index], forest.edges[index].row
                if (edge.taken < rules.patterns[edge.pattern].leftward) != is_leftward:
                    continue
                for before in range(min(openings.reach[row, BEFORE, lead], tail - lead) + 1):
                    room = tail - lead - before
                    for after in range(min(openings.reach[row, AFTER, tail], room) + 1):
                        marked = openings.markers[row, BEFORE, lead, before]
                        marked *= openings.markers[row, AFTER, tail, after]
                        cell = _cell(forest, COMPLETE, lead + before, tail - after)
                        progress.steps += 1
                        if edge.merit * marked * cell.best > progress.floor:
                            for argument in range(cell.first, _end_of_beam(forest, cell)):
                                _extend(rules, openings, forest, index, marked, argument)


@routine
def _fill_cells(
    seating: Seating,
    table: Interned,
    rules: Rules,
    openings: Openings,
    forest: Forest,
    start: int,
    stop: int,
    free: np.ndarray,
) -> None:
    """Keep the queue's best edges. Each may combine at once with those that have no words."""
    progress, edges, cells = forest.progress[0], forest.edges, forest.cells[:, start, stop]
    for kind in (COMPLETE, GROWING):
        cells[kind].first, cells[kind].stop = free[kind], free[kind]
    names = 0
    while progress.queued and forest.queue[1].merit > progress.floor:
        edge = pop(forest.queue, progress.queued)
        progress.queued -= 1
        kind = COMPLETE if edge.taken == rules.patterns[edge.pattern].arity else GROWING
        cell, index = cells[kind], free[kind]
        is_full = cell.stop - cell.first == progress.beam * (WORDLESS if start == stop else 1)
        if is_full and kind == COMPLETE and start < stop:
            progress.floor = max(progress.floor, edge.merit * TAIL)
        if is_full or _is_kept(edges[cell.first : cell.stop], edge, kind):
            continue
        names += edge.taken == 0 and kind == COMPLETE
        if edge.taken == 0 and kind == COMPLETE and names > progress.most_names:
            continue
        if edge.is_rough:
            edge.weight *= _gain_of_arguments(seating, table, rules, forest, edge)
            edge.is_rough = False
            forest.queue[progress.queued + 1] = edge
            _offer(forest, forest.queue[progress.queued + 1])
        elif kind == COMPLETE or _find_opening(seating, table, rules, openings, forest, edge):
            edges[index] = edge
            free[kind], cell.stop, cell.best = index + 1, index + 1, max(cell.best, edge.weight)
            forest.cover[start, stop] = max(forest.cover[start, stop], edge.merit)
            wordless = forest.cells[1 - kind, 0, 0]
            for other in range(wordless.first, _end_of_beam(forest, wordless)):
                growing, argument = (index, other) if kind == GROWING else (other, index)
                markers, row = openings.markers, edges[growing].row
                unmarked = markers[row, BEFORE, 0, 0] * markers[row, AFTER, 0, 0]
                _extend(rules, openings, forest, growing, unmarked, argument)


@leaf
def _extend(
    rules: Rules, openings: Openings, forest: Forest, index: int, marked: float, argument: int
) -> None:
    """Queue a growing edge with a complete one as its next argument, if that has enough merit."""
    progress, old, filler = forest.progress[0], forest.edges[index], forest.edges[argument]
    as_filler = openings.fillers[old.row, filler.head]
    gain = marked * filler.weight * as_filler
    progress.steps += 1
    if old.merit * gain > progress.floor:
        edge, pattern = forest.queue[progress.queued + 1], rules.patterns[old.pattern]
        edge.weight, edge.head, edge.pattern = old.weight * gain, old.head, old.pattern
        edge.taken, edge.earlier, edge.argument = old.taken + 1, index, argument
        edge.as_filler, edge.is_rough = as_filler, edge.taken == pattern.arity
        edge.digest = old.digest + _mixed(filler.digest + pattern.outward[old.taken])
        _offer(forest, edge)


@routine
def _gain_of_arguments(
    seating: Seating, table: Interned, rules: Rules, forest: Forest, whole: Record
) -> float:
    pattern, parent, gain = rules.patterns[whole.pattern], forest.heads[whole.head].head, 1.0
    for place in range(pattern.arity):
        step = _step_that_took(forest.edges, pattern, whole, place)
        filler, neighbour = forest.edges[step.argument], -1
        if place:
            before = _step_that_took(forest.edges, pattern, whole, place - 1).argument
            neighbour = forest.heads[forest.edges[before].head].head
        role, frame = (
            rules.slots[pattern.first_slot + place].role,
            rules.patterns[filler.pattern].frame,
        )
        node, base = forest.heads[filler.head], forest.common[0].frame_base
        gain *= context_gain(
            seating, table, role, parent, neighbour, node, frame, step.as_filler, base
        )
    return gain


@leaf
def _step_that_took(edges: Records, pattern: Record, edge: Record, place: int) -> Record:
    while pattern.outward[edge.taken - 1] != place:
        edge = edges[edge.earlier]
    return edge


@routine
def _find_opening(
    seating: Seating,
    table: Interned,
    rules: Rules,
    openings: Openings,
    forest: Forest,
    edge: Record,
) -> bool:
    """Give a growing edge the row of its next slot. False if there is no room for another."""
    pattern, heads, slack = rules.patterns[edge.pattern], forest.heads, forest.progress[0].slack
    slot = pattern.first_slot + pattern.outward[edge.taken]
    if not openings.rows[edge.head, slot] and openings.rows[-1, -1] + 1 < len(openings.fillers):
        parent, tokens, common = heads[edge.head].head, forest.tokens, forest.common[0]
        openings.rows[edge.head, slot] = open_slot(
            seating, table, rules, parent, rules.slots[slot], heads, tokens, common, slack, openings
        )
    edge.row = openings.rows[edge.head, slot]
    return edge.row > 0


@leaf
def _offer(forest: Forest, edge: Record) -> None:
    progress = forest.progress[0]
    edge.merit = edge.weight * forest.frequencies[edge.head]
    progress.floor = max(progress.floor, progress.slack * edge.merit)
    progress.queued = push(forest.queue, progress.queued)
    progress.steps += QUEUEING


@leaf
def _is_kept(kept: Records, edge: Record, kind: int) -> bool:
    for index in range(len(kept)):
        other = kept[index]
        if other.digest == edge.digest and (kind == COMPLETE or other.pattern == edge.pattern):
            return True
    return False


@leaf
def _cell(forest: Forest, kind: int, start: int, stop: int) -> Record:
    return forest.cells[kind, 0, 0] if start == stop else forest.cells[kind, start, stop]


@leaf
def _end_of_beam(forest: Forest, cell: Record) -> int:
    """A cell may have been filled under a wider beam. Its best edges come first."""
    is_wordless = cell.first == 0 or cell.first == len(forest.edges) // 2
    return min(cell.stop, cell.first + forest.progress[0].beam * (WORDLESS if is_wordless else 1))


@leaf
def _mixed(number: int) -> int:
    number = (number + 1) * 0x2545F4914F6CDD1D
    return (number ^ number >> 29) * 0x5851F42D4C957F2D
