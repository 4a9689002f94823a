"""The interpreter, through models whose every word is clamped."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crpgram
from crpgram.families.instructions.language.encoding import Ragged
from crpgram.families.instructions.sampler.channel import log_edit_ceiling, log_edits, make_channel
from crpgram.families.instructions.settings import Observation

pytestmark = pytest.mark.filterwarnings("ignore::crpgram.CrpgramWarning")

SCAN = [
    *(f"{verb} -> I_{verb.upper()}" for verb in ("walk", "look", "run", "jump")),
    *(f"{side} -> I_TURN_{side.upper()}" for side in ("left", "right")),
    "turn -> (nothing)",
    "u1 u2 -> [u2] [u1] (rank 1)",
    "u1 opposite u2 -> [u2] [u2] [u1] (rank 1)",
    "u1 around u2 -> [u2] [u1] [u2] [u1] [u2] [u1] [u2] [u1] (rank 1)",
    "x1 twice -> [x1] [x1] (rank 2)",
    "x1 thrice -> [x1] [x1] [x1] (rank 2)",
    "x1 and x2 -> [x1] [x2] (rank 3)",
    "x1 after x2 -> [x2] [x1] (rank 3)",
]
LETTERS = ["a -> A", "b -> B", "c -> C"]
PLAIN = "x1 x2 -> [x1] [x2] (rank 1)"


def knowing(rules):
    return crpgram.train([], settings={"clamp": rules}, sweeps=2, chains=1)


def test_the_scan_grammar_gives_all_of_scan():
    commands = crpgram.read("scan")
    assert knowing(SCAN).evaluate(commands.select(range(0, len(commands), 37))).accuracy == 1


@pytest.mark.parametrize(
    ("rules", "sentence", "output"),
    [
        (["x1 k x2 -> [x1] [x2] [x1] (rank 2)", PLAIN], "a k b k c", "A B A C A B A"),
        (["u1 k x2 -> [u1] [x2] [u1] (rank 2)", PLAIN], "a k b k c", "A B C B A"),
        (["x1 f -> [x1] [x1] (rank 2)", PLAIN], "a b f", "A B A B"),
        (["u1 f -> [u1] [u1] (rank 2)", PLAIN], "a b f", "A B B"),
        (["p x1 -> C [x1] C (rank 2)", PLAIN], "a p b", "A C B C"),
        (["x1 k x2 -> [x2] (rank 2)", PLAIN], "a b k c", "C"),
        (["u1 x2 -> [x2] [u1] [u1] (rank 1)"], "a b c", "C B B A A"),
        (["x1 n -> (nothing) (rank 2)", PLAIN], "a n", ""),
        (["x1 k x2 -> [x1] [x2] [x1] (groups right) (rank 2)", PLAIN], "a k b k c", "A B C B A"),
        (
            ["( x1 ) -> [x1]", "u1 f -> [u1] [u1] (rank 2)", PLAIN],
            "( a ( b c ) f ) f",
            "A B C B C " * 2,
        ),
        (["p x1 , x2 -> [x2] [x1] (rank 2)", PLAIN], "p p a , b , c", "C B A"),
        (["x1 if x2 else x3 -> [x2] [x3] [x1] (rank 2)", PLAIN], "a a if b else c", "B C A A"),
        (["p u1 u2 u3 -> [u3] [u1] (rank 2)", PLAIN], "p a b c b", "C A B"),
        (["x1 k x2? -> [x2] C [x1] (rank 2)", PLAIN], "a b k", "C A B"),
        (["r x1 -> last([x1]) middle([x1]) rev([x1]) (rank 2)", PLAIN], "r a b c", "C B C B A"),
        (["r x1 -> butfirst([x1]) first([x1]) butlast([x1]) (rank 2)", PLAIN], "r a b", "B A A"),
        (
            ["d -> D (class 2)", "x1 s -> [x1] {A | class 2: B B} (head x1) (rank 2)", PLAIN],
            "d s s",
            "D B B B B",
        ),
    ],
)
def test_slots_ranks_and_ties(rules, sentence, output):
    answer = knowing(LETTERS + rules).predict(sentence)
    assert (answer.items(), answer.notes) == ([(output.strip(), 1.0)], ())


def test_an_ill_formed_input_gets_its_parts_and_a_note():
    answer = knowing([*LETTERS, PLAIN, "x1 k x2 -> [x2] [x1] (rank 2)"]).predict("k a b k")
    assert answer.items() == [("A B", 0.0)]
    assert "cannot read" in answer.notes[0]


def test_an_exploding_output_is_refused():
    fit = knowing(SCAN)
    assert len(fit.predict("jump" + " twice" * 13).best.split()) == 2**13
    with pytest.raises(crpgram.InputError, match="longer than the limit"):
        fit.predict("jump" + " twice" * 40)


def test_an_answer_that_may_be_too_long_says_so():
    known = {"clamp": ["a -> A", "x1 f -> " + "[x1] " * 9]}
    fit = crpgram.train([("a", "A")], settings=known, sweeps=50)
    answer = fit.predict("a f f f f unseen")
    assert "longer than the limit" in answer.notes[1]
    assert sum(p for _, p in answer.items()) < 0.995
    with pytest.warns(crpgram.CrpgramWarning, match="count as wrong because they are longer"):
        assert knowing(SCAN).evaluate([("jump" + " twice" * 40, "I_JUMP")]).accuracy == 0


def test_the_longest_input():
    assert knowing([*LETTERS, PLAIN]).predict(["a"] * 1000).best == " ".join("A" * 1000)


CHANNEL = make_channel(Observation("edit", 0.1, 0.1, 0.2, 0.15, False), 2)


def log_edit(meant, seen):
    both = (Ragged.cut(np.array(output, np.int16), [len(output)]) for output in (meant, seen))
    return log_edits(CHANNEL, *both)[0]


@pytest.mark.parametrize("meant", [(), (0,), (0, 1, 1)])
def test_the_channel_sums_to_one(meant):
    strings = (seen for length in range(11) for seen in itertools.product((0, 1), repeat=length))
    assert sum(math.exp(log_edit(meant, seen)) for seen in strings) == pytest.approx(1, abs=1e-5)


@given(st.lists(st.integers(0, 1), max_size=60), st.lists(st.integers(0, 1), max_size=8))
def test_the_ceiling_bounds_the_channel(meant, seen):
    assert log_edit(meant, seen) <= log_edit_ceiling(CHANNEL, len(meant), len(seen))
    for alike in (meant, [0] * len(meant)):
        assert log_edit(alike, alike) <= log_edit_ceiling(CHANNEL, len(alike), len(alike))


def test_a_long_output_neither_overflows_nor_vanishes(rng):
    output = rng.integers(2, size=600)
    assert 600 * math.log(0.9 * 0.65) < log_edit(output, output) < 0
