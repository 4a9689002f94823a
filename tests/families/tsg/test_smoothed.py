import math

import pytest

import crpgram

TREES = [
    "(S (NP (N dogs)) (VP (V chase) (NP (D the) (N cats))))",
    "(S (NP (N cats)) (VP (V chase) (NP (D the) (N dogs))))",
]


@pytest.mark.parametrize("model", ["tsg", "tsg-workbook"])
def test_the_smoothed_prior_is_the_pcfg_of_labels_with_their_parents(model, tmp_path):
    """Subjects are bare and objects are not. The bare PCFG pays a half for each.

    Seen twice in one shape, a label with a parent gives it (2 + 1/2) / (2 + 1).
    """
    (file := tmp_path / "two.mrg").write_text("\n".join(TREES))
    settings = {"base.novelty": 1e-9}
    bare = crpgram.start(file, prior="fixed", sweeps=1, settings=settings).resume()
    crpgram.train(file, model, prior="smoothed", settings=settings, out=tmp_path / "run")
    fit = crpgram.load(tmp_path / "run")
    gain = fit.evaluate(file).log_likelihood - bare.evaluate(file).log_likelihood
    assert gain == pytest.approx(4 * math.log(5 / 6 * 2), abs=1e-4)
    assert fit.predict("dogs chase the cats").best == TREES[0]
    assert fit.warnings == []


def test_a_label_borrows_the_rules_of_its_other_contexts(tmp_path):
    (file := tmp_path / "two.mrg").write_text("\n".join(TREES))
    fit = crpgram.start(file, prior="smoothed", sweeps=1, settings={"base.novelty": 1e-9}).resume()
    swapped = "(S (NP (D the) (N dogs)) (VP (V chase) (NP (N cats))))"
    seen, unseen = fit.posterior.log_likelihoods([TREES[0], swapped])
    assert seen - unseen == pytest.approx(2 * math.log(5), abs=1e-4)
