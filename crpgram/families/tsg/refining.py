"""The parser's second pass: inside-outside over the forest, with every fragment of the grammar.

Each item has a vector of inside probabilities. Its first three entries are as in `inside.py`, and
the rest are the fragments, and parts of fragments, that have the item's label and could occur in
this sentence. The result is the posterior probability of each edge.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.families.tsg.fragments import SITE
from crpgram.kit.charts.forest import NO_LABEL, NOTHING, NOVEL, SUM
from crpgram.kit.compiled.interning import UNSEEN
from crpgram.kit.compiled.jit import Record, Records, kernel, leaf, record, routine

AS_SITE, GROWN, AS_CHILD, FIRST_FRAGMENT = range(4)

PLACES = record(starts=np.int64, splits=np.int64, ends=np.int64, binary=np.bool_, needed=np.bool_)
"""Where in the sentence a rule or a fragment could lie, as bits for positions modulo 63."""
STEP = record(parent=np.uint32, left=np.uint32, right=np.uint32)
"""One fragment's entry is the product of these entries of the children."""


class Plan(NamedTuple):
    """The grammar, cut down to one sentence."""

    steps: Records
    first_step: np.ndarray
    """By rule."""
    weights: np.ndarray
    """The vectors of the labels, end to end: what each entry adds to AS_SITE."""
    first_weight: np.ndarray
    """By label."""
    stop: np.ndarray
    """By label."""


class Vectors(NamedTuple):
    """The vectors of the items, end to end."""

    first: np.ndarray
    inside: np.ndarray
    outside: np.ndarray


@kernel
def find_places(
    items: Records,
    edges: Records,
    parts: Records,
    weights: np.ndarray,
    rules: Records,
    places: Records,
) -> np.ndarray:
    """The fragments that could occur in the forest and that matter, parts first."""
    for edge in edges:
        if edge.rule >= 0:
            rule, parent = rules[edge.rule], items[edge.parent]
            rule.starts |= _bit(parent.start)
            rule.splits |= _bit(items[edge.left].end)
            rule.ends |= _bit(parent.end)
            rule.binary = edge.right != NOTHING
    found, count = np.empty(len(parts), np.int32), 0
    places[SITE].starts = places[SITE].ends = -1
    for fragment in range(UNSEEN + 1, len(parts)):
        part, place = parts[fragment], places[fragment]
        rule = rules[part.rule]
        place.starts = rule.starts and rule.starts & places[part.left].starts
        if place.starts:
            left, right = places[part.left], places[part.right]
            place.ends = rule.ends & (right.ends if rule.binary else left.ends)
            if place.ends and rule.splits & left.ends & right.starts:
                place.needed, found[count] = weights[fragment] > 0.0, fragment
                count += 1
            else:
                place.starts = 0
    first = count
    for index in range(count - 1, -1, -1):
        fragment = found[index]
        if places[fragment].needed:
            places[parts[fragment].left].needed = places[parts[fragment].right].needed = True
            first -= 1
            found[first] = fragment
    return found[first:count]


@kernel
def sum_inside(items: Records, edges: Records, plan: Plan, vectors: Vectors) -> None:
    """Fill in the inside vectors, given those of the words."""
    for index in range(len(edges) - 1, -1, -1):
        edge = edges[index]
        _pass_up(edge, plan, vectors)
        if index == 0 or edges[index - 1].parent != edge.parent:
            _finish_inside(edge.parent, items[edge.parent].label, plan, vectors)


@kernel
def sum_outside(items: Records, edges: Records, plan: Plan, vectors: Vectors) -> None:
    """Set each edge's posterior, given the outside of the roots."""
    for index in range(len(edges)):
        edge = edges[index]
        if index == 0 or edges[index - 1].parent != edge.parent:
            _start_outside(edge.parent, items[edge.parent].label, plan, vectors)
        edge.posterior = _pass_down(edge, plan, vectors)


@kernel
def best_edges(
    items: Records, edges: Records, gains: np.ndarray, best: np.ndarray, choice: np.ndarray
) -> None:
    """For each item, the greatest total gain below it and the edge that leads to it."""
    for index in range(len(items)):
        best[index] = 0.0 if items[index].label == NO_LABEL else -np.inf
    for index in range(len(edges) - 1, -1, -1):
        edge = edges[index]
        total = gains[index] + best[edge.left] + best[edge.right]
        if edge.posterior > 0.0 and total > best[edge.parent]:
            best[edge.parent], choice[edge.parent] = total, index


@leaf
def _bit(position: int) -> int:
    return 1 << (position % 63)


@routine
def _pass_up(edge: Record, plan: Plan, vectors: Vectors) -> None:
    first, inside = vectors.first, vectors.inside
    parent = inside[first[edge.parent] : first[edge.parent + 1]]
    left, right = inside[first[edge.left] :], inside[first[edge.right] :]
    if edge.rule == SUM:
        for entry in range(len(parent)):
            parent[entry] += left[entry]
        return
    parent[GROWN] += edge.prob * left[AS_CHILD] * right[AS_CHILD]
    if edge.rule != NOVEL:
        for step in plan.steps[plan.first_step[edge.rule] : plan.first_step[edge.rule + 1]]:
            parent[step.parent] += left[step.left] * right[step.right]


@routine
def _finish_inside(item: int, label: int, plan: Plan, vectors: Vectors) -> None:
    inside = vectors.inside[vectors.first[item] : vectors.first[item + 1]]
    weights, total = plan.weights[plan.first_weight[label] :], 0.0
    for entry in range(len(inside)):
        total += weights[entry] * inside[entry]
    inside[AS_SITE] = total
    inside[AS_CHILD] = plan.stop[label] * total + (1.0 - plan.stop[label]) * inside[GROWN]


@routine
def _start_outside(item: int, label: int, plan: Plan, vectors: Vectors) -> None:
    """`_finish_inside` in reverse."""
    outside = vectors.outside[vectors.first[item] : vectors.first[item + 1]]
    as_site = outside[AS_SITE] + plan.stop[label] * outside[AS_CHILD]
    outside[GROWN] += (1.0 - plan.stop[label]) * outside[AS_CHILD]
    outside[AS_SITE] = outside[AS_CHILD] = 0.0
    weights = plan.weights[plan.first_weight[label] :]
    for entry in range(len(outside)):
        outside[entry] += weights[entry] * as_site


@routine
def _pass_down(edge: Record, plan: Plan, vectors: Vectors) -> float:
    """`_pass_up` in reverse. Returns the edge's posterior."""
    first, inside, outside = vectors.first, vectors.inside, vectors.outside
    above = outside[first[edge.parent] : first[edge.parent + 1]]
    left, right = inside[first[edge.left] :], inside[first[edge.right] :]
    to_left, to_right = outside[first[edge.left] :], outside[first[edge.right] :]
    total = 0.0
    if edge.rule == SUM:
        for entry in range(len(above)):
            to_left[entry] += above[entry]
            total += above[entry] * left[entry]
        return total
    grown = above[GROWN] * edge.prob
    to_left[AS_CHILD] += grown * right[AS_CHILD]
    to_right[AS_CHILD] += grown * left[AS_CHILD]
    if edge.rule != NOVEL:
        for step in plan.steps[plan.first_step[edge.rule] : plan.first_step[edge.rule + 1]]:
            before, after = left[step.left], right[step.right]
            if before * after > 0.0:
                to_left[step.left] += above[step.parent] * after
                to_right[step.right] += above[step.parent] * before
                total += above[step.parent] * before * after
    return total + grown * left[AS_CHILD] * right[AS_CHILD]
