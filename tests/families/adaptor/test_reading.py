"""What the learner sees of a corpus, and what it does not."""

import numpy as np
import pytest

import crpgram
from crpgram.corpus.kinds import Text
from crpgram.families.adaptor.units import Splitter, is_vowel, listed_vowels
from crpgram.fit import parts_of
from tests.families.adaptor.test_grammars import LETTERS, UNIGRAM


def lines_of(fit):
    data = parts_of(fit)[1]
    spans = data.lines[["start", "length"]].tolist()
    return [data.language.decode(data.text[start : start + n]) for start, n in spans]


@pytest.mark.parametrize("prior", ["pitman-yor", "smoothed"])
def test_gold_spaces_change_nothing_that_is_learned(prior, learn):
    gold = [" ".join(line) for line in crpgram.read("nursery")]
    spaced = learn(gold, "colloc", 5, prior=prior)
    solid = learn([line.replace(" ", "") for line in gold], "colloc", 5, prior=prior)
    assert np.array_equal(spaced.traces()["log_joint"], solid.traces()["log_joint"])
    assert spaced.predict("th edog").items() == solid.predict("thedog").items()
    assert "token_f" in spaced.traces() and "token_f" not in solid.traces()


def test_no_word_starts_with_a_combining_mark(learn):
    fit = learn(["किताब पढ़ो", "ɛ̃ q̃a", "👩‍👧a"], sweeps=2)
    assert lines_of(fit) == [("कि", "ता", "ब", "प", "ढ़ो"), ("ɛ̃", "q̃", "a"), ("👩‍👧", "a")]
    assert {output for output, _ in fit.predict("q̃ɛ̃").items()} <= {"q̃ɛ̃", "q̃ ɛ̃"}


def test_wordseg_lines_give_the_phones(learn, write):
    fit = learn(write("a.txt", "dh ax ;eword d ao g ;eword\nd ao ;esyll g ;eword\n"), sweeps=2)
    assert lines_of(fit) == [("dh", "ax", "d", "ao", "g"), ("d", "ao", "g")]
    for query in ("dhax", "dh ax", "dh ;eword ax ;eword"):
        assert {output for output, _ in fit.predict(query).items()} <= {"dhax", "dh ax"}


def test_terminals_of_several_letters_are_the_phones(write):
    grammar = write("g.lt", UNIGRAM + LETTERS + "1 1 L --> ab\n1 1 L --> bc")
    assert lines_of(crpgram.start(["aba bc", "abc"], grammar)) == [("ab", "a", "bc"), ("a", "bc")]
    assert lines_of(crpgram.start(["a b ab"], grammar)) == [("a", "b", "ab")]
    assert Splitter(["a", "ab"]).query(("abxa",)) == ("ab", "x", "a")


def test_py_cfgs_spaces_between_letters_are_not_gold(learn, write):
    assert "token_f" not in learn(["a b a", "b b"], write("g.lt", UNIGRAM + LETTERS), 2).traces()


@pytest.mark.parametrize(("repeats", "times"), [("tokens", 9), ("log", 4), ("types", 1)])
def test_a_word_list_may_have_counts(repeats, times, write):
    path = write("words.tsv", "word\tcount\nab\t8\nc\t1\nab\t1\n")
    lines = lines_of(crpgram.start(path, "morphology", settings={"repeats": repeats}))
    assert sorted(lines) == [("a", "b")] * times + [("c",)]


def test_vowels_may_be_phones_or_carry_accents():
    assert listed_vowels("aa iy", ["aa", "b"]) == {"aa", "iy"}
    assert listed_vowels("ai", ["a", "b"]) == {"a", "i"}
    assert is_vowel("á", {"a"}) and not is_vowel("ń", {"a"})


@pytest.mark.parametrize(
    "lines",
    [["t h e", "a d o g"], ["t h e", "a d o g", "c at", "h e n"], ["a dog", *["thecat"] * 3]],
)
def test_stray_spaces_and_spaced_letters_are_not_gold(lines, learn):
    fit = learn(lines, sweeps=2)
    assert "token_f" not in fit.traces() and np.isnan(fit.evaluate(lines).by_item.right).all()


def test_a_space_inside_a_word_is_no_unit(learn):
    corpus = Text((("ba lo", "to"), ("mi", "ba lo")))
    fit = learn(corpus, sweeps=2)
    assert lines_of(fit) == [tuple("baloto"), tuple("mibalo")]
    assert fit.evaluate(corpus).token_f == fit.evaluate(["balo to", "mi balo"]).token_f


def test_a_terminal_may_be_part_of_a_cluster(write):
    grammar = write("g.lt", UNIGRAM + "1 1 L --> क\n1 1 L --> ि")
    for line in ("क ि क", "किक"):
        assert lines_of(crpgram.start([line], grammar)) == [("क", "ि", "क")]
    assert Splitter(["s", "sh"]).query(("sh̃",)) == ("s", "h̃")
