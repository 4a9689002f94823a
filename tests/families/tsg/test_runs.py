"""Whole runs, from Python and from the command line."""

import json
import math

import numpy as np
import pytest

import crpgram
from crpgram.cli import main
from tests.families.tsg import oracle

RAW = "( (S (NP-SBJ-1 (-NONE- *)) (VP (V go) (NP-TMP (N now)))))\n( (S (-NONE- *)))\n"


@pytest.mark.parametrize("sampler", ["flip", "blocked"])
@pytest.mark.parametrize("prior", ["crp", "pitman-yor", "fixed"])
def test_a_resumed_run_is_the_unbroken_one_bit_for_bit(prior, sampler, tmp_path):
    def start():
        return crpgram.start(
            "pets", prior=prior, sweeps=40, chains=1, settings={"sampler": sampler}
        )

    broken = start()
    for sweep in broken.sweeps():
        if sweep.number == 13:
            break
    broken.save(tmp_path / "run")
    resumed, whole = crpgram.load(tmp_path / "run").resume(), start().resume()
    assert resumed._run.chains[0].trace == whole._run.chains[0].trace
    assert resumed.posterior.expected_counts() == whole.posterior.expected_counts()


def test_unused_fragments_are_forgotten(rng):
    model = oracle.model(prior="fixed", sampler="both")
    data = model.prepare(oracle.treebank("(S" + " (A (B a) (B b))" * 12 + ")"))
    state = model.init(data, rng)
    for _ in range(500):
        model.sweep(state, rng, 1.0)
    assert len(state.fragments.slots) <= 32 * len(state.nodes)


def test_the_cache_predicts_held_out_trees_better_than_the_fixed_prior():
    pets = crpgram.read("pets")
    train, test = pets.select(range(30)), pets.select(range(30, 40))
    fits = [crpgram.start(train, prior=prior).resume() for prior in ("crp", "fixed")]
    cached, fixed = (fit.evaluate(test) for fit in fits)
    assert cached.log_likelihood > fixed.log_likelihood + 10
    assert cached.f1 > 0.9
    assert '(VP (V "took") (NP (D "a") (N "nap")))' in fits[0].posterior.expected_counts(30)


def test_what_cleaning_removed_is_reported():
    fit = crpgram.start(oracle.treebank(RAW), sweeps=5).resume()
    assert "2 traces, 3 empty nodes, 1 function tags, 1 empty trees" in fit.show()
    assert any("nothing but traces" in warning for warning in fit.warnings)
    assert fit.predict("go now").best == "( (S (VP (V go) (NP (N now)))))"
    keep = {"trees.keep_traces": True, "trees.keep_function_tags": True}
    fit = crpgram.start(oracle.treebank(RAW), sweeps=5, settings=keep).resume()
    assert "NP-SBJ-1" in fit.predict("* go now").best


def test_exports_to_nltk():
    import nltk

    fit = crpgram.start(oracle.treebank("(S a) (S (S a) b (S a))"), "tsg-workbook", sweeps=1)
    posterior = fit.resume().exact().posterior
    fragments = {str(tree): probability for tree, probability in posterior.to_nltk()}
    as_a_tree = np.exp(posterior.log_likelihoods("(S a)"))[0]
    assert fragments["(S a)"] * (1 - fit.settings["base"]["novelty"]) == pytest.approx(as_a_tree)
    assert "(S (S ) b (S a))" in fragments
    (parse,) = nltk.ViterbiParser(posterior.to_pcfg()).parse(["a", "b", "a", "b", "a"])
    assert parse.prob() > 0


def test_the_four_questions_from_the_command_line(tmp_path, capsys):
    def ask(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    corpus, run, marked = tmp_path / "tiny.mrg", tmp_path / "run", tmp_path / "marked.mrg"
    corpus.write_text(oracle.WIDE)
    ask("train", corpus, "--model", "tsg-workbook", "--out", run)
    best = ask("derivations", run, "--exact")
    marked.write_text("\n".join(best["derivations"]))
    assert ask("derivations", run, marked) == best
    assert ask("derivations", run, marked, "--beta", 0.5) != best
    evidence = ask("show", run, "--exact")["grammar"]["log_evidence"]
    assert best["log_probability"] < evidence < best["log_probability"] + math.log(32)
    counts = [entry["count"] for entry in ask("fragments", run, "--exact", "--top", 3)]
    assert counts == sorted(counts, reverse=True)
    assert len(counts) == 3
    assert ask("generate", run, "--count", 4) == ask("generate", run, "--count", 4)
