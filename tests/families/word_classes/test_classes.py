"""`word-classes` as a user meets it."""

import itertools
import math

import numpy as np
import pytest

import crpgram
from crpgram.corpus.kinds import Text
from crpgram.families.word_classes.lattice import UNKNOWN, read_sentences
from crpgram.families.word_classes.predictive import Predictive, match_classes

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
PRIORS = ("pitman-yor", "crp", "smoothed", "fixed")


def train(corpus="errands", sweeps=20, chains=1, prior=None, **settings):
    options = {"sweeps": sweeps, "chains": chains, "prior": prior, "jobs": 1}
    return crpgram.start(corpus, "word-classes", settings=settings, **options).resume()


def text(*lines):
    return Text(tuple(tuple(line.split()) for line in lines))


@pytest.fixture(scope="module")
def fit():
    return train(sweeps=200, chains=2, tags=12)


def test_it_finds_the_classes_of_a_small_language(fit):
    scores = fit.evaluate("errands-test")
    assert scores.many_to_one > 0.75 and scores.v_measure > 0.78
    classes = fit.posterior.classes()
    assert classes["the"] == classes["a"] != classes["can"] == classes["must"]
    assert fit.show().splitlines()[1].split()[3] == "the"


def test_a_known_word_has_one_class_and_a_new_one_follows_its_context(fit):
    classes = fit.posterior.classes()
    for answer in fit.predict_all(sentence.words for sentence in fit.corpus):
        assert answer.best == " ".join(f"{w}/{classes[w]}" for w in answer.input.split())
        assert sum(p for _, p in answer.items()) <= 1 + 1e-9
    answer = fit.predict("the zog sailor must zog the garden .")
    first, second = (token for token in answer.best.split() if token.startswith("zog"))
    assert first == f"zog/{classes['green']}" != second and "'zog'" in answer.notes[0]


def test_spelling_decides_where_context_cannot():
    stems = ["".join(letters) for letters in itertools.product("bdgkm", "aeiou")]
    fit = train(
        text(*[f"{s}ing {s}ed" for s in stems], *[f"{s}ed" for s in stems[:12]]), 60, tags=2
    )
    classes = fit.posterior.classes()
    assert classes["baing"] != classes["baed"]
    assert fit.predict("zued").best == f"zued/{classes['baed']}"


def test_a_capital_that_only_starts_sentences_is_folded():
    corpus = text("The cat saw Bill", "the bill came", "Then Bill saw the cat")
    assert train(corpus).posterior.grammar()["size"] < 30
    assert "The" not in train(corpus).show().split() and "Bill" in train(corpus).show().split()
    assert "The" in train(corpus, spelling={"fold_capitals": False}).show().split()
    assert not train(corpus).predict("Cat saw Bill").notes


def test_tags_in_the_corpus_are_not_read():
    raw = Text(tuple(sentence.words for sentence in crpgram.read("errands")))
    assert train(raw).show() == train().show()


@pytest.mark.parametrize("histories", [1, 4])
def test_the_lattice_sums_over_every_class_of_the_unknown_words(histories, rng):
    transitions, emissions = rng.dirichlet(np.ones(4), (histories, 4)), rng.random((4, 3))
    path = np.array([3, 3, UNKNOWN, UNKNOWN, UNKNOWN, 1, 3, 3, 3, 0, UNKNOWN, 3])
    shares, expected, probs = np.zeros((4, 3)), np.zeros((4, 3)), []
    logs = read_sentences(transitions, path, np.array([7, 12]), emissions, shares)
    for own, rows in ((path[:7], [0, 1, 2]), (path[7:], [3])):
        for tags in itertools.product(range(3), repeat=len(rows)):
            full = own.copy()
            full[own == UNKNOWN] = tags
            steps = transitions[full[:-2] % histories, full[1:-1], full[2:]]
            expected[rows, tags] += steps.prod() * emissions[rows, tags].prod()
        probs.append(expected[rows[0]].sum())
    assert np.exp(logs) == pytest.approx(probs)
    assert shares == pytest.approx(expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("prior", PRIORS)
def test_a_sample_predicts_with_probabilities(prior):
    fit = train(
        text("ab ba", "b ab a", "ab"), prior=prior, order=3, tags=3, spelling={"shapes": 1e-3}
    )
    hmm = Predictive(fit._model, fit._data, fit._run.chains[0].samples[-1])
    assert hmm.transitions.sum(axis=2) == pytest.approx(1)
    words = ["".join(own) for n in range(1, 6) for own in itertools.product("abz", repeat=n)]
    features, logs = zip(*map(fit.posterior._unknown.spell, words), strict=True)
    unknown = np.exp(logs) @ hmm.unknown(np.array(features))
    totals = np.bincount(hmm.classes, np.exp(hmm.log_known), 3) + unknown
    assert (totals < 1).all() and (totals > 0.3).all()


def test_the_likelihood_of_known_words_is_the_product_of_their_chances():
    fixed = {"concentration": 2.0, "discount": 0.0}
    fit = train(text("a b a"), prior="smoothed", tags=1, added=1.0, transitions=fixed)
    transitions = (1 + 1) / (1 + 2) * (1 + 1) / (3 + 2)
    word = (1 - 1.5 / 4) * (2 + 1) / (3 + 2)
    assert fit.evaluate(text("a")).log_likelihood == pytest.approx(math.log(transitions * word))


def test_samples_that_differ_only_in_names_are_matched():
    samples = [np.array([0, 1, 2, 1]), np.array([2, 0, 1, 0])]
    names = match_classes(samples, np.array([9, 7, 5, 4]), 3)
    assert [name[own].tolist() for name, own in zip(names, samples, strict=True)] == [
        [1, 0, 2, 0]
    ] * 2


@pytest.mark.parametrize("prior", PRIORS)
def test_a_resumed_run_goes_on_as_if_it_had_not_stopped(prior, tmp_path):
    options = {"prior": prior, "anneal": "none", "chains": 1, "settings": {"order": 3, "tags": 5}}
    whole = crpgram.start("errands", "word-classes", sweeps=20, **options).resume()
    crpgram.start("errands", "word-classes", sweeps=9, **options).resume().save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume(20)
    assert resumed.traces()["log_joint"] == pytest.approx(whole.traces()["log_joint"], abs=1e-8)


def test_compare_and_report(fit, tmp_path):
    options = {"test": "errands-test", "sweeps": 30, "chains": 1, "jobs": 1}
    priors = crpgram.compare("errands", "word-classes", priors="crp,smoothed,fixed", **options)[
        "priors"
    ]
    assert priors["fixed"]["log_likelihood"] < priors["smoothed"]["log_likelihood"] - 100
    assert priors["fixed"]["log_likelihood"] < priors["crp"]["log_likelihood"] - 100
    crpgram.write_report(fit, tmp_path / "run.html")
    assert "commonest words" in (tmp_path / "run.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tags": 0}, "tags must be from 1 to 500"),
        ({"tags": 101, "order": 3}, "from 1 to 100 at order 3"),
        ({"order": 4}, "2 for bigrams or 3 for trigrams"),
        ({"words": {"concentration": 0}}, "words.concentration must be from"),
        ({"spelling": {"letters": 99}}, "spelling.letters must be at most"),
    ],
)
def test_settings_out_of_range_are_refused(settings, cause):
    with pytest.raises(crpgram.InputError, match=cause):
        train(**settings)


def test_one_word_is_enough():
    assert train(text("hello")).predict("hello hello").best == "hello/C0 hello/C0"
