"""Saved runs of the chunker and of the grammar with function words open, answer and resume."""

import shutil
from pathlib import Path

import pytest

import crpgram

RUNS = {
    "format3-chunks": (
        "the cat took a nap",
        "(S (C (W the) (W cat)) (X (W took) (C (W a) (W nap))))",
    ),
    "format3-colloc-function-words": ("thedogisbig", "the dog is big"),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_opens_answers_and_resumes(name, tmp_path):
    text, best = RUNS[name]
    fit = crpgram.load(shutil.copytree(Path(__file__).parent / "saved" / name, tmp_path / name))
    assert fit.predict(text).best == best and fit.show()
    total = fit.summary()["sweeps"] + 3
    fit.resume(total)
    assert crpgram.load(tmp_path / name).summary()["sweeps"] == total
