"""The weights that combine a sentence's readings."""

import numpy as np
import pytest

from crpgram.families.terms.prediction.weighing import CLUES, SIGNS, Evidence, Weights, fit_weights


def evidence(clue, values, is_seen=False):
    clues = np.zeros((len(values), len(CLUES)))
    clues[:, CLUES.index(clue)] = values
    return Evidence(clues, 5.0, 10, 0, 0, 0.0, is_seen)


def test_fitted_probabilities_are_the_held_out_rates():
    both = evidence("words", [1.0, 0.0])
    cases = [(both, 0)] * 300 + [(both, 1)] * 100 + [(both, None)] * 100
    shares = np.exp(fit_weights(cases, 1.0).logs(both, 0.001))
    assert shares == pytest.approx([0.6, 0.2], abs=0.01)


def test_having_heard_the_very_sentence_never_counts_against_its_term():
    weights = Weights(-np.ones(len(CLUES)), np.zeros(len(SIGNS)))
    new, seen = (weights.logs(evidence("word pairs", [9.0, 0.0], x), 0.001) for x in (False, True))
    assert new[0] < new[1] and seen[0] == seen[1]
