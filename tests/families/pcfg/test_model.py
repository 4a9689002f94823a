"""`pcfg` as a user meets it."""

import random

import numpy as np
import pytest
from nltk import Tree

import crpgram
from crpgram import InputError
from crpgram.cli import main
from crpgram.corpus.kinds import Text
from crpgram.families.pcfg.brackets import best_splits
from tests import sources
from tests.forging import accepted_forgeries

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
QUICK = {"sweeps": 12, "chains": 2, "settings": {"search.edits": 15, "search.restarts": 0}}


def trees(count, seed):
    """A language in which verbs come last, and clauses embed on the left."""
    rng = random.Random(seed)

    def word(tag, words):
        return f"({tag} {rng.choice(words.split())})"

    def noun():
        return f"(NP {word('N', 'cat dog hen fox')} {word('D', 'ga wa')})"

    def clause(depth):
        kind = rng.random()
        if kind < 0.3:
            return f"(S {noun()} {word('V', 'ran sat')})"
        if kind < 0.75 or depth == 2:
            return f"(S {noun()} (VP {noun()} {word('V', 'saw met')}))"
        return f"(S {noun()} (VP {clause(depth + 1)} {word('V', 'said')}))"

    return [Tree.fromstring(clause(0)) for _ in range(count)]


SENTENCES = [" ".join(tree.leaves()) for tree in trees(150, 0)]


@pytest.fixture(scope="module")
def fit():
    return crpgram.train(SENTENCES, "pcfg", **QUICK)


def test_brackets_are_found_in_raw_text_and_beat_both_baselines():
    fit = crpgram.train(SENTENCES, "pcfg", sweeps=12, chains=1)
    scores = fit.evaluate(trees(40, 1))
    assert scores.f1 > 0.75 > 0.6 > max(scores.left_branching_f1, scores.right_branching_f1)
    assert "unlabelled" in scores.convention


def test_the_baselines_leave_out_punctuation_and_whole_sentences(fit):
    scores = fit.evaluate(["(S (N cat) (VP (V saw) (NP (N dog) (D ga))) (. .))"])
    assert (scores.left_branching_f1, scores.right_branching_f1) == (0, 1)


def test_the_bracketings_of_a_sentence_share_all_the_probability(fit):
    answer = fit.predict("cat wug ran")
    left, right = "(X (X (W cat) (W wug)) (W ran))", "(X (W cat) (X (W wug) (W ran)))"
    assert answer.prob(left) + answer.prob(right) == pytest.approx(1)
    assert answer.to_nltk().leaves() == ["cat", "wug", "ran"] and "wug" in answer.notes[0]
    span = fit.posterior._parse(("cat", "wug", "ran")).spans[0, 2]
    assert span == pytest.approx(answer.prob(left), abs=1e-3)


def test_the_answer_has_the_most_expected_brackets():
    probs = np.zeros((4, 5))
    probs[0, 2], probs[2, 4], probs[1, 4] = 0.4, 0.3, 0.6
    assert set(best_splits(probs)) == {(0, 4), (1, 4), (2, 4)}


def test_the_answers_are_a_treebank_for_the_tree_grammar(fit):
    parses = [answer.best for answer in fit.predict_all([*SENTENCES[:20], "( ran )", "ran"])]
    fragments = crpgram.start(parses, "tsg", sweeps=5, chains=1).resume()
    assert fragments.evaluate(parses[:20]).f1 > 0.8


def test_a_resumed_run_equals_an_unbroken_one_and_has_a_report(fit, tmp_path):
    halted = crpgram.start(SENTENCES, "pcfg", **QUICK)
    for sweep in halted.sweeps():
        if sweep.number == 5:
            break
    halted.save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume()
    assert resumed.traces()["log_joint"] == pytest.approx(fit.traces()["log_joint"])
    assert main(["report", str(tmp_path / "run"), "--out", str(tmp_path / "page.html")]) == 0
    assert "ROOT" in (tmp_path / "page.html").read_text("utf-8")


def test_counting_beats_the_fixed_prior_on_raw_text():
    result = crpgram.compare(
        SENTENCES[:100], "pcfg", test=SENTENCES[100:], priors="crp,smoothed,fixed", seeds=1, **QUICK
    )
    logs = {prior: scores["log_likelihood"] for prior, scores in result["priors"].items()}
    assert min(logs["crp"], logs["smoothed"]) > logs["fixed"] + 100


def test_long_sentences_are_left_out_with_a_note_or_refused(fit):
    run = crpgram.start([*SENTENCES[:9], "cat " * 31], "pcfg", **QUICK).resume()
    assert any("left out 1 sentence of over 30" in note for note in run.summary()["notes"])
    with pytest.raises(InputError, match="limit of 300"):
        fit.predict("cat " * 301)
    with pytest.raises(InputError, match="every sentence has over 30 words"):
        crpgram.start(["cat " * 31], "pcfg")


def small(corpus, prior=None):
    settings = {"categories": 3, "classes": 3, "search.edits": 0}
    options = {"prior": prior, "sweeps": 12, "chains": 1, "settings": settings}
    return crpgram.start(corpus, "pcfg", **options).resume()


@pytest.mark.parametrize("prior", sources.PRIORS)
@pytest.mark.parametrize("corpus", [sources.TINY, ["a", "b", "a"] * 5])
def test_all_sentences_share_at_most_all_the_probability(prior, corpus):
    scores = small(corpus, prior).posterior.evaluate(sources.SHORT)
    assert 0.2 < np.exp(scores.by_item.log_likelihood).sum() < 1


@pytest.mark.parametrize("prior", sources.PRIORS)
def test_more_data_scores_better(prior):
    def log_likelihood(text, tests):
        posterior = small(Text(tuple(text)), prior).posterior
        return [posterior.evaluate(Text(tuple(test))).log_likelihood for test in tests]

    sources.check_learning(log_likelihood)


def test_each_tree_has_a_row_and_pays_for_all_its_words(fit):
    test = ["(S (-NONE- *))", "(S (N cat) (V ran))", "(S (N cat) (V ran) (. .))"]
    logs = fit.posterior.evaluate(crpgram.read(test)).by_item.log_likelihood
    assert 0 == logs[0] > logs[1] > logs[2]
    assert logs[2] == pytest.approx(
        fit.posterior.evaluate(Text((("cat", "ran", "."),))).log_likelihood
    )


def test_a_forged_index_is_refused_on_loading(tmp_path):
    small(sources.TINY).save(tmp_path / "run")
    assert all(map(sources.is_harmless, accepted_forgeries(tmp_path / "run", "a b z")))
