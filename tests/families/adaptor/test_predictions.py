"""Answers and likelihoods against sums over derivations, and what a fit learns."""

import functools
import itertools
import math
from collections import Counter

import nltk
import numpy as np
import pytest

import crpgram
from crpgram.fit import parts_of
from tests.families.adaptor.test_exactness import NESTED, ODD


@pytest.mark.parametrize("oracle", [NESTED, ODD])
def test_the_likelihood_sums_over_derivations(oracle, learn):
    fit = learn(["ab"], **oracle.settings() | {"weights.learned": False}, prior="fixed")
    exact = oracle._replace(caches={}, learned=False)
    for line in ("a", "aab", "baaba"):
        assert fit.evaluate([line]).log_likelihood == pytest.approx(exact.log_prob(line))


def test_answers_follow_the_cached_words(learn):
    settings = {"weights.learned": False, "cache": {"concentration": 2, "discount": 0.5}}
    fit = learn(["abab", "ab", "aba"], sweeps=1, **settings).using({"decoding.draws": 20_000})
    lexicon, tables = fit.posterior.lexicon("Word"), Counter()
    _, data, run = parts_of(fit)
    labels = run.chains[0].samples[0]["labels"]
    for start, length in zip(labels["start"], labels["length"], strict=True):
        tables["".join(data.language.decode(data.text[start : start + length]))] += 1

    def chance(word):  # a unit is a, b or another, and each list goes on with probability 1/2
        new = (2 + 0.5 * tables.total()) * (1 / 6) ** len(word)
        return (lexicon.get(word, 0) - 0.5 * tables[word] + new) / (sum(lexicon.values()) + 2) / 2

    cuts = ["a{}b{}a{}a".format(*gaps) for gaps in itertools.product(["", " "], repeat=3)]
    exact = {cut: math.prod(map(chance, cut.split())) for cut in cuts}
    total, answer = sum(exact.values()), fit.predict("abaa")
    assert fit.evaluate(["abaa"]).log_likelihood == pytest.approx(math.log(total))
    assert all(answer.prob(cut) == pytest.approx(exact[cut] / total, abs=0.015) for cut in cuts)


def test_a_line_too_improbable_for_a_double_keeps_its_likelihood(learn, rng):
    line = "".join(rng.choice(list("abcdefghi"), 400))
    fit = learn([line], sweeps=2, prior="fixed", **{"weights.learned": False})
    # Each unit is 1 of 10. Then come a further unit (1/2), a further word (1/4) or the end (1/4).
    exact = 400 * math.log(0.1) + 399 * math.log(0.75) + math.log(0.25)
    assert fit.evaluate([line]).log_likelihood == pytest.approx(exact)


def test_long_lines_can_be_cached_whole(learn, rng):
    line = "".join(rng.choice([chr(0x4E00 + n) for n in range(200)], 200))
    fit = learn([line] * 3, sweeps=3, rules="Word -> <unit>+")
    assert -5 < fit.evaluate([line]).log_likelihood < 0
    assert -3000 < fit.evaluate([line[1:]]).log_likelihood < -700


@pytest.mark.parametrize(
    "rules", ["Word -> <unit> <unit>?", 'Word -> "a" | X | X X\nX -> "a" | "b" | "c"']
)
def test_the_smoothed_prior_is_a_distribution_over_strings(rules, learn):
    fit = learn(["ab", "ab", "ba", "a"], rules=rules, prior="smoothed", **{"smoothing.seen": 1})
    strings = [*"abc", *map("".join, itertools.product("abc", repeat=2))]
    spelt = [257.0 ** (-2 * line.count("c") * ("<unit>" in rules)) for line in strings]
    assert sum(np.exp(fit.evaluate(strings).by_item.log_likelihood) / spelt) == pytest.approx(1)


@pytest.mark.parametrize("prior", ["pitman-yor", "crp", "smoothed", "fixed"])
def test_units_that_training_lacks_pay_for_themselves(prior, learn, rng):
    alphabet = [*"abcdefghijklmnopqrstuvwxyz", "q̃", "語"]
    fit = learn(["ab", "a"], sweeps=2, prior=prior)
    strings = [*alphabet, *map("".join, itertools.product(alphabet, repeat=2))]
    assert np.exp(fit.evaluate(strings).by_item.log_likelihood).sum() < 1
    lines = ["".join(rng.choice(alphabet, 3)) for _ in range(80)]
    few, many = (learn(lines[:n], sweeps=5, prior=prior).evaluate(lines[60:]) for n in (1, 60))
    assert few.log_likelihood < many.log_likelihood


def test_the_smoothed_prior_adds_lambda_to_each_contexts_counts(learn):
    smoothing = {"seen": 2, "add": 0.5, "context": 1}
    rules = "Word -> <unit> <unit>"
    fit = learn(["ab", "ab", "aa", "bb"], rules=rules, prior="smoothed", smoothing=smoothing)
    logs = fit.evaluate(["ab", "ba"]).by_item.log_likelihood
    assert np.exp(logs) == pytest.approx([3.5 / 5.5 * 2.5 / 4.5, 1.5 / 5.5 * 0.5 / 2.5])
    assert str(fit.posterior.tree("ab")) == "(Word a b)"


@pytest.fixture(scope="module")
def trained(learn):
    return functools.cache(lambda model, **more: learn("nursery", model, 100, **more))


@pytest.mark.parametrize("model", ["unigram", "colloc", "colloc-syllables"])
def test_caches_find_words_that_their_rivals_miss(model, trained):
    cached, fixed, smoothed = (
        trained(model, prior=prior, vowels="aeiouy").evaluate("nursery-test")
        for prior in ("pitman-yor", "fixed", "smoothed")
    )
    assert cached.token_f > max(fixed.token_f, smoothed.token_f) + 0.2
    assert min(cached.log_likelihood, smoothed.log_likelihood) > fixed.log_likelihood + 100


def test_morphology_finds_affixes(learn):
    stems = ["walk", "jump", "lock", "pack", "fold", "load", "twist", "bend", "mix", "cover"]
    parts = itertools.product(["", "un", "re"], stems, ["", "ed", "ing", "s"])
    words = [" ".join(filter(None, morphs)) for morphs in parts]
    assert learn(words, "morphology", 100).evaluate(words).boundary_f > 0.8


def test_a_tree_agrees_with_the_answer(trained):
    fit = trained("colloc", prior="pitman-yor", vowels="aeiouy")
    tree, answer = fit.posterior.tree("thedogisbïg"), fit.predict("thedogisbïg")
    words = ["".join(node.leaves()) for node in tree.subtrees(lambda t: t.label() == "Word")]
    assert isinstance(tree, nltk.Tree) and {node.label() for node in tree} == {"Colloc"}
    assert " ".join(words) == answer.best and answer.notes == ("'ï' was never seen",)
    assert fit.predict_all(["no", "thedogisbïg"])[1].items() == answer.items()


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
def test_a_resumed_run_is_the_same_run(prior, tmp_path):
    settings = {"sampling": {"sweeps": 24, "chains": 2, "anneal": "geometric"}, "prior": prior}
    whole, paused = (crpgram.start("nursery", "colloc", settings=settings) for _ in range(2))
    list(itertools.islice(paused.sweeps(), 7))
    paused.save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume()
    assert np.array_equal(whole.resume().traces()["log_joint"], resumed.traces()["log_joint"])
    assert whole.predict("thebigdog").items() == resumed.predict("thebigdog").items()


def test_a_trie_that_has_shrunk_can_be_saved_and_restored(learn, rng):
    lines = ["".join(rng.choice(list("abcdefgh"), 12)) for _ in range(600)]
    model, data, run = parts_of(learn(lines, "colloc", 1))
    state = run.chains[0].state
    before = len(state.caches.yields.slots)
    state.caches.seating.restaurants[["concentration", "discount"]] = 1e-9, 0
    for _ in range(20):
        model.redraw_lines(state, rng, 1.0)
        state.make_room(prune=True)
    assert len(state.caches.yields.slots) < before
    assert model.log_joint(model.restore(data, model.dump(state))) == model.log_joint(state)
