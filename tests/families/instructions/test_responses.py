"""Lapses, unseen words and queries in sequence, against enumeration."""

import itertools
import math

import pytest

import crpgram
from crpgram.inference.settings import merge
from tests.thorough import thorough

STUDY = [("a f", "R R")]
LAPSES = {"forget": 0.15, "one_to_one": 0.2, "concatenate": 0.1, "flip": 0.3, "word_for_word": 0.1}
NO_LAPSES = {"responses": dict.fromkeys([*LAPSES, "slip"], 0)}


def start(study, settings, changes, **options):
    changes = {"base.primitive_lengths": [0, 1], **changes}
    return crpgram.start(study, settings=merge(settings, changes), symbols="R B", **options)


def distance(one, other):
    outputs = {output for answer in (one, other) for output, _ in answer.items()}
    return sum(abs(one.prob(output) - other.prob(output)) for output in outputs) / 2


def strings(symbols, longest):
    lengths = range(longest + 1)
    return [output for n in lengths for output in itertools.product(symbols, repeat=n)]


@pytest.mark.parametrize("prior", [thorough("pitman-yor"), "fixed"])
def test_lapses_and_unseen_words(tiny, prior):
    changes = {"exclusivity": 2.0, "base.template_lengths": [0, 0, 1], "sampling.thin": 1}
    changes |= {"clamp": ["x1 x2 -> [x1] [x2]"], "responses": {**LAPSES, "draws": 60_000}}
    fit = start(STUDY, tiny, changes, prior=prior, sweeps=1200)
    exact = fit.resume(jobs=1).exact()
    for query in ("a f", "new", "new new"):
        assert distance(fit.predict(query), exact.predict(query)) < 0.02, query
    assert distance(fit.predict("a f"), fit.using(NO_LAPSES).predict("a f")) > 0.05


@pytest.mark.parametrize("lapse", LAPSES)
def test_each_lapse_of_an_infix_word(tiny, lapse):
    rules = ["a -> R", "b -> B", "x1 k x2 -> [x2] [x1] [x2]"]
    changes = {"clamp": rules, "base.infix": 1, "responses": {lapse: 0.3, "draws": 40_000}}
    fit = start([("a", "R")], tiny, changes, prior="fixed", sweeps=100).resume(jobs=1)
    answer = fit.predict("a k b")
    assert distance(answer, fit.exact().predict("a k b")) < 0.02
    by_hand = {"flip": {"R B R": 0.3}, "concatenate": {"R B": 0.3}, "forget": {}}
    by_hand["one_to_one"] = by_hand["word_for_word"] = {"R R B": 0.15, "R B B": 0.15}
    for output, prob in by_hand[lapse].items():
        assert answer.prob(output) == pytest.approx(prob, abs=0.01)
    assert answer.best == "B R B" and answer.prob("B R B") < 0.71


def test_the_participant_s_probabilities_sum_to_one():
    """Any string is possible, so the sum over those up to a length must close in on 1."""
    study = [("a", "R"), ("b", "B"), ("a k b", "B R"), ("b k a", "R B")]
    fit = crpgram.start(study, "participant", sweeps=200).resume(jobs=1)
    outputs, answer = strings("RB", 11), fit.using({"responses.draws": 300}).predict("a k a")
    scores = fit.using({"responses.draws": 300}).evaluate([("a k a", y) for y in outputs])
    probs = dict(zip(outputs, map(math.exp, scores.by_item.log_likelihood), strict=True))
    missing = [1 - sum(p for y, p in probs.items() if len(y) <= most) for most in (3, 7, 11)]
    assert missing[0] > missing[1] > missing[2] > -1e-9 and missing[2] < 1e-3
    for output in strings("RB", 3):
        assert answer.prob(output) == pytest.approx(probs[output])


def test_right_or_wrong_noise_is_spread_over_all_strings():
    fit = crpgram.start([("a", "R"), ("b", "B")], "m1", sweeps=50).resume(jobs=1)
    logs = fit.evaluate([("a b", output) for output in strings("RB", 8)]).by_item.log_likelihood
    assert sum(map(math.exp, logs)) == pytest.approx(1 - 0.05 * (2 / 3) ** 9)


def test_an_empty_study_set_answers_from_the_declared_symbols():
    fit = crpgram.start([], "m1", symbols="R B G", sweeps=50).resume(jobs=1)
    answer, exact = fit.predict("fep"), fit.exact().predict("fep")
    assert exact.prob("G") == pytest.approx(1 / 3)
    assert distance(answer, exact) < 0.02
    assert "never seen" in answer.notes[0]
    with pytest.raises(crpgram.InputError):
        crpgram.start([], "m1")


@pytest.mark.parametrize("prior", ["crp", "fixed"])
def test_a_sequence_follows_the_chain_rule(tiny, prior):
    """With no function, every input is well-formed, so the joint is a ratio of evidences."""
    study, test = [("a", "R")], [("b", "B"), ("a b", "R B")]
    fit, whole = (
        start(items, tiny, {"base.primitive": 1}, prior=prior, sweeps=400)
        for items in (study, study + test)
    )
    joint = whole.exact().posterior.log_evidence - fit.exact().posterior.log_evidence
    assert fit.exact().evaluate(test, in_sequence=True).log_likelihood == pytest.approx(joint)
    assert fit.exact().evaluate(test).log_likelihood != pytest.approx(joint, abs=0.1)
    sampled = fit.resume(jobs=1).evaluate(test, in_sequence=True)
    assert sampled.log_likelihood == pytest.approx(joint, abs=0.05)


def test_answers_in_sequence_keep_to_the_earlier_ones():
    fit = crpgram.start([], "m2", symbols="R B G", sweeps=100).resume(jobs=1)
    first, twice, other = fit.predict_all(["fep", "fep fep", "zup"], in_sequence=True)
    assert twice.best == f"{first.best} {first.best}" and twice.prob(twice.best) > 0.9
    assert other.prob(first.best) < 0.1


def test_agreement_with_repeated_responses():
    fit = crpgram.start([("a", "R")], "m1", symbols="R B", sweeps=50).resume(jobs=1)
    scores = fit.evaluate([("a", "R")] * 3 + [("a", "B")])
    right, wrong = 0.95 + 0.05 / 9, 0.05 / 9
    assert scores.log_likelihood == pytest.approx(3 * math.log(right) + math.log(wrong))
    assert scores.agreement == pytest.approx(0.75 + wrong)
    assert [(query["responses"], query["accuracy"]) for query in scores.queries] == [(4, 0.75)]
