"""Whether a chain that has cooled should start again."""

from __future__ import annotations

import numpy as np

from crpgram.families.instructions.prediction.diagnosis import looks_like_noise
from crpgram.families.instructions.prior import grammar as caches
from crpgram.families.instructions.sampler.likelihood import is_explained, read, score
from crpgram.families.instructions.sampler.state import State
from crpgram.kit.compiled.jit import kernel

RIGHT, UNEXPLAINED = -1, -2
IF_NOISE, IF_SENSES = 0.1, 0.4
"""The share of the restarts to spend on a misfit that may well be the corpus's own."""


def doubt(state: State) -> float:
    """From 0, if the grammar's answers are as right as the corpus allows, to 1."""
    faults = np.full(state.sentences.observer["sentences"], RIGHT)
    find_faults(state, state.sentences.readings.copy(), faults)
    if (faults == RIGHT).all():
        return 0.0
    words = state.lookup.tokens["word"]
    rows = state.sentences.rows[: len(faults)]
    inputs = [tuple(words[start:stop].tolist()) for start, stop in rows[["start", "stop"]].tolist()]
    answered = {inputs[index] for index in np.flatnonzero(faults == RIGHT)}
    is_contradicted = np.array([sentence in answered for sentence in inputs])
    attested = faults[is_contradicted & (faults >= 0)]
    is_wrong = (faults != RIGHT) & ~is_contradicted & ~np.isin(faults, attested)
    if not is_wrong.any():
        return 0.0
    if looks_like_noise(inputs, is_wrong):
        return IF_NOISE
    return 1.0 if (faults[is_wrong] == UNEXPLAINED).any() else IF_SENSES


@kernel
def find_faults(state: State, seats: np.ndarray, faults: np.ndarray) -> None:
    """For each seated sentence: RIGHT, UNEXPLAINED, or a word that it needs in a rarer sense.

    It does not need one if the usual senses give the same output, or cannot be read at all.
    """
    grammar, sentences = state.grammar, state.sentences
    for index in range(len(faults)):
        sentence = sentences.rows[index]
        for token in range(sentence.start, sentence.stop):
            word = state.lookup.tokens[token].word
            sentences.readings[token] = caches.largest_table(grammar, word)
            faults[index] = faults[index] if sentences.readings[token] == seats[token] else word
        if score(grammar, sentences, sentence, sentence.intact) == sentence.intact:
            faults[index] = RIGHT
        elif not is_explained(sentence):
            faults[index] = UNEXPLAINED
        elif not read(grammar, sentences, sentence)[1]:
            faults[index] = RIGHT
        for token in range(sentence.start, sentence.stop):
            sentences.readings[token] = seats[token]
