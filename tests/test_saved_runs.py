"""Runs saved by a release must open, answer and resume in every later one. Never rewrite them."""

import shutil
from pathlib import Path

import pytest

import crpgram

SAVED = Path(__file__).parent / "saved"
RUNS = {
    "format1-instructions": (None, "zup blicket wif kiki dax fep", "R R R Y G Y"),
    "format1-tsg": (
        None,
        "the cat took a nap",
        "(S (NP (D the) (N cat)) (VP (V took) (NP (D a) (N nap))))",
    ),
    "format1-hmm": (
        None,
        "a fish cleaned the apples .",
        "a/DT fish/NN cleaned/VBD the/DT apples/NNS ./.",
    ),
    "format1-segmenter": ("segmenter", "hereistheball", "here is the b al l"),
    "format2-instructions": (None, "zup blicket wif kiki dax fep", "R R R Y G Y"),
    "format2-terms": (None, "give the red cup to Ann", "give(red(cup), Ann)"),
    "format2-colloc": (None, "hereistheball", "here is the ball"),
    "format2-tsg": (
        None,
        "the cat took a nap",
        "(S (NP (D the) (N cat)) (VP (V took) (NP (D a) (N nap))))",
    ),
    "format2-hmm": (
        None,
        "a fish cleaned the apples .",
        "a/DT fish/NN cleaned/VBD the/DT apples/NNS ./.",
    ),
    "format2-word-classes": (None, "the cook can fish .", "the/C1 cook/C0 can/C3 fish/C0 ./C2"),
    "format2-pcfg": (
        None,
        "the cat took a nap",
        "(C5 (C0 (W0 the) (W1 cat)) (C3 (W2 took) (C0 (W0 a) (W1 nap))))",
    ),
    "format2-segmenter": (None, "hereistheball", "he reis the b a l l"),
    "format3-instructions": (None, "zup blicket wif kiki dax fep", "R R R Y G Y"),
    "format3-terms": (None, "give the red cup to Ann", "give(red(cup), Ann)"),
    "format3-tsg": (
        None,
        "the cat took a nap",
        "(S (NP (D the) (N cat)) (VP (V took) (NP (D a) (N nap))))",
    ),
    "format3-hmm": (
        None,
        "a fish cleaned the apples .",
        "a/DT fish/NN cleaned/VBD the/DT apples/NNS ./.",
    ),
    "format3-word-classes": (None, "the cook can fish .", "the/C0 cook/C0 can/C7 fish/C1 ./C2"),
    "format3-pcfg": (
        None,
        "the cat took a nap",
        "(C4 (C2 (W0 the) (W1 cat)) (C3 (W2 took) (C2 (W0 a) (W1 nap))))",
    ),
    "format3-segmenter": (None, "hereistheball", "he re is t he ball"),
    "format3-chunks": (
        None,
        "the cat took a nap",
        "(S (C (W the) (W cat)) (X (W took) (C (W a) (W nap))))",
    ),
    "format3-colloc-function-words": (None, "thedogisbig", "the dog is big"),
}


def test_every_saved_run_is_listed():
    """The run of outcomes needs its operations, and is tested with that model."""
    assert {path.name for path in SAVED.iterdir()} == {*RUNS, "format3-outcomes"}


@pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")
@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_opens_answers_and_resumes(name, tmp_path):
    model, text, best = RUNS[name]
    fit = crpgram.load(shutil.copytree(SAVED / name, tmp_path / name), model)
    before = fit.summary()
    assert before["finished"] and before["samples"] > 0
    assert fit.predict(text).best == best and fit.show()
    assert fit.traces()["log_joint"].shape == (before["chains"], before["sweeps"])
    fit.resume(before["sweeps"] + 3)
    assert crpgram.load(tmp_path / name, model).summary()["sweeps"] == before["sweeps"] + 3
