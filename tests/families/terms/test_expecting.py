"""The regression from a sentence's words to the parts of its term."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from crpgram.families.terms.notation.layer import Example
from crpgram.families.terms.notation.syntax import Syntax
from crpgram.families.terms.prediction.expecting import Expectations, Expecting, parts_in

SETTINGS = Expecting(ridge=0.01, pairs=0.0, letters=0.0, stretch=5, most=100, steering=3.0)
read = Syntax().read
EXAMPLES = [
    Example(words, words, term, term)
    for verb, colour, thing in product(("get", "wash"), ("red", "blue"), ("cups", "teapots"))
    for words, term in [((verb, colour, thing), read(f"{verb}({colour}({thing}))"))]
]


def test_a_new_sentence_is_nearest_to_the_term_of_its_words():
    expected = Expectations(EXAMPLES[1:], SETTINGS).of(EXAMPLES[0].words)
    terms = ("get(red(cups))", "get(cups)", "get(red(red(cups)))", "get(blue(cups))")
    of_heads = expected.closeness([parts_in(read(term)) for term in terms])[:, 0]
    assert of_heads == pytest.approx([0, -1, -1, -2], abs=0.05)
    favours = np.log(expected.favours(["red", "blue", "Olga"]))
    assert favours == pytest.approx([3, -3, 0], abs=0.1)


def test_an_unseen_form_goes_by_its_letters():
    expected = Expectations(EXAMPLES, replace(SETTINGS, letters=1.0)).of(("get", "red", "teapot"))
    assert np.argmax(expected.favours(["cups", "teapots"])) == 1


def test_parts_beyond_the_limit_are_neutral():
    expected = Expectations(EXAMPLES, replace(SETTINGS, most=1)).of(EXAMPLES[0].words)
    assert len(expected.counts) == 1 and expected.favours(["cups"]) == [1]
