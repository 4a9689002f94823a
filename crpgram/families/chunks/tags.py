"""The tags of a segment's words, and the chart that sums over them.

A word BEGINS a chunk, is INSIDE one, or is OUTSIDE all. A chunk has at least two words. A *step* is
a tag with the one after it, and each step has a restaurant, which serves the first tag's word.
"""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.jit import kernel, routine

OUTSIDE, BEGINS, INSIDE, EDGE = range(4)
"""EDGE stands before a segment and after it."""
FOLLOWS = np.array([[1, 1, 0, 1], [0, 0, 1, 0], [1, 1, 1, 1], [1, 1, 0, 0]])
"""By tag and next tag, whether that is allowed."""
TAG, NEXT = (np.ascontiguousarray(own) for own in np.nonzero(FOLLOWS[:EDGE]))
"""Of each step."""
STEPS = len(TAG)
STEP = np.full(FOLLOWS.shape, -1)
STEP[TAG, NEXT] = range(STEPS)


def steps_of(links: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each word's step, given whether it shares a chunk with the word before it."""
    is_inside = np.append(links, False)
    is_inside[bounds] = False
    tags = np.where(is_inside[:-1], INSIDE, np.where(is_inside[1:], BEGINS, OUTSIDE))
    following = np.roll(tags, -1)
    following[bounds[1:] - 1] = EDGE
    return STEP[tags, following]


def count_transitions(customers: np.ndarray) -> np.ndarray:
    """By tag and next tag, from the customers of each step. A tag is entered as often as left."""
    counts = np.zeros(FOLLOWS.shape, np.int64)
    counts[TAG, NEXT] = customers
    counts[EDGE, :EDGE] = (counts.sum(axis=1) - counts.sum(axis=0))[:EDGE]
    return counts


@routine
def fill(first: np.ndarray, weights: np.ndarray, rest: np.ndarray) -> float:
    """The log of the total weight of a segment's taggings, given those of each word's steps.

    `rest[at, tag]` becomes the weight of all from that word on, given its tag, up to a factor.
    """
    length, log, scale = len(weights), 0.0, 1.0
    for tag in range(EDGE + 1):
        rest[length, tag] = tag == EDGE
    for at in range(length - 1, -1, -1):
        for tag in range(EDGE + 1):
            rest[at, tag] = 0.0
        for step in range(STEPS):
            rest[at, TAG[step]] += weights[at, step] * rest[at + 1, NEXT[step]]
        total = rest[at, OUTSIDE] + rest[at, BEGINS] + rest[at, INSIDE]
        for tag in range(EDGE):
            rest[at, tag] /= total
        scale *= total
        if not scale > 1e-100:
            log, scale = log + np.log(scale), 1.0
    total = first[OUTSIDE] * rest[0, OUTSIDE] + first[BEGINS] * rest[0, BEGINS]
    return log + np.log(scale) + np.log(total)


@kernel
def read_segments(
    firsts: np.ndarray, weights: np.ndarray, bounds: np.ndarray, logs: np.ndarray, links: np.ndarray
) -> None:
    """By sample, add up the segments' log probabilities, and give each word's chance of INSIDE."""
    rest, here = np.empty((weights.shape[1] + 1, EDGE + 1)), np.empty((2, EDGE + 1))
    for sample in range(len(logs)):
        for segment in range(len(bounds) - 1):
            start, stop = bounds[segment], bounds[segment + 1]
            own = weights[sample, start:stop]
            logs[sample] += fill(firsts[sample], own, rest)
            for tag in range(EDGE + 1):
                here[0, tag] = firsts[sample, tag]
            for at in range(stop - start):
                now, then, total = here[at % 2], here[1 - at % 2], 0.0
                for tag in range(EDGE + 1):
                    total += now[tag] * rest[at, tag]
                    then[tag] = 0.0
                links[sample, start + at] = now[INSIDE] * rest[at, INSIDE] / total
                for step in range(STEPS):
                    then[NEXT[step]] += now[TAG[step]] * own[at, step] / total
