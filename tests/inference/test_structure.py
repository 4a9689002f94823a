"""A run on raw text warns if, and only if, it has learned nothing."""

import random

import pytest

import crpgram
from tests.thorough import thorough

SETTINGS = {
    "colloc": {},
    "chunks": {},
    "word-classes": {"tags": 4},
    "hmm": {"tags": 4},
    "pcfg": {"categories": 4, "classes": 4, "search.edits": 0},
}


def lines(is_ordered, count=70):
    """Pairs of a common letter and a rare one; or the same letters in any order."""
    rng, found = random.Random(0), []
    for _ in range(count):
        line = [x for _ in range(3) for x in (rng.choice("aab"), rng.choice("cdefgh"))]
        found.append(" ".join(line if is_ordered else rng.sample(line, len(line))))
    return found


def remarks(text, model, prior=None):
    options = {"sweeps": 25, "chains": 1, "prior": prior, "settings": SETTINGS[model]}
    summary = crpgram.start(text, model, **options).resume().summary()
    return " ".join(summary["warnings"]), " ".join(summary["notes"])


@pytest.mark.parametrize("model", ["colloc", "chunks", "word-classes", "hmm", thorough("pcfg")])
def test_only_shuffled_text_has_no_structure(model):
    warnings = remarks(lines(False), model)[0]
    assert "no structure" in warnings and "more sweeps" not in warnings
    assert "structure" not in " ".join(remarks(lines(True), model))


def test_a_prior_that_learns_nothing_finds_no_structure():
    assert "no structure" in remarks(lines(True), "word-classes", "fixed")[0]


def test_punctuation_is_no_credit_to_the_chunker():
    assert "no structure" in remarks([f"{line} ." for line in lines(False)], "chunks")[0]


def test_a_tiny_corpus_is_not_judged():
    warnings, notes = remarks(lines(False, 10), "chunks")
    assert "structure" not in warnings and "too small to tell" in notes


def test_a_tagger_that_was_given_tags_is_not_judged():
    tagged = [" ".join(f"{word}/T" for word in line.split()) for line in lines(False)]
    summary = crpgram.start(tagged, "hmm", sweeps=25, chains=1).resume().summary()
    assert "structure" not in " ".join(summary["warnings"] + summary["notes"])
