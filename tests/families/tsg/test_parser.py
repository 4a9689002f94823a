import math
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crpgram
from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.limits import MAX_DEPTH, MAX_SENTENCE
from crpgram.corpus.trees import format_tree, leaves
from crpgram.families.tsg.binarising import assemble, binarise
from crpgram.families.tsg.brackets import compare
from crpgram.families.tsg.settings import TreeSettings
from tests.families.tsg import oracle

AMBIGUOUS = """
(S (S (S (A a)) (S (A a))) (S (A a)))  (S (S (A a)) (S (S (A a)) (S (A a))))
(S (S (S (A a)) (S (A a))) (S (A a)))  (S (S (A a)) (B a))  (S (B a) (B a))
"""
PLAIN = {"parsing__prune": 0.0, "base__novelty": 0.0, "trees__mark_root": False}


def trained(corpus, sweeps=20, **settings):
    corpus = oracle.treebank(corpus) if isinstance(corpus, str) else corpus
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    return crpgram.start(corpus, sweeps=sweeps, chains=1, settings=changes).resume()


def tree_of(answer):
    return oracle.treebank(answer.best).items[0]


@cache
def every_tree(length):
    """All trees over that many words, under the rules of AMBIGUOUS."""
    a, b = Node("A", ("a",)), Node("B", ("a",))
    if length == 1:
        return [Node("S", (a,))]
    pairs = [
        (x, y) for k in range(1, length) for x in every_tree(k) for y in every_tree(length - k)
    ]
    pairs += [(x, b) for x in every_tree(length - 1)] + [(b, b)] * (length == 2)
    return [Node("S", pair) for pair in pairs]


def spans(node, start=0):
    yield node.label, start, start + len(leaves(node)), isinstance(node.children[0], str)
    for child in node.children:
        if not isinstance(child, str):
            yield from spans(child, start)
            start += len(leaves(child))


@pytest.mark.parametrize("prior", ["crp", "pitman-yor", "fixed"])
def test_the_parse_has_the_most_expected_brackets_and_its_true_probability(prior):
    fit, trees = trained(AMBIGUOUS, prior=prior, cache__concentration=2.0, **PLAIN), every_tree(5)
    weights = [math.exp(score) for score in fit.posterior.log_likelihoods(Treebank(tuple(trees)))]
    posterior = Counter()
    for tree, weight in zip(trees, weights, strict=True):
        for span in spans(tree):
            posterior[span] += weight / sum(weights)

    def gain(tree):
        cost = fit.settings["parsing"]["bracket_cost"]
        return sum(posterior[span] - cost * (not span[3]) for span in spans(tree))

    answer = fit.predict("a a a a a")
    assert gain(tree_of(answer)) == pytest.approx(max(map(gain, trees)))
    expected = weights[trees.index(tree_of(answer))] / sum(weights)
    assert answer.prob(answer.best) == pytest.approx(expected)
    assert sum(answer.prob(format_tree(tree)) for tree in trees) == pytest.approx(1)


def test_unary_chains_are_summed_up_to_the_longest_seen():
    fit = trained("(S (S (S (A a)))) (S (A a)) (S (A a))", **PLAIN)
    trees = ["(S (A a))", "(S (S (A a)))", "(S (S (S (A a))))"]
    weights = [math.exp(score) for score in fit.posterior.log_likelihoods(trees)]
    assert fit.predict("a").prob(trees[0]) == pytest.approx(weights[0] / sum(weights))


@pytest.fixture(scope="module")
def pets():
    return trained(crpgram.read("pets"))


def test_unknown_words_are_parsed_and_noted(pets):
    answer = pets.predict("the zebra chased a gnu")
    assert answer.best == "(S (NP (D the) (N zebra)) (VP (V chased) (NP (D a) (N gnu))))"
    assert answer.notes == ("words not in the treebank: zebra gnu",)
    assert answer.to_nltk().leaves() == ["the", "zebra", "chased", "a", "gnu"]


odd_words = st.sampled_from(["the", "cat", "(", ")", "a\\", "猫", "x" * 900, "*", "@S"])


@given(st.lists(odd_words, min_size=1))
def test_every_input_gets_one_tree_of_its_own_words(pets, words):
    answer = pets.predict(words)
    assert leaves(tree_of(answer)) == tuple(words)
    assert (tree_of(answer).label == "FALLBACK") == any("fallback" in n for n in answer.notes)


@pytest.mark.parametrize("length", [1, MAX_SENTENCE])
def test_a_fallback_is_marked(pets, length):
    words = (["the", "cat", "slept"] * length)[:length]
    answer = pets.predict(words)
    assert tree_of(answer).label == "FALLBACK"
    assert leaves(tree_of(answer)) == tuple(words)
    assert answer.notes[0].startswith("fallback tree")
    assert answer.items()[0][1] == 0.0


@pytest.mark.parametrize(("sampler", "binarised"), [("flip", True), ("blocked", False)])
def test_the_widest_and_deepest_trees_neither_underflow_nor_hang(sampler, binarised):
    wide = Node("S", tuple(Node("A", (f"w{i % 300}",)) for i in range(MAX_SENTENCE)))
    deep = Node("A", ("w0",))
    for level in range(MAX_DEPTH - 1):
        deep = Node("S", (deep, f"w{level}") if level % 2 else (deep,))
    trees = Treebank((wide, wide, deep, deep))
    fit = trained(trees, 3, sampler=sampler, trees__binarise=binarised, base__stop=1e-3)
    scores = fit.evaluate(trees.select([0, 2]))
    assert math.isfinite(scores.log_likelihood)
    assert math.isfinite(fit._run.chains[0].trace["log_joint"][-1])


def test_words_with_siblings_and_flat_rules_are_parsed():
    text = "(S (NP the dog) barks (ADV very very loudly))"
    for binarised in (True, False):
        fit = trained(text * 3, trees__binarise=binarised)
        assert fit.predict("the dog barks very very loudly").best == text


def test_held_out_likelihood_is_finite_for_new_labels_rules_and_words(pets):
    for fit in (pets, crpgram.start("pets", "tsg-workbook", sweeps=5, chains=1).resume()):
        scores = fit.evaluate(oracle.treebank("(Q (Z 猫) bare (NP (N cat) (N cat) (D (N the))))"))
        assert -math.inf < scores.log_likelihood < 0


def above(below):
    return st.builds(
        Node, labels, st.lists(below | st.just("w"), min_size=1, max_size=5).map(tuple)
    )


labels = st.sampled_from(["S", "@S", "A^B", "A|<B>"])
nodes = st.recursive(st.builds(Node, labels, st.just(("w",))), above, max_leaves=12)


@given(nodes, st.booleans(), st.integers(0, 2), st.integers(0, 2))
def test_binarising_loses_nothing(tree, binarised, siblings, ancestors):
    settings = TreeSettings(False, False, False, binarised, siblings, ancestors, True)
    assert list(map(format_tree, assemble(binarise(tree, settings)))) == [format_tree(tree)]


def test_brackets_are_counted_by_the_conventions_of_evalb():
    gold, guess = oracle.treebank("""
        (TOP (S (NP (NP (N a)) (, ,)) (VP (V b) (PRT (RP c))) (X (. .))))
        (TOP (S (NP (N a)) (VP (N ,) (N b) (ADVP (RP c)) (. .))))
    """)
    assert compare(gold, guess) == (4, 5, 4, 2, 3)
