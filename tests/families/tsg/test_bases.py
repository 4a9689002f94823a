import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

import crpgram
from crpgram.checks import total_variation
from crpgram.corpus.trees import format_tree
from crpgram.errors import InputError
from crpgram.families.tsg.binarising import Label, Rule
from crpgram.families.tsg.lexicon import Lexicon
from tests.families.tsg import oracle


def test_the_workbook_base_samples_rules_as_it_scores_them(rng):
    trees = oracle.treebank("(S a b)")
    base, prob = oracle.model().prepare(trees).base, oracle.workbook_rules(trees)
    symbols = [Label("S"), "a", "b"]
    rules = {c: prob(("S", c)) for width in (1, 2, 3) for c in product(symbols, repeat=width)}
    drawn = [tuple(base.sample_rule(Label("S"), rng)) for _ in range(20_000)]
    assert total_variation(rules, [c for c in drawn if len(c) <= 3]) < 0.025


def test_the_treebank_base_samples_rules_as_it_scores_them(rng):
    trees = oracle.treebank("(S (A a) (A b)) (S (A a)) (S (A a))")
    data = oracle.model(base__kind="treebank").prepare(trees)
    for label in data.labels:
        rules = {
            r.children: math.exp(data.base.log_rule(r)) for r in data.rules if r.label == label
        }
        drawn = (tuple(data.base.sample_rule(label, rng)) for _ in range(5000))
        assert total_variation({tuple(c): p for c, p in rules.items()}, drawn) < 0.02
    assert data.base.log_rule(Rule(Label("S"), (Label("A"),))) == pytest.approx(math.log(2 / 3))


@pytest.mark.parametrize("prior", ["crp", "fixed"])
def test_generated_trees_are_as_frequent_as_they_are_probable(prior):
    model = oracle.model(prior=prior)
    posterior = model.exact(model.prepare(oracle.treebank("(S (S a) b) (S (S a) b) (S a)")))
    counts = Counter(map(format_tree, posterior.generate(3000)))
    for text, count in counts.most_common(5):
        expected = 3000 * math.exp(posterior.log_likelihoods(text)[0])
        assert count == pytest.approx(expected, abs=4 * math.sqrt(expected))


def test_generating_with_a_constant_beta():
    trees = oracle.treebank("(S a) (S a) (S a) (S b)")
    posterior = oracle.model().exact(oracle.model().prepare(trees))
    share = list(map(format_tree, posterior.generate(4000, beta=0.2))).count("(S a)") / 4000
    expected = 0.8 * 3 / 4 + 0.2 * oracle.workbook_rules(trees)(("S", ("a",)))
    assert share == pytest.approx(expected, abs=0.03)


def test_infinite_expected_sizes_are_refused_by_name():
    trees = oracle.treebank(oracle.REPEATS)
    with pytest.raises(InputError, match=r"base\.children = 4.0 with base\.stop = 0.2 .* infinite"):
        oracle.model(base__children=4.0, base__stop=0.2).prepare(trees)
    model = oracle.model(base__children=2.0, base__stop=0.9)
    with pytest.raises(InputError, match=r"infinite expected size; lower base\.children"):
        model.exact(model.prepare(trees)).generate()


@pytest.mark.parametrize(
    "change",
    [
        {"base.stop": 0},
        {"base.stop": "gamma(1, 1)"},
        {"cache.concentration": 0},
        {"base.novelty": 1},
    ],
)
def test_settings_out_of_range_are_refused_by_name(change):
    with pytest.raises(InputError, match=next(iter(change))):
        crpgram.start("pets", settings=change)


def test_the_lexicon_guesses_tags_from_endings_and_keeps_within_its_mass():
    verbs = {word: {0: 1} for word in ("laulaa", "ostaa", "ajaa", "soittaa")}
    nouns = {word: {1: 1} for word in ("talossa", "autossa", "koulussa", "kaupassa")}
    lexicon = Lexicon(verbs | nouns, 2, oracle.model().base.lexicon)
    assert lexicon.log_probs("rakastaa").argmax() == 0
    assert lexicon.log_probs("puistossa").argmax() == 1
    novel = ["".join(letters) for n in (1, 2, 3) for letters in product("asolu", repeat=n)]
    assert (sum(np.exp(lexicon.log_probs(word)) for word in [*verbs, *nouns, *novel]) < 1).all()
