import itertools
import math

import pytest

from crpgram.kit.scoring.spelling import END, Spelling

KNOWN = ["a", "b", "ab", "ba", "aa", "Ab", "A", "bb", "aab", "AA", "bA"]
STRINGS = ["".join(own) for n in range(8) for own in itertools.product("abA", repeat=n)]


def test_the_new_words_share_nearly_all_the_probability_and_no_more():
    spelling = Spelling(KNOWN)
    assert 0.7 < sum(math.exp(spelling.log_new(w)) for w in STRINGS if w not in KNOWN) < 1


@pytest.mark.parametrize("ending", [["a"], ["b", "a"], ["a", END]])
def test_an_ending_that_was_drawn_already_is_not_paid_for_twice(ending):
    spelling = Spelling(KNOWN, str.islower)
    alike = [w for w in STRINGS if [*w.lower()[::-1], END][: len(ending)] == ending]
    assert 0.7 < sum(math.exp(spelling.log_prob(w, False, ending)) for w in alike) < 1


def test_any_character_can_be_spelt():
    spelling = Spelling(KNOWN)
    assert -math.inf < spelling.log_prob("猫") < spelling.log_prob("abab")
    kelvin, capital = (spelling.log_prob(letter, None, ["k"]) for letter in "\u212aK")
    assert -math.inf < kelvin < capital - 10
