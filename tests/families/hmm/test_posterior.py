import itertools
import math

import numpy as np
import pytest
from scipy import stats

import crpgram
from crpgram import InputError
from crpgram.families.hmm.lattice import forward_backward, viterbi

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")


@pytest.fixture(scope="module")
def fit():
    return crpgram.train("errands", sweeps=60)


@pytest.mark.parametrize("length", [1, 2, 4])
def test_the_dynamic_programs_match_brute_force(length, rng):
    moves, emits = rng.dirichlet(np.ones(4), 4), rng.random((length, 3))
    emits[0, 1] = 0
    probs = {
        path: moves[(3, *path), (*path, 3)].prod() * emits[range(length), path].prod()
        for path in itertools.product(range(3), repeat=length)
    }
    total = sum(probs.values())
    log_total, marginals = forward_backward(moves, emits)
    assert log_total == pytest.approx(math.log(total))
    for position, tag in np.ndindex(length, 3):
        expected = sum(p for path, p in probs.items() if path[position] == tag) / total
        assert marginals[position, tag] == pytest.approx(expected)
    with np.errstate(divide="ignore"):
        best = viterbi(np.log(moves), np.log(emits), 5)
    assert list(map(tuple, best)) == sorted(filter(probs.get, probs), key=probs.get)[::-1][:5]


@pytest.mark.parametrize("method", ["average", "viterbi"])
def test_context_and_spelling_decide_a_tag(method, fit):
    fit = fit.using({"decoding.method": method})
    assert fit.predict("the cook can can").best.startswith("the/DT cook/NN can/MD")
    answer = fit.predict("Zelda glorped the wugs blickly .")
    assert answer.best == "Zelda/NNP glorped/VBD the/DT wugs/NNS blickly/RB ./."
    assert len(answer.notes) == 4
    assert fit.evaluate("errands-test").accuracy > 0.95


def test_all_taggings_add_up_to_one_and_a_long_sentence_does_not_underflow(fit):
    assert sum(
        p for _, p in fit.using({"decoding.outputs": 99}).predict("can").items()
    ) == pytest.approx(1)
    assert -math.inf < fit.evaluate(["the cook walks " * 150]).log_likelihood < -1000


def test_every_tags_words_and_unknown_endings_add_up_to_one(fit):
    posterior = fit.posterior
    known = sum(map(posterior._emissions, posterior._lexicon.words))
    endings = sum(map(posterior._endings.probs_of_ending, posterior._endings._numbers))
    unknown = posterior._parameters.new_word * 0.5 * endings
    assert known + unknown == pytest.approx(1)
    assert all(probs.sum(axis=1) == pytest.approx(1) for probs, _ in posterior._kept_transitions)


def test_a_parameter_has_the_conjugate_posterior():
    corpus = [[("go", "VB"), ("home", "NN")]] * 3 + [[("go", "VB")]] * 7
    settings = {"transitions.concentration": 1.5, "emissions.concentration": 2}
    fit = crpgram.train(corpus, settings=settings, sweeps=20)
    found, expected = fit.posterior.transition("NN", given="VB"), stats.beta(3.5, 8)
    assert found.mean == pytest.approx(expected.mean())
    assert found.interval(0.9) == pytest.approx(expected.interval(0.9), abs=0.01)
    word = fit.posterior.emission("home", given="NN")
    assert word.interval() == pytest.approx(stats.beta(3.5, 1.5).interval(0.95), abs=0.015)
    assert fit.show("P(NN | VB)") == repr(found) and fit.show("P(home|NN)") == repr(word)
    assert found.plot().axes[0].get_xlabel() == "P(NN | VB)"
    with pytest.raises(InputError, match="did you mean 'VB'"):
        fit.posterior.transition("NN", given="VBZ")


@pytest.mark.parametrize("prior", ["pitman-yor", "fixed"])
def test_a_parameters_draws_have_its_mean(prior):
    found = crpgram.train("errands", prior=prior, sweeps=20).posterior.transition("</s>", ".")
    assert found.draws.mean() == pytest.approx(found.mean, abs=0.002)
    assert found.plot().axes


def test_unnamed_tags_are_aligned_across_chains():
    corpus = [[(d, "D"), (n, "N"), (v, "V")] for d in "ab" for n in "cde" for v in "fg"] * 5
    fit = crpgram.train(corpus, settings={"labels": "ignored", "tags": 3}, sweeps=400, chains=4)
    scores = fit.evaluate(corpus)
    assert scores.accuracy == scores.many_to_one == 1 and scores.v_measure == pytest.approx(1)
    assert fit.predict("a c f").items()[0][1] > 0.9


def test_a_tag_set_too_large_to_keep_laid_out_gives_the_same_answers(monkeypatch):
    fit = crpgram.start("errands", sweeps=5).resume()
    expected = fit.predict("a zorp cleaned the fish").items()
    monkeypatch.setattr("crpgram.families.hmm.posterior.MOST_KEPT", 0)
    assert fit.using({}).predict("a zorp cleaned the fish").items() == expected
