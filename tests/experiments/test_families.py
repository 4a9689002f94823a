"""The bench on the bundled models."""

import html

import pytest

import crpgram

QUICK = {"sweeps": 300, "chains": 2}


def test_on_a_word_with_two_senses_the_crp_beats_fixed_but_the_verdict_is_a_tie():
    with pytest.warns(crpgram.CrpgramWarning, match="fixed: "):
        result = crpgram.compare("two-senses", seeds=1, **QUICK)
    assert result["differences"][0]["log_likelihood_per_item"]["difference"] > 1
    assert result.verdict.startswith("no difference between crp and smoothed")


def test_the_priors_tie_on_miniscan():
    assert crpgram.compare("miniscan", seeds=1, **QUICK).verdict.startswith("no difference")


def test_the_bayes_factor_of_a_tiny_treebank_is_the_exact_one():
    trees = ["(S (A a) (B b))", "(S (A a) (B b))", "(S (B b) (A a))"]
    settings = {"cache.concentration": 1.0, "base.stop": 0.5}
    crp, fixed = (
        crpgram.start(trees, prior=prior, settings=settings).exact().posterior.log_evidence
        for prior in ("crp", "fixed")
    )
    estimate = crpgram.evidence(trees, settings=settings, draws=300, steps=2, jobs=1)
    assert estimate.log_evidence == pytest.approx(crp, abs=4 * estimate.standard_error)
    options = {"evidence": True, "draws": 300, "steps": 2, "settings": settings, "jobs": 1}
    result = crpgram.compare(trees, test=trees, sweeps=60, priors="crp,fixed", seeds=1, **options)
    factor = result["differences"][0]["log_bayes_factor"]
    assert factor["standard_error"] < 0.1
    assert factor["difference"] == pytest.approx(crp - fixed, abs=4 * factor["standard_error"])


def test_a_ladder_of_replicas_is_saved_resumed_and_reported(tmp_path):
    options = {"anneal": "none", "chains": 1, "settings": {"sampling.replicas": 3}}
    whole = crpgram.start("miniscan", sweeps=60, **options).resume()
    crpgram.start("miniscan", sweeps=30, **options).resume().save(tmp_path / "run")
    resumed = crpgram.load(tmp_path / "run").resume(60)
    assert resumed.traces()["log_joint"].tolist() == whole.traces()["log_joint"].tolist()
    crpgram.write_report(resumed, tmp_path / "run.html")
    assert "swap 2-3" in (tmp_path / "run.html").read_text("utf-8")


def test_a_report_draws_parses_as_trees(tmp_path):
    crpgram.write_report(crpgram.start("pets", sweeps=10).resume(), tmp_path / "pets.html")
    page = html.unescape((tmp_path / "pets.html").read_text("utf-8"))
    assert page.partition("Derivations")[2].count("<ul>") > 20


@pytest.mark.thorough
def test_replicas_of_an_instruction_model_sample_the_exact_posterior():
    pairs = [("dax", "R"), ("lug", "B"), ("dax fep", "R R")]
    ladder = {"replicas": 3, "hottest": 6.0, "thin": 1, "burn_in": 50}
    options = {"anneal": "none", "chains": 1, "sweeps": 4000, "settings": {"sampling": ladder}}
    fit = crpgram.start(pairs, "m1", **options).resume()
    sampled, exact = fit.predict("lug fep"), fit.exact().predict("lug fep")
    assert sum(abs(p - sampled.prob(output)) for output, p in exact.items()) / 2 < 0.03


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
def test_a_fixed_prior_that_cannot_learn_is_joined_by_a_fair_rival():
    result = crpgram.compare("errands", test="errands-test", sweeps=15, chains=1, seeds=2)
    assert list(result["priors"]) == ["crp", "fixed", "smoothed"]
    weak, fair, _ = result["differences"]
    assert weak["accuracy"]["better"] == "crp" and "weak rival" in weak["verdict"]
    assert fair["accuracy"]["better"] is None and result.verdict.startswith(fair["verdict"])
    assert "smoothed is an add-lambda HMM" in result.verdict
    alone = crpgram.start("errands", sweeps=15, chains=1, seed=1).resume().evaluate("errands-test")
    runs = result["priors"]["crp"]["by_seed"]
    assert runs[1]["log_likelihood"] == alone.log_likelihood != runs[0]["log_likelihood"]
    mean = (runs[0]["log_likelihood"] + alone.log_likelihood) / 2
    assert result["priors"]["crp"]["log_likelihood"] == pytest.approx(mean)
