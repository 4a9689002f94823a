"""A sentence's answers are one distribution, whichever term is asked about."""

import itertools
import pickle

import numpy as np
import pytest

import crpgram
from tests.forging import accepted_forgeries

QUICK = {"sweeps": 6, "chains": 1, "jobs": 1}
NAMES = [f"E{n}" for n in range(40)]
PAIRS = [(f"see w{n}", f"look({name})") for n, name in enumerate(NAMES)]


def learn(pairs, **options):
    return crpgram.start(pairs, "terms", **QUICK, **options).resume()


def chances(fit, sentence, terms):
    return np.exp(fit.evaluate([(sentence, term) for term in terms]).by_item.log_likelihood)


@pytest.mark.parametrize("prior", ["pitman-yor", "crp", "smoothed", "fixed"])
def test_all_answers_sum_to_at_most_one_and_are_those_of_predict(prior):
    fit = learn(PAIRS, prior=prior).using({"search.missed": 0.9})
    terms = [*NAMES, *(f"look({name})" for name in NAMES), "look(look(E1))", "look(E1, E2)"]
    strangers = [form.format(n) for n in range(50) for form in ("look(N{})", "look(r{}=E1)")]
    answer = pickle.loads(pickle.dumps(fit.predict("see zuzu")))
    assert chances(fit, "see zuzu", terms[::9]) == pytest.approx(
        list(map(answer.prob, terms[::9])), rel=1e-6, abs=0
    )
    shares = list(map(answer.prob, {*terms, *strangers, *dict(answer.items())}))
    assert min(shares) > 0 and sum(shares) <= 1
    for form in ("look(N{})", "look(r{}=E1)"):  # a longer name is one of many more
        assert answer.prob(form.format(1)) == pytest.approx(
            257 * answer.prob(form.format(10)), rel=1e-6, abs=0
        )


def test_equal_names_share_equally_however_many_there_are():
    answer = learn(PAIRS, prior="crp").predict("see zuzu")
    assert [answer.prob(f"look({name})") for name in NAMES] == pytest.approx([1 / 40] * 40, rel=0.3)


def test_two_open_places_multiply():
    pairs = [(f"w{n} met w{n + 1}", f"meet(E{n}, E{n + 1})") for n in range(40)]
    assert 0.3 / 40**2 < learn(pairs, prior="crp").predict("zuzu met wawa").items()[0][1] < 0.01


@pytest.mark.parametrize("prior", ["pitman-yor", "crp", "smoothed"])
def test_more_data_scores_better(prior):
    """Not under `fixed`, which counts nothing: more data only gives it more heads to guess."""
    words = itertools.product(["see", "get", "hit", "cut"], ["cat", "dog", "hen", "fox", "owl"])
    pairs = [(f"{verb} {noun}", f"{verb}(the({noun}))") for verb, noun in words]
    test, train = pairs[::6], [pair for n, pair in enumerate(pairs) if n % 6]
    few, many = (learn(part, prior=prior).evaluate(test) for part in (train[:2], train))
    assert -np.inf < few.log_likelihood < many.log_likelihood


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
def test_a_forged_run_is_refused(prior, tmp_path):
    pairs = [("so now do see a or b", "f(a, b)"), ("b", "g(b)"), ("a b", "f(b, g(a))")]
    learn(pairs, prior=prior).save(tmp_path / "run")
    of_unused_bins = {"state.seating.2.restaurant", "state.seating.2.tables"}
    accepted = accepted_forgeries(tmp_path / "run", "a b")
    assert accepted - of_unused_bins == {"state.accepted", "state.proposed"}
