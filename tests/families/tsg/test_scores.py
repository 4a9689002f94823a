"""What `evaluate` reports for `tsg`, and what loading refuses."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import crpgram
from tests import sources
from tests.families.tsg.oracle import treebank
from tests.forging import accepted_forgeries

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")


def train(text, model="tsg", prior=None, **settings):
    options = {"prior": prior, "sweeps": 6, "chains": 1, "settings": settings}
    return crpgram.start(treebank(text), model, **options).resume()


@pytest.mark.parametrize(
    ("model", "prior"), [*(("tsg", prior) for prior in sources.PRIORS), ("tsg-workbook", "crp")]
)
def test_all_trees_share_at_most_all_the_probability(model, prior):
    text = "(S (A a)) (S (A a) (B b)) (S (B Ab)) (S (A ab)) (S (A b) a) (A a)"
    posterior = train(text, model, prior, base={"novelty": 0.2}).posterior
    parts = ["a", "b", "(A a)", "(A b)", "(B b)", "(C a)", "(S (A a))", "(@S a)"]
    rows = [row for n in (1, 2, 3) for row in itertools.product(parts, repeat=n)]
    rows += [(f"({tag} {word})",) for tag in "ABC" for word in sources.WORDS]
    trees = {f"({root} {' '.join(row)})" for root in "SAC" for row in rows}
    probs = np.exp(posterior.log_likelihoods(sorted(trees)))
    assert probs.min() > 0 and 0.02 < probs.sum() < 1


@pytest.mark.parametrize("prior", sources.PRIORS)
def test_more_data_scores_better(prior):
    def trees(text):
        return " ".join("(S (NP (D {}) (N {})) (V {}))".format(*words) for words in text)

    def log_likelihood(text, tests):
        posterior = train(trees(text), prior=prior).posterior
        return [posterior.log_likelihoods(trees(test)).sum() for test in tests]

    sources.check_learning(log_likelihood)


def test_a_tag_is_scored_whole_and_each_tree_has_a_row():
    fit = train("(S (NP (N-NOM owl)) (VP (V saw) (NP (N-ACC hen))))" * 6)
    test = treebank("(S (-NONE- *)) (S (NP (N-ACC owl)) (VP (V saw) (NP (N-NOM hen))))")
    scores = fit.posterior.evaluate(test)
    assert scores.tagging_accuracy == pytest.approx(1 / 3) and scores.f1 == 1
    assert np.transpose(scores.by_item)[0].tolist() == [0, 0, 0] and scores["items"] == 2


def test_a_run_of_format_2_reads_tags_as_it_did():
    fit = crpgram.load(Path(__file__).parents[2] / "saved/format2-tsg")
    assert fit.settings["trees"]["cut_tags"]


def test_a_phrase_is_scored_without_its_function_tags():
    tree = "(S (NP-SBJ{} (D the) (N owl)) (VP (V saw) (NP-{} (D a) (N hen))))"
    fit = train(tree.format("", "OBJ") * 6, trees={"keep_function_tags": True})
    assert fit.evaluate(treebank(tree.format("-1", "PRD"))).f1 == 1


def test_labels_that_print_alike_stay_apart_in_nltk():
    import nltk

    fit = train("(S (NP the old owl) (VP saw (NP a hen))) (START (@NP a) (NP a hen))")
    (parse,) = nltk.ViterbiParser(fit.posterior.to_pcfg()).parse(["a", "hen", "saw", "a", "hen"])
    assert parse.prob() > 0


def test_a_forged_index_is_refused_on_loading(tmp_path, monkeypatch):
    monkeypatch.setattr("crpgram.families.tsg.posterior.QUICK_AVERAGE", 0)
    train("(S (A a) b (S (A a))) (S (A a))" * 3, prior="pitman-yor").save(tmp_path / "run")
    assert all(map(sources.is_harmless, accepted_forgeries(tmp_path / "run", "a b z")))
