"""Summing over the classes of unknown words, between known words whose classes are given."""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.jit import kernel, leaf, routine

UNKNOWN = -1


@kernel
def read_sentences(
    transitions: np.ndarray,
    path: np.ndarray,
    ends: np.ndarray,
    emissions: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Each sentence's log probability, leaving out the emissions of its known words.

    `transitions[a, b, c]` is P(c | a, b), with the boundary last; for bigrams, a is always 0.
    `path` holds the classes of the sentences, with two boundaries before each and one after, and
    each stops at one of the `ends`. Each UNKNOWN in it has a row of `emissions`, and its row of
    `shares` is set to P(class | sentence).
    """
    histories, size, _ = transitions.shape
    longest, start = 0, 0
    for end in ends:
        longest, start = max(longest, end - start), end
    forward, backward = np.empty((longest, histories, size)), np.empty((2, histories, size))
    logs, rows, unknown, start = np.empty(len(ends)), np.empty(len(path), np.int64), 0, 0
    for position in range(len(path)):
        rows[position] = unknown
        unknown += path[position] == UNKNOWN
    for sentence in range(len(ends)):
        own, own_rows = path[start : ends[sentence]], rows[start : ends[sentence]]
        logs[sentence] = _forward(transitions, own, own_rows, emissions, forward)
        if own_rows[-1] > own_rows[0]:
            _backward(transitions, own, own_rows, emissions, forward, backward, shares)
        start = ends[sentence]
    return logs


@routine
def _forward(
    transitions: np.ndarray,
    path: np.ndarray,
    rows: np.ndarray,
    emissions: np.ndarray,
    forward: np.ndarray,
) -> float:
    """`forward[i, b, c]` is P(the classes at i - 1 and i are b and c | the words up to i)."""
    histories, size, _ = transitions.shape
    forward[1, histories - 1, size - 1], log_total = 1.0, 0.0
    for at in range(2, len(path)):
        for b in _history(path[at - 1], histories, size):
            for c in _choices(path[at], size):
                forward[at, b, c] = 0.0
        total = 0.0
        for a in _history(path[at - 2], histories, size):
            for b in _choices(path[at - 1], size):
                kept = b if histories > 1 else 0
                for c in _choices(path[at], size):
                    emission = emissions[rows[at], c] if path[at] == UNKNOWN else 1.0
                    step = forward[at - 1, a, b] * transitions[a, b, c] * emission
                    forward[at, kept, c] += step
                    total += step
        for b in _history(path[at - 1], histories, size):
            for c in _choices(path[at], size):
                forward[at, b, c] /= total
        log_total += np.log(total)
    return log_total


@routine
def _backward(
    transitions: np.ndarray,
    path: np.ndarray,
    rows: np.ndarray,
    emissions: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    shares: np.ndarray,
) -> None:
    """`backward` holds two positions in turn, each scaled so that with `forward` it sums to 1."""
    histories, size, _ = transitions.shape
    for at in range(len(path) - 2, 1, -1):
        here, later, total = backward[at % 2], backward[(at + 1) % 2], 0.0
        for a in _history(path[at - 1], histories, size):
            for b in _choices(path[at], size):
                kept, ahead = b if histories > 1 else 0, 0.0
                for c in _choices(path[at + 1], size):
                    emission = emissions[rows[at + 1], c] if path[at + 1] == UNKNOWN else 1.0
                    rest = 1.0 if at == len(path) - 2 else later[kept, c]
                    ahead += transitions[a, b, c] * emission * rest
                here[a, b] = ahead
                total += forward[at, a, b] * ahead
        for b in _choices(path[at], size):
            share = 0.0
            for a in _history(path[at - 1], histories, size):
                here[a, b] /= total
                share += forward[at, a, b] * here[a, b]
            if path[at] == UNKNOWN:
                shares[rows[at], b] = share


@leaf
def _choices(tag: int, size: int) -> range:
    return range(0 if tag == UNKNOWN else tag, size - 1 if tag == UNKNOWN else tag + 1)


@leaf
def _history(tag: int, histories: int, size: int) -> range:
    """The choices for the earlier of two classes, which bigrams forget."""
    return _choices(tag if histories > 1 else 0, size)
