"""What `evaluate` reports for `hmm` and `word-classes`, and what loading refuses."""

import itertools
import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import crpgram
from crpgram.corpus.kinds import Tagged, TaggedText, Text
from crpgram.kit.scoring.tags import evaluate_tags, v_measures
from tests import sources
from tests.forging import accepted_forgeries

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
MODELS = pytest.mark.parametrize("model", ["hmm", "word-classes"])


def train(corpus, model, prior=None, sweeps=10, **settings):
    options = {"prior": prior, "sweeps": sweeps, "chains": 1, "jobs": 1, "settings": settings}
    return crpgram.start(corpus, model, **options).resume()


def scored(tags, classes, in_training=(), words=None):
    words = words or [f"{n}" * len(own) for n, own in enumerate(tags)]
    text = [Tagged(tuple(own), tuple(right)) for own, right in zip(words, tags, strict=True)]
    unseen = np.zeros(sum(map(len, tags)), bool)
    found = list(map(tuple, classes))
    return evaluate_tags(text, found, np.zeros(len(text)), unseen, Counter(in_training))


@MODELS
@pytest.mark.parametrize("prior", sources.PRIORS)
def test_all_sentences_share_at_most_all_the_probability(model, prior):
    scores = train(sources.TINY, model, prior, tags=2).posterior.evaluate(sources.SHORT)
    assert 0.05 < np.exp(scores.by_item.log_likelihood).sum() < 1


def test_the_spellings_of_one_word_divide_its_probability():
    fit = train(Text((("The",),) * 30 + (("the",),) * 10), "word-classes", tags=1)
    test = Text((("The",), ("the",), ("THE",), ("tHe",)))
    probs = np.exp(fit.posterior.evaluate(test).by_item.log_likelihood)
    assert probs / probs.sum() == pytest.approx([0.75, 0.25, 0, 0], abs=0.01) and probs.sum() < 1


@MODELS
@pytest.mark.parametrize("prior", sources.PRIORS)
def test_more_data_scores_better(model, prior):
    def log_likelihood(text, tests):
        corpus = TaggedText(tuple(Tagged(words, ("D", "N", "V")) for words in text))
        posterior = train(corpus, model, prior, tags=3).posterior
        return [posterior.evaluate(Text(tuple(test))).log_likelihood for test in tests]

    sources.check_learning(log_likelihood)


@pytest.mark.parametrize(
    ("model", "settings"), [("hmm", {"labels": "ignored"}), ("word-classes", {})]
)
@pytest.mark.parametrize("is_raw", [False, True])
def test_random_tags_score_as_chance_does_on_small_tests(model, settings, is_raw):
    rng = random.Random(0)
    text = [
        Tagged(tuple(rng.choices("abcdefghijklmnopqrst", k=6)), tuple(rng.choices("ABCDE", k=6)))
        for _ in range(70)
    ]
    corpus = Text(tuple(s.words for s in text[:30])) if is_raw else TaggedText(tuple(text[:30]))
    posterior = train(corpus, model, tags=10, **settings).posterior
    folds = [posterior.evaluate(TaggedText(tuple(text[at : at + 4]))) for at in range(30, 70, 4)]
    assert np.mean([scores.many_to_one for scores in folds]) == pytest.approx(0.2, abs=0.08)
    assert np.mean([scores.adjusted_v_measure for scores in folds]) == pytest.approx(0, abs=0.06)
    assert folds[0].mapped_by == ("other test sentences" if is_raw else "training")


def test_a_class_stands_for_its_commonest_tag_in_training():
    in_training = {("0", "A"): 2, ("0", "B"): 1, ("1", "B"): 5}
    assert scored(["AB", "BB"], ["00", "02"], in_training).by_item.right.tolist() == [1, 1]


@pytest.mark.parametrize("in_training", [{}, {("0", "other"): 3}])
def test_without_those_tags_in_training_a_sentence_never_maps_itself(in_training):
    tags, classes = ["AB", "AB", "CA", "CA"], ["01", "01", "20", "20"]
    scores = scored(tags, classes, in_training, ["ab", "ad", "ca", "ca"])
    assert scores.by_item.right.tolist() == [2, 2, 1, 1]
    with pytest.warns(crpgram.CrpgramWarning, match="two different test sentences"):
        assert math.isnan(scored(["AB"], ["01"], in_training).accuracy)


def test_v_measure_and_its_adjustment_for_chance():
    assert scored(["AA", "BB"], ["01", "22"]).v_measure == pytest.approx(0.8)  # of 1 and 2/3
    assert v_measures(np.ones((2, 3), int))["v_measure"] == pytest.approx(0)
    assert v_measures(np.diag([2, 3]))["adjusted_v_measure"] == pytest.approx(1)
    shuffles = set(itertools.permutations("AABBC"))
    found = [scored([tags[:2], tags[2:]], ["00", "011"]).adjusted_v_measure for tags in shuffles]
    assert np.mean(found) == pytest.approx(0, abs=1e-9)


@MODELS
def test_a_treebank_keeps_its_tags_whole_and_a_row_for_each_tree(model):
    trees = ["(S (NP-SBJ (N-NOM owl)) (VP (V saw) (NP (N-ACC hen))))"] * 20
    test = ["(S (-NONE- *))", "(S (NP (N-ACC owl)) (VP (V saw) (NP (N-NOM hen))))"]
    rows = train(trees, model, sweeps=40, tags=3).posterior.evaluate(crpgram.read(test)).by_item
    assert (rows.right.tolist(), rows.out_of.tolist()) == ([0, 1], [0, 3])
    assert rows.log_likelihood[0] == 0 > rows.log_likelihood[1]


def test_a_run_of_format_2_reads_tags_as_it_did():
    assert crpgram.load(Path(__file__).parents[2] / "saved/format2-hmm").settings["cut_tags"]


def test_an_answer_lists_its_tags():
    corpus = TaggedText((Tagged(("bra", "/"), ("JJ|UTR/NEU", "/")),) * 5)
    answer = train(corpus, "hmm").predict("bra /")
    assert answer.details(answer.best) == {"tags": ["JJ|UTR/NEU", "/"]}


@pytest.mark.parametrize(
    ("model", "settings"), [("hmm", {"labels": "ignored"}), ("word-classes", {"order": 3})]
)
def test_a_forged_index_is_refused_on_loading(model, settings, tmp_path):
    corpus = TaggedText(tuple(Tagged(words, words) for words in sources.TINY))
    train(corpus, model, sweeps=4, tags=2, **settings).save(tmp_path / "run")
    assert all(map(sources.is_harmless, accepted_forgeries(tmp_path / "run", "a b z")))
