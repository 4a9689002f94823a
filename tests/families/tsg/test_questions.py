"""The workbook's four questions: exact answers against the oracle, estimates against those."""

import math
from collections import Counter
from itertools import permutations, product

import pytest

import crpgram
from crpgram.errors import InputError
from tests.families.tsg import oracle

PRIORS = ["crp", "pitman-yor", "fixed"]


def exactly(text, prior="crp", **changes):
    model = oracle.model(prior=prior, **changes)
    return model.exact(model.prepare(oracle.treebank(text)))


def derivations(text, prior):
    trees = oracle.treebank(text)
    joint = oracle.enumerate_joint(trees, oracle.workbook_rules(trees), prior)
    return trees, oracle.marginal(joint, 0)


def shown(fragment):
    if isinstance(fragment, str):
        return f'"{fragment}"'
    label, below = fragment
    return f"({label} {' '.join(map(shown, below))})" if below else label


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("text", [oracle.REPEATS, oracle.WIDE])
def test_exact_answers(text, prior):
    (trees, joint), posterior = derivations(text, prior), exactly(text, prior)
    for cuts, probability in joint.items():
        found = posterior.log_probability(oracle.marked(trees, cuts))
        assert found == pytest.approx(math.log(probability))
    evidence = sum(joint.values())
    assert posterior.log_evidence == pytest.approx(math.log(evidence))
    best = posterior.log_probability(posterior.best_derivations())
    assert best == pytest.approx(math.log(max(joint.values())))
    counts = Counter()
    for cuts, probability in joint.items():
        for fragment in oracle.fragments_of(trees, cuts):
            counts[shown(fragment)] += probability / evidence
    assert posterior.expected_counts() == pytest.approx(dict(counts))


@pytest.mark.parametrize("prior", PRIORS)
def test_estimates_approach_the_exact_answers(prior):
    trees = oracle.treebank(oracle.REPEATS)
    settings = oracle.settings(base__kind="treebank", sampling__samples=700)
    fit = crpgram.start(
        trees, "tsg-workbook", prior=prior, sweeps=2000, chains=2, settings=settings
    )
    estimate, exact = fit.resume().posterior, fit.exact().posterior
    assert estimate.best_derivations() == exact.best_derivations()
    counts = estimate.expected_counts()
    for fragment, count in exact.expected_counts().items():
        assert counts.get(fragment, 0) == pytest.approx(count, abs=0.12)
    assert estimate.log_likelihoods(trees) == pytest.approx(exact.log_likelihoods(trees), abs=0.05)


def test_the_workbook_model_escapes_its_modes_by_default():
    trees = oracle.treebank("(S (NP (N dogs)) (VP (V sleep))) (S (NP (N cats)) (VP (V sleep)))")
    fit = crpgram.start(trees, "tsg-workbook").resume()
    counts = fit.posterior.expected_counts()
    for fragment, count in fit.exact().posterior.expected_counts().items():
        assert counts.get(fragment, 0) == pytest.approx(count, abs=0.25)


@pytest.mark.parametrize("prior", PRIORS)
def test_held_out_probability_is_a_ratio_of_evidences(prior):
    """For a tree of one node, where no draw of its own could change the next."""
    text = "(S (S (S a))) (S (S a) b)"
    before, after = exactly(text, prior), exactly(text + "(S a)", prior)
    expected = after.log_evidence - before.log_evidence
    assert before.log_likelihoods("(S a)")[0] == pytest.approx(expected)


def test_the_search_for_the_best_derivation_goes_beyond_the_samples():
    """Under the fixed prior each site is cut on its own, with probability 0.6, so all is best."""
    fit = crpgram.start(
        "pets", "tsg-workbook", prior="fixed", sweeps=5, settings={"base.stop": 0.6}
    )
    assert "*" not in "".join(fit.resume().posterior.best_derivations())


def test_only_the_alpha_form_is_exchangeable():
    posterior = exactly("(S a) (S b) (S c)")
    orders = list(permutations(["(S a)", "(S a)", "(S b)"]))
    by_alpha = {round(posterior.log_probability(order), 9) for order in orders}
    by_beta = {round(posterior.log_probability(order, beta=0.3), 9) for order in orders}
    assert len(by_alpha) == 1
    assert len(by_beta) > 1
    p = oracle.workbook_rules(oracle.treebank("(S a) (S b) (S c)"))(("S", ("a",)))
    expected = p * (0.3 * p) * (0.3 * p + 0.7 / 2)
    assert posterior.log_probability("(S a) (S b) (S a)", 0.3) == pytest.approx(math.log(expected))


def test_binarised_derivations_read_back_as_they_were_written():
    posterior = exactly("(S (A a) (A a) b (A a))", trees__binarise=True, base__kind="treebank")
    form = "(S ({}A a) ({}@S ({}A a) ({}@S b ({}A a))))"
    scores = [posterior.log_probability(form.format(*ms)) for ms in product(("", "*"), repeat=5)]
    assert posterior.log_probability(posterior.best_derivations()) == pytest.approx(max(scores))
    assert math.log(sum(map(math.exp, scores))) == pytest.approx(posterior.log_evidence)
    assert posterior.log_probability("(S (*A a) (*A a) b (*A a))") == pytest.approx(scores[-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [("(*S (A a) (A a))", "begin at the root"), ("(S (A a) (@S (A a)))", "no @ node")],
)
def test_impossible_marks_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        exactly(oracle.REPEATS).log_probability(text)


def test_exact_inference_refuses_what_it_cannot_do():
    with pytest.raises(InputError, match="too many to enumerate"):
        exactly(oracle.REPEATS * 10)
    with pytest.raises(InputError, match=r"a number for base\.stop"):
        exactly(oracle.REPEATS, base__stop="beta(1, 1)")
