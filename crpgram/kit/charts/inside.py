"""The inside chart of a sentence under a PCFG of binary and unary rules.

Unary rules may form cycles, so a cell has layers: layer k has k unary rules above a binary rule
or a word. The caller scales probabilities word by word, so that they stay within a double.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from crpgram.kit.compiled.jit import Records, kernel, record, routine

RULE = record(label=np.int32, left=np.int32, right=np.int32, number=np.int32, prob=np.float64)


class Pcfg(NamedTuple):
    """Rules are sorted by label. Any rows beyond the last of `first_binary` are spare."""

    binary: Records
    first_binary: np.ndarray
    unary: Records
    layers: int


class Inside(NamedTuple):
    """By start, end and label."""

    bottom: np.ndarray
    """Layer 0."""
    top: np.ndarray
    """The sum of the layers."""


@kernel
def fill(pcfg: Pcfg, inside: Inside, layers: np.ndarray) -> None:
    """The inside algorithm, given the bottom of each word's cell. `layers` is scratch space."""
    top, binary = inside.top, pcfg.binary[: pcfg.first_binary[-1]]
    length, _, labels = top.shape
    # How far each label reaches from each position, so that most splits are never tried.
    last_end = np.zeros((length + 1, labels), np.int32)
    first_start = np.zeros((length + 1, labels), np.int32)
    for position in range(length + 1):
        for label in range(labels):
            first_start[position, label] = length
    for width in range(1, length + 1):
        for start in range(length - width + 1):
            end = start + width
            for rule in binary:
                first = max(first_start[end, rule.right], start + 1)
                total = 0.0
                for split in range(first, min(last_end[start, rule.left] + 1, end)):
                    total += top[start, split, rule.left] * top[split, end, rule.right]
                if total > 0.0:
                    inside.bottom[start, end, rule.label] += rule.prob * total
            stack_layers(pcfg, inside.bottom[start, end], layers)
            for label in range(labels):
                total = 0.0
                for layer in range(pcfg.layers):
                    total += layers[layer, label]
                if total > 0.0:
                    top[start, end, label] = total
                    last_end[start, label], first_start[end, label] = end, start


@routine
def stack_layers(pcfg: Pcfg, bottom: np.ndarray, layers: np.ndarray) -> None:
    for layer in range(pcfg.layers):
        for label in range(len(bottom)):
            layers[layer, label] = bottom[label] if layer == 0 else 0.0
        if layer > 0:
            for rule in pcfg.unary:
                layers[layer, rule.label] += rule.prob * layers[layer - 1, rule.left]
