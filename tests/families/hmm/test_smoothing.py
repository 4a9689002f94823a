"""The add-lambda HMM, against its closed form."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.integrate import quad

import crpgram
from crpgram.checks import sample_states, total_variation
from crpgram.inference.evidence import average

TEXT = "a a b a c"
ALLOWED = {"a": (0, 1), "b": (0,), "c": (0,)}
WORDS_OF_TAG = (3, 1)
SETTINGS = {
    "dictionary": ["a X Y", "b X", "c X"],
    "transitions.concentration": 0.6,
    "emissions.concentration": "gamma(1, 0.5)",
}


def joint(tags, alpha):
    """P(tags, words | lambda), token by token. Half of each base is left for unknown words."""
    counts, total, added = Counter(), 1.0, alpha / 2 / max(WORDS_OF_TAG)
    moves = [(("after", a), b, 0.2, 3) for a, b in itertools.pairwise([2, *tags, 2])]
    words = [(t, w, added, 2 * WORDS_OF_TAG[t]) for t, w in zip(tags, TEXT.split(), strict=True)]
    for given, event, extra, size in moves + words:
        total *= (counts[given, event] + extra) / (counts[given] + extra * size)
        counts.update([(given, event), given])
    return total


@pytest.fixture(scope="module")
def exact():
    """By tagging, and by whether the concentration is above 2."""
    return {
        (tags, low > 0): quad(lambda a, t=tags: joint(t, a) * math.exp(-a / 2) / 2, low, high)[0]
        for tags in itertools.product(*map(ALLOWED.get, TEXT.split()))
        for low, high in ((0, 2), (2, np.inf))
    }


def test_tags_and_lambda_match_enumeration(exact):
    states = sample_states([TEXT], "hmm", 6000, prior="smoothed", settings=SETTINGS)
    draws = (
        (tuple(s.tags[1:-1].tolist()), bool(s.seating.restaurants["concentration"][3] > 2))
        for s in states
    )
    assert total_variation(exact, draws) < 0.04


def test_the_evidence_integrates_over_lambda(exact, rng):
    fit = crpgram.start([TEXT], "hmm", prior="smoothed", settings=SETTINGS)
    found = average([fit._model.log_evidence_draw(fit._data, rng, 1) for _ in range(600)])
    expected = math.log(sum(exact.values()))
    assert found.log_evidence == pytest.approx(expected, abs=4 * found.standard_error)


def test_it_learns_from_counts_where_the_fixed_prior_cannot():
    fit = crpgram.start("errands", prior="smoothed", sweeps=20, chains=1).resume()
    assert fit.evaluate("errands-test").accuracy > 0.9
