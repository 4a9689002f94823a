"""The commands, as a user would type them."""

import json

import pytest

from crpgram.cli import main

QUICK = ["--sweeps", "20", "--chains", "2"]
SYLLABLES = ["--model", "colloc-syllables", "--vowels", "aeiouy"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    return run


def test_from_training_to_a_report(run, tmp_path):
    assert json.loads(run("train", "nursery", *SYLLABLES, *QUICK, "--out", "r", "--json"))
    run("resume", "r", "--sweeps", "25")
    assert "big" in run("predict", "r", "thedogisbig")
    shown = run("show", "r")
    assert all(f"{name}: " in shown for name in ("Colloc3", "Word", "Nucleus"))
    assert "(Word" in run("show", "r", "thedog")
    scores = json.loads(run("evaluate", "r", "nursery-test", "--json"))
    assert all(0 < scores[f"{level}_f"] <= 1 for level in ("token", "boundary", "lexicon"))
    run("report", "r", "--out", "r.html")
    assert "token_f" in (tmp_path / "r.html").read_text("utf-8").replace("token F", "token_f")


def test_compare_includes_the_smoothed_rival(run):
    said = run("compare", "nursery", "--test", "nursery-test", *SYLLABLES, *QUICK, "--seeds", "1")
    assert "smoothed" in said and "n-gram" in said
