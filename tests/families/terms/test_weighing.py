"""The weights that combine a sentence's readings."""

import numpy as np
import pytest

import crpgram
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
    assert fit_weights(cases, 1.0).tally.tolist() == [200, 300]


def test_having_heard_the_very_sentence_never_counts_against_its_term():
    weights = Weights(-np.ones(len(CLUES)), np.zeros(len(SIGNS)))
    new, seen = (weights.logs(evidence("word pairs", [9.0, 0.0], x), 0.001) for x in (False, True))
    assert new[0] < new[1] and seen[0] == seen[1]


def test_a_run_that_only_remembers_says_so_even_after_it_is_resumed(tmp_path):
    draws = np.random.default_rng(0).integers(30, size=(50, 5))
    pairs = [(f"w{a} w{b} w{c}", f"f(x{d}, y{e})") for a, b, c, d, e in draws]
    crpgram.start(pairs, "terms", sweeps=4, chains=1).resume().save(tmp_path)
    found = crpgram.load(tmp_path).resume(5).warnings
    assert any("the fit is poor: of 50 training sentences" in warning for warning in found)
