import itertools
import math

import numpy as np
import pytest

import crpgram
from crpgram.checks import enumerate_story, geweke, sample_states, total_variation

PARAMETERS = {"crp": (0.5, 0.0), "pitman-yor": (0.5, 0.7), "fixed": (math.inf, 0.0)}
WORD_END, LINE_END = 0.4, 0.25


def splits(text):
    for cuts in itertools.product(["", " "], repeat=len(text) - 1):
        yield tuple("".join(map(str.__add__, text, [*cuts, ""])).split())


def exact(lines, alpha, discount):
    """The joint probability of each segmentation with its number of tables."""

    def story(choose):
        tables, cut = [], tuple(choose(dict.fromkeys(splits(line), 1)) for line in lines)
        for line in cut:
            choose({True: LINE_END * (1 - LINE_END) ** (len(line) - 1)})
            for word in line:
                base = WORD_END * (1 - WORD_END) ** (len(word) - 1) / 2 ** len(word)
                weights = {None: base}
                if alpha < math.inf:
                    total = alpha + sum(size for _, size in tables)
                    weights[None] *= (alpha + discount * len(tables)) / total
                    for index, (dish, size) in enumerate(tables):
                        weights[index] = (size - discount) / total * (dish == word)
                if (index := choose(weights)) is None:
                    tables.append([word, 1])
                else:
                    tables[index][1] += 1
        return cut, len(tables)

    return enumerate_story(story)


def segmentation(state):
    def words(line, cut):
        return tuple(line[i:j] for i, j in itertools.pairwise(np.flatnonzero(cut)))

    return tuple(map(words, state.lines, state.cuts))


@pytest.mark.parametrize("prior", PARAMETERS)
def test_the_sampler_matches_enumeration_when_a_split_repeats_a_word(prior):
    settings = {"concentration": 0.5, "discount": 0.7}
    states = sample_states(["aa", "ab"], "segmenter", 10_000, prior=prior, settings=settings)
    draws = ((segmentation(state), state.words.tables()) for state in states)
    assert total_variation(exact(["aa", "ab"], *PARAMETERS[prior]), draws) < 0.02


def test_geweke(rng):
    """Lines drawn from the model must look the same after sweeps."""
    settings = {"concentration": 1.0, "discount": 0.5, "word_end": 0.7, "line_end": 0.5}
    model = crpgram.start(["ab"], "segmenter", prior="pitman-yor", settings=settings)._model.model

    def spell(rng):
        return "".join(rng.choice(["a", "b"], rng.geometric(model.word_end)))

    def forward(rng):
        state = model.init([("ab",)], rng)
        for word in segmentation(state)[0]:
            state.words.remove(word, rng)
        state.lines, state.cuts = [], []
        for _ in range(2):
            words = []
            for _ in range(rng.geometric(model.line_end)):
                words.append(state.words.sample(spell, rng))
                state.words.add(words[-1], rng)
            state.lines.append("".join(words))
            state.cuts.append([i == 0 for word in words for i in range(len(word))] + [True])
        return state

    def step(state, rng):
        model.sweep(state, rng, 1.0)
        return state

    def statistics(state):
        words = state.words
        return {
            "words": words.customers(),
            "tables": words.tables(),
            "joint": model.log_joint(state),
        }

    assert max(map(abs, geweke(forward, step, statistics, rng, 800, 2).values())) < 4


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
def test_it_finds_words_and_its_predictions_add_up():
    lines = [" ".join(pair) for pair in itertools.permutations(["red", "ball", "cup", "go"], 2)]
    fit = crpgram.train(lines * 2, "segmenter", sweeps=60, chains=1)
    assert fit.predict("gogocup").best == "go go cup"
    assert sum(p for _, p in fit.predict("cupa").items()) == pytest.approx(1)
    fixed = crpgram.train(["ab"], "segmenter", prior="fixed", sweeps=2, chains=1)
    evidence = sum(exact(["aba"], math.inf, 0).values())
    assert fixed.evaluate(["aba"]).log_likelihood == pytest.approx(math.log(evidence), abs=1e-3)


def test_the_smoothed_prior_spells_by_letter_pairs_and_caches_nothing():
    fit = crpgram.start(["abab"], "segmenter", prior="smoothed", sweeps=2, chains=1).resume()
    letter = 3 / 6 * WORD_END
    one, two = letter * (1 - WORD_END) * 3 / 4, letter**2 * (1 - LINE_END)
    expected = math.log((one + two) * LINE_END)
    assert fit.evaluate(["ab"]).log_likelihood == pytest.approx(expected, abs=1e-3)
    assert fit.evaluate(["az"]).log_likelihood < expected - 20  # a new letter pays for itself
