"""`chunks` as a user meets it."""

import random

import numpy as np
import pytest
from nltk import Tree

import crpgram
from crpgram import InputError
from crpgram.cli import main
from crpgram.corpus.kinds import Text
from tests import sources
from tests.forging import accepted_forgeries

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
QUICK = {"sweeps": 60, "chains": 3, "jobs": 1}


def trees(count, seed):
    """Clauses of noun phrases, each of which starts with one of two common words."""
    rng = random.Random(seed)

    def noun():
        return f"(NP (D {rng.choice(['the', 'a'])}) (N n{rng.randrange(30)}))"

    def clause():
        rest = f"(PP (P in) {noun()})" if rng.random() < 0.5 else noun()
        return f"(S {noun()} (VP (V v{rng.randrange(8)}) {rest}))"

    def sentence():
        return f"(S {clause()} {f'(P ,) {clause()}' * (rng.random() < 0.3)} (P .))"

    return [Tree.fromstring(sentence()) for _ in range(count)]


SENTENCES = [" ".join(tree.leaves()) for tree in trees(150, 0)]


@pytest.fixture(scope="module")
def fit():
    return crpgram.train(SENTENCES, "chunks", **QUICK)


def test_chunks_beat_every_baseline(fit):
    scores = fit.evaluate(trees(40, 1))
    assert scores.f1 > scores.right_branching_punctuation_f1 > scores.right_branching_f1
    assert "the n" in fit.show() and "the n1" in fit.show("the n1 v1 a n2 .")


def test_the_baselines_that_respect_punctuation(fit):
    right = "(S (X (W a) (X (W b) (W c))) (P ,) (X (X (W d) (W e)) (P ;) (W f)))"
    scores = fit.evaluate([right])
    assert scores.right_branching_punctuation_f1 == 1 and scores.right_branching_f1 == 1 / 4
    assert scores.left_branching_punctuation_f1 == 2 / 4 and scores.left_branching_f1 == 1 / 4


def test_mirrored_and_renamed_text_gets_the_same_trees_mirrored_and_renamed(fit):
    def changed(tree):
        if isinstance(tree, str):
            return tree if tree in ",." else f"ж{tree[::-1]}"
        return Tree(tree.label(), [changed(child) for child in reversed(tree)])

    texts = [" ".join(changed(tree).leaves()) for tree in trees(150, 0)]
    other = crpgram.train(texts, "chunks", **QUICK)
    assert [own.posterior.grammar()["direction"] for own in (fit, other)] == ["right", "left"]
    for ours, theirs in zip(
        fit.predict_all(SENTENCES[:20]), other.predict_all(texts[:20]), strict=True
    ):
        assert changed(ours.to_nltk()) == theirs.to_nltk()
        assert ours.prob(ours.best) == pytest.approx(theirs.prob(theirs.to_nltk()))


def test_any_sentence_gets_a_tree_that_the_tree_grammar_takes(fit):
    odd = ["( v1 )", "v1", "? !", "The wug v1", "v1 " * 1000, "v1 , " * 300 + "v2 " * 400]
    answers = fit.predict_all([*SENTENCES[:20], *odd])
    parses = [answer.best for answer in answers]
    assert [" ".join(words) for words in crpgram.read(parses, format="words")][20:] == [
        text.strip() for text in odd
    ]
    assert answers[23].notes == ("words not in the corpus: wug",)
    fragments = crpgram.start(parses[:24], "tsg", sweeps=5, chains=1).resume()
    assert fragments.evaluate(parses[:20]).f1 > 0.8


def test_a_resumed_run_equals_an_unbroken_one_and_has_a_report(fit, tmp_path):
    halted = crpgram.start(SENTENCES, "chunks", **QUICK)
    for sweep in halted.sweeps():
        if sweep.number == 5:
            break
    halted.save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume()
    assert resumed.traces()["log_joint"] == pytest.approx(fit.traces()["log_joint"])
    assert main(["report", str(tmp_path / "run"), "--out", str(tmp_path / "page.html")]) == 0
    assert "outside" in (tmp_path / "page.html").read_text("utf-8")


def test_counting_beats_the_fixed_prior():
    options = {"test": SENTENCES[100:], "priors": "crp,smoothed,fixed", "seeds": 1}
    result = crpgram.compare(SENTENCES[:100], "chunks", sweeps=20, chains=1, jobs=1, **options)
    logs = {prior: scores["log_likelihood"] for prior, scores in result["priors"].items()}
    assert logs["crp"] == logs["smoothed"] > logs["fixed"] + 100


def test_text_that_cannot_be_cut_up_is_refused_or_warned_of():
    with pytest.raises(InputError, match="no words to learn from"):
        crpgram.start([". ,", "! ?"], "chunks")
    attached = small([text.replace(" .", ".") for text in SENTENCES[:30]])
    assert any("put spaces around it" in warning for warning in attached.warnings)


def small(corpus, prior=None):
    return crpgram.start(corpus, "chunks", prior=prior, sweeps=12, chains=1).resume()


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


def test_a_forged_index_is_refused_on_loading(tmp_path):
    small(sources.TINY).save(tmp_path / "run")
    assert all(map(sources.is_harmless, accepted_forgeries(tmp_path / "run", "a b z")))
