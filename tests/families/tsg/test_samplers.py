"""Both samplers against enumeration."""

import math

import numpy as np
import pytest

from crpgram.checks import total_variation
from crpgram.errors import InputError
from crpgram.families.tsg import state as chain
from crpgram.families.tsg.binarising import Label, Rule
from tests.breaking import broken
from tests.families.tsg import oracle

PRIORS = ["crp", "pitman-yor", "fixed"]
SAMPLERS = ["flip", "blocked"]


def problem(text, kind, **changes):
    trees, model = oracle.treebank(text), oracle.model(base__kind=kind, **changes)
    data = model.prepare(trees)
    if kind == "workbook":
        rules = oracle.workbook_rules(trees)
    else:
        rules = oracle.treebank_rules(trees, math.exp(data.base.log_rule(Rule(Label("A"), "a"))))
    return model, data, oracle.enumerate_joint(trees, rules, model.prior, model.cache.concentration)


def draws(model, data, rng, sweeps=30_000, temperature=1.0):
    state, found = model.init(data, rng), []
    for _ in range(sweeps):
        model.sweep(state, rng, temperature)
        tables = sum(state.seating.restaurants["tables"].tolist())
        found.append((tuple(state.nodes["cut"][data.sites].tolist()), tables))
    return zip(*found, strict=True)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("text", "kind", "prior"),
    [*((oracle.REPEATS, "treebank", prior) for prior in PRIORS), (oracle.WIDE, "workbook", "crp")],
)
def test_derivations_and_tables_follow_the_posterior(text, kind, prior, sampler, rng):
    # The workbook's P0 is so small that, with a low concentration, a chain would rarely move.
    alpha = 300.0 if kind == "workbook" else oracle.ALPHA
    model, data, joint = problem(
        text, kind, prior=prior, sampler=sampler, cache__concentration=alpha
    )
    cuts, tables = draws(model, data, rng)
    assert total_variation(oracle.marginal(joint, 0), cuts) < 0.02
    assert total_variation(oracle.marginal(joint, 1), tables) < 0.02


def test_a_ratio_that_accepts_every_derivation_fails(rng, monkeypatch):
    monkeypatch.setattr(chain, "redraw_trees", broken(chain.redraw_trees, "log_new - log_old", "0"))
    model, data, joint = problem(oracle.REPEATS, "treebank", sampler="blocked")
    cuts, _ = draws(model, data, rng, 5000)
    assert total_variation(oracle.marginal(joint, 0), cuts) > 0.08


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_temperature_flattens_the_derivations_exactly(sampler, rng):
    model, data, joint = problem(oracle.REPEATS, "treebank", sampler=sampler)
    posterior = oracle.marginal(joint, 0)
    cuts, _ = draws(model.for_tempering(), data, rng, temperature=2.0)
    assert total_variation({z: p**0.5 for z, p in posterior.items()}, cuts) < 0.02
    assert total_variation(posterior, cuts) > 0.1  # so a wrong ratio would be noticed
    state = model.init(data, rng)
    expected = posterior[tuple(state.nodes["cut"][data.sites].tolist())]
    assert model.log_tempered(state) == pytest.approx(math.log(expected))


def test_tempering_refuses_a_discount():
    with pytest.raises(InputError, match=r"cache\.discount"):
        oracle.model(prior="pitman-yor").for_tempering()


@pytest.mark.parametrize(("prior", "steps"), [("crp", 1), ("pitman-yor", 3), ("fixed", 1)])
def test_evidence_draws_are_unbiased(prior, steps, rng):
    text = oracle.REPEATS + "(S (A a) (A a))"
    model, data, joint = problem(text, "treebank", prior=prior, sampler="both")
    weights = np.exp([model.log_evidence_draw(data, rng, steps) for _ in range(1000)])
    error = weights.std() / math.sqrt(len(weights))
    assert weights.mean() == pytest.approx(sum(joint.values()), abs=4 * error + 1e-15)
    assert error < 0.06 * weights.mean()


def test_the_evidence_averages_over_a_hyperprior(rng):
    def evidence(alpha):
        model = oracle.model(base__kind="treebank", cache__concentration=alpha)
        return math.exp(model.exact(model.prepare(trees)).log_evidence)

    trees = oracle.treebank("(S (S (S a))) (S (S a))")
    quantiles = -np.log1p(-(np.arange(60) + 0.5) / 60)
    model = oracle.model(base__kind="treebank", cache__concentration="gamma(1, 1)")
    data = model.prepare(trees)
    weights = np.exp([model.log_evidence_draw(data, rng, 1) for _ in range(600)])
    expected = np.mean([evidence(float(alpha)) for alpha in quantiles])
    assert weights.mean() == pytest.approx(expected, abs=4 * weights.std() / math.sqrt(600))


def test_the_log_joint_is_that_of_the_seating(rng):
    """With a table for each customer there is one seating, so the oracle has the same number."""
    model, data, joint = problem(oracle.REPEATS, "treebank", prior="pitman-yor")
    state, checked = model.init(data, rng), 0
    for _ in range(300):
        model.sweep(state, rng, 1.0)
        rooms, cuts = state.seating.restaurants, tuple(state.nodes["cut"][data.sites].tolist())
        if rooms["tables"].sum() == rooms["customers"].sum():
            expected = joint[cuts, rooms["tables"].sum()]
            assert model.log_joint(state) == pytest.approx(math.log(expected))
            checked += 1
    assert checked > 10
