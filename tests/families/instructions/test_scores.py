"""A log-likelihood is a probability of the same outputs, whatever was trained on."""

import itertools
import math
import random

import numpy as np
import pytest

import crpgram

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
PRIORS = ["crp", "pitman-yor", "fixed", "smoothed"]
NEW = [chr(code) for code in range(ord("m"), ord("z"))]


def fit_to(pairs, model="instructions", prior=None, **settings):
    settings = {"responses.draws": 200, "sampling.restarts": 0, **settings}
    options = {"prior": prior, "sweeps": 60, "chains": 1, "settings": settings}
    return crpgram.start(pairs, model, **options).resume(jobs=1)


def probabilities(fit, text, outputs):
    return np.exp(fit.evaluate([(text, output) for output in outputs]).by_item.log_likelihood)


@pytest.mark.parametrize("channel", ["edit", "right-or-wrong"])
@pytest.mark.parametrize("prior", PRIORS)
def test_all_outputs_sum_to_at_most_one_with_new_symbols_and_words(prior, channel):
    noisy = {"observation": {"noise": 0.9, "channel": channel}, "responses.new_symbol": 0.2}
    fit = fit_to([("a", "a"), ("b", "R")], prior=prior, **noisy)
    symbols = ["a", "R", "b", "new", *NEW]
    outputs = [each for size in range(3) for each in itertools.product(symbols, repeat=size)]
    for text in ("a", "new"):
        each = probabilities(fit, text, outputs)
        assert each.min() > 0 and 0.4 < each.sum() <= 1
        assert probabilities(fit, text, [["m", "a"]]) == each[outputs.index(("m", "a"))]


def test_a_new_symbol_pays_for_its_spelling():
    settings = {"observation.noise": 0.5, "clamp": ["a -> R"], "responses.new_symbol": 0.2}
    known, new, longer = probabilities(fit_to([("b", "B")], **settings), "a", ["B", "m", "mé"])
    assert (new / known, longer / new) == pytest.approx((0.2 / 257**2 / 0.4, 257.0**-2))


@pytest.mark.parametrize("channel", ["edit", "right-or-wrong"])
def test_all_numbers_sum_to_at_most_one_even_if_the_answer_is_too_large(channel):
    rules = ["a -> 7", "x1 x2 -> [x1] + [x2]"]
    settings = {"base.largest_number": 20, "observation.channel": channel, "clamp": rules}
    fit, numbers = fit_to([("a", "7")], "numbers", **settings), [*map(str, range(21))]
    for text, least in (("a", 0.9), ("a new", 0.3), ("a a a", 0)):
        each = probabilities(fit, text, numbers)
        assert each.min() > 0 and least < each.sum() <= 1 + 1e-9


def test_an_output_too_long_to_write_leaves_the_others_only_the_noise():
    rules = ["a -> R", "x1 f -> " + "[x1] " * 12]
    fit = fit_to([("a", "R")], clamp=rules, **{"observation.noise": 0.1})
    scores = fit.evaluate([("a" + " f" * 6, "R")])
    assert scores.accuracy == 0 and scores.log_likelihood == pytest.approx(math.log(0.1 / 4))


@pytest.mark.parametrize("prior", PRIORS)
def test_more_data_from_a_known_source_scores_better(prior):
    words = random.Random(0).choices("abcdefgh", k=90)
    pairs = [(word, word.upper() * 2) for word in words]
    logs = [fit_to(pairs[:n], prior=prior).evaluate(pairs[60:]).log_likelihood for n in (2, 8, 60)]
    assert logs == sorted(logs)
