"""The scores, on cases small enough to count."""

import math

import numpy as np
import pytest

import crpgram
from crpgram.corpus.kinds import Text
from crpgram.families.adaptor.scores import score
from crpgram.fit import parts_of
from tests.families.adaptor.oracle import trace_of


def test_counts_are_pooled_over_lines():
    gold = Text((("the", "dog", "ran"), ("a", "dog"), ("no",)))
    found = [("thedog", "ran"), ("a", "d", "og"), ("n", "o")]
    scores = score(gold, found, np.array([-1.0, -2.0, -3.0]))
    counts = {
        "token": (2, 7, 6),
        "boundary": (2, 4, 3),
        "boundary_all": (8, 10, 9),
        "lexicon": (2, 7, 5),
    }
    for level, (right, given, wanted) in counts.items():
        assert scores[f"{level}_precision"] == pytest.approx(right / given)
        assert scores[f"{level}_recall"] == pytest.approx(right / wanted)
        assert scores[f"{level}_f"] == pytest.approx(2 * right / (given + wanted))
    assert scores.log_likelihood == -6 and scores.score == "token_f"


def test_a_token_must_be_in_the_right_place():
    scores = score(Text((("a", "ba"),)), [("ab", "a")], np.zeros(1))
    assert (scores.token_f, scores.lexicon_f) == (0, 0.5)


def test_the_best_alternative_counts(write):
    path = write("gold.tsv", "abcd\tab cd, a b cd\nxyz\tx yz, xyz\npq\tp q\n")
    gold = crpgram.read(path, format="analyses")
    scores = score(gold, [("a", "b", "cd"), ("xyz",), ("pq",)], np.zeros(3))
    assert (scores.boundary_precision, scores.boundary_recall) == (1, 2 / 3)


def test_text_without_gold_has_only_a_likelihood(learn):
    scores = learn("nursery", sweeps=2).evaluate(["thedog", "theball"])
    assert math.isnan(scores.token_f) and -100 < scores.log_likelihood < 0


def test_the_traced_f_is_that_of_the_chains_own_trees(learn):
    fit = learn("nursery", sweeps=3, prior="fixed", rules="S -> Word+\nWord -> <unit> <unit>?")
    nodes = trace_of(parts_of(fit)[2].chains[0].state)
    texts, found = map("".join, fit.corpus), []
    for name, start, stop, _ in nodes:
        if name == "S":
            text = next(texts)
            found.append([])
        else:
            found[-1].append(text[start:stop])
    scores = score(fit.corpus, found, np.zeros(len(found)))
    for name in ("token_f", "boundary_f"):
        assert fit.traces()[name][0, -1] == pytest.approx(scores[name])
