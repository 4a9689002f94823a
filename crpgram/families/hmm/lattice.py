"""Dynamic programming over the taggings of one sentence.

`transitions[a, b]` is P(b | a), with the boundary last, and `emissions[i, t]` is P(word i | t).
"""

from __future__ import annotations

import numpy as np

from crpgram.kit.compiled.jit import kernel


@kernel
def forward_backward(transitions: np.ndarray, emissions: np.ndarray) -> tuple[float, np.ndarray]:
    """The log probability of the sentence, and P(tag | sentence) for each word."""
    length, tags = emissions.shape
    shares, log_total = np.zeros((length, tags)), 0.0
    for position in range(length):
        for before in range(tags + 1):  # row by row, as a large matrix lies in memory
            if (before == tags) == (position == 0):
                share = shares[position - 1, before] if position else 1.0
                for tag in range(tags if share > 0.0 else 0):
                    shares[position, tag] += share * transitions[before, tag]
        total = 0.0
        for tag in range(tags):
            shares[position, tag] *= emissions[position, tag]
            total += shares[position, tag]
        for tag in range(tags):
            shares[position, tag] /= total
        log_total += np.log(total)
    ahead, later = np.zeros(tags), np.zeros(tags)
    for position in range(length - 1, -1, -1):
        total, scale = 0.0, 0.0
        for tag in range(tags):
            ahead[tag] = transitions[tag, tags] if position == length - 1 else 0.0
            if position < length - 1 and emissions[position, tag] > 0.0:
                for after in range(tags):
                    ahead[tag] += transitions[tag, after] * later[after]
            total += shares[position, tag] * ahead[tag]
        for tag in range(tags):
            shares[position, tag] *= ahead[tag] / total
            later[tag] = emissions[position, tag] * ahead[tag]
            scale += later[tag]
        for tag in range(tags):
            later[tag] /= scale
        if position == length - 1:
            log_total += np.log(total)
    return log_total, shares


@kernel
def viterbi(log_transitions: np.ndarray, log_emissions: np.ndarray, wanted: int) -> np.ndarray:
    """The most probable taggings, best first: `wanted` of them, or all that are possible."""
    length, tags = log_emissions.shape
    scores = np.full((length + 2, tags + 1, wanted), -np.inf)
    came_from = np.zeros((length + 2, tags + 1, wanted), np.int64)
    scores[0, tags, 0] = 0.0
    for step in range(1, length + 2):
        first, end = (tags, tags + 1) if step > length else (0, tags)
        for before in range(tags + 1):
            if scores[step - 1, before, 0] == -np.inf:
                continue
            for tag in range(first, end):
                emission = 0.0 if tag == tags else log_emissions[step - 1, tag]
                for rank in range(wanted):
                    score = scores[step - 1, before, rank] + log_transitions[before, tag] + emission
                    place = wanted - 1
                    if not score > scores[step, tag, place]:
                        break
                    while place and score > scores[step, tag, place - 1]:
                        scores[step, tag, place] = scores[step, tag, place - 1]
                        came_from[step, tag, place] = came_from[step, tag, place - 1]
                        place -= 1
                    scores[step, tag, place] = score
                    came_from[step, tag, place] = before * wanted + rank
    found = 0
    while found < wanted and scores[length + 1, tags, found] > -np.inf:
        found += 1
    paths = np.zeros((found, length), np.int64)
    for path in range(found):
        link = came_from[length + 1, tags, path]
        for step in range(length, 0, -1):
            paths[path, step - 1] = link // wanted
            link = came_from[step, link // wanted, link % wanted]
    return paths
