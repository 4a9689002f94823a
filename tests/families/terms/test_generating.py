from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

import crpgram
from crpgram.families.terms.prediction.generating import Story
from crpgram.families.terms.prediction.shares import chart_for
from crpgram.families.terms.sampler.blocked import score_terms
from crpgram.families.terms.sampler.samples import pool
from crpgram.fit import parts_of

PAIRS = [("cat runs", "run(cat)"), ("the dog runs", "run(dog)"), ("dog sees cat", "see(dog, cat)")]


def test_pairs_are_new_and_as_frequent_as_the_chart_finds_them_probable(rng):
    fit = crpgram.start(PAIRS * 5, "terms", sweeps=15, chains=1, jobs=1).resume()
    data, samples = parts_of(fit)[1], fit.posterior._samples
    story, counts, draws = Story(data, samples, rng), Counter(), 2000
    for _ in range(draws):
        with suppress(LookupError):
            counts[story.tell()] += 1
    for (tree, words), count in counts.most_common(6):
        pairs = data.candidates([tree], data.tokens(words), {})
        expected = draws * np.exp(score_terms(pool(data, samples), pairs, 0.0, chart_for(pairs))[0])
        assert count == pytest.approx(expected, abs=4 * expected**0.5)
    new = crpgram.read(fit.posterior.pairs(5, 0))
    assert len({pair.input for pair in new} - {pair.input for pair in fit.corpus}) == 5
