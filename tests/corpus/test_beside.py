"""What a corpus keeps beside its items: places, categories, phones, counts and analyses."""

import json
from dataclasses import replace

import pytest

from crpgram.corpus.reading import read
from crpgram.corpus.writing import from_plain, to_plain
from crpgram.errors import CrpgramWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")


def reopened(corpus):
    return from_plain(json.loads(json.dumps(to_plain(corpus))))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("input\toutput\tCategory\na\tA\tseen\nb\tB\nc\tC\tnew one\n", {}),
        ("category,source,target\nseen,a,A\n,b,B\nnew one,c,C\n", {}),
        ("\na\tA\tseen\nb\tB\t\nc\tC\tnew one\n", {"columns": "1,2,3"}),
        (
            '\n{"in": "a", "out": "A", "category": "seen"}\n{"in": "b", "out": "B"}\n'
            '{"in": "c", "out": "C", "category": "new one"}',
            {},
        ),
    ],
)
def test_categories_and_lines_follow_their_items(text, options, saved):
    path = saved(text)
    corpus = read(path, **options)
    assert corpus.categories == reopened(corpus).categories == ("seen", "", "new one")
    part = corpus.select([2, 0]).for_testing()
    assert part.categories == ("new one", "seen")
    assert str(part.error(0, "bad")) == f"{path}, line 4: bad"
    assert str(reopened(part).error(1, "bad")) == f"{path}: item 2: bad"
    assert replace(corpus, items=corpus.items[:1]).categories == ()


def test_places_in_episodes_and_folders(saved, tmp_path):
    episode = read(saved("*SUPPORT*\nIN: a OUT: A\n*QUERY*\nIN: b OUT: B\n", "episode"))
    assert (episode.error(0, "").line, episode.for_testing().error(0, "").line) == (2, 4)
    saved("one line\n", "texts/a.txt")
    last = saved("\nand another\n", "texts/b.txt")
    assert str(read(tmp_path / "texts").select([1]).error(0, "bad")) == f"{last}, line 2: bad"


@pytest.mark.parametrize("format", [None, "words", "wordseg"])
def test_wordseg_lines_keep_their_phones(format, saved):
    corpus = read(saved("s iy ;esyll ;eword dh ax;eword\n\nk ae t ;eword\n"), format=format)
    assert corpus.items == (("siy", "dhax"), ("kaet",))
    assert corpus.units == ((("s", "iy"), ("dh", "ax")), (("k", "ae", "t"),))
    assert reopened(corpus).select([1]).units == corpus.units[1:]


@pytest.mark.parametrize(
    "text",
    [
        "  120 walked\n7 n\n3 1990\n",
        "walked\t120\nn\t7\n1990\t3",
        'word,n\n"walked",120\nn,7\n1990,3',
    ],
)
def test_a_word_list_keeps_its_counts(text, saved):
    corpus = reopened(read(saved(text), format="counts"))
    assert (corpus.items, corpus.counts) == ((("walked",), ("n",), ("1990",)), (120, 7, 3))


def test_gold_analyses_keep_their_alternatives(saved):
    path = saved("walked\twalk ed, walked\nran\trun ed\ntalks\ttalk @@s\n")
    with pytest.warns(CrpgramWarning, match="line 2: 1 word"):
        corpus = reopened(read(path, format="words"))
    assert corpus.items == (("walk", "ed"), ("ran",), ("talk", "s"))
    assert corpus.analyses[:2] == ((("walk", "ed"), ("walked",)), (("run", "ed"),))
    assert read(path, format="words", columns=1).items == (("walked",), ("ran",), ("talks",))


def test_raw_strings_may_look_like_anything(saved):
    text = "(z 6 b7\n#lUk\n6 dOgi\nIN: a,b\n"
    assert read(saved(text), format="words") == read(saved(text), format="text")
    with pytest.raises(InputError, match="line 2: a count"):
        read(saved("3 a\n0 b\n"), format="counts")


@pytest.mark.parametrize(
    "text",
    [
        'Pilot,,\n,,\nFreq,note,Word,\n"1,300",x, walked ,\n7.0,,#,\n',
        "sep=;\nword;count\nwalked;1 300\n;\n#;7\n",
        "# saved today\n1300 walked\n7 #\n",
    ],
)
def test_a_word_list_may_be_saved_by_a_spreadsheet(text, saved):
    corpus = read(saved(text, "list.csv"), format="counts")
    assert (corpus.items, corpus.counts) == ((("walked",), ("#",)), (1300, 7))


def test_a_count_that_is_not_clear_is_refused(refused):
    refused("word,count\nwalked,1.300\n", 2, "a count is a whole number", format="words")
    refused("3 a\n4 b\n5 c d\n", 3, "expected a word and its count", format="counts")


@pytest.mark.parametrize("text", ['cats,"cat s, ca ts"\nox,ox\n', "cat s, ca ts;cats\nox;ox\n"])
def test_analyses_may_be_saved_by_a_spreadsheet(text, saved):
    assert read(saved(text), format="words").items == (("cat", "s"), ("ox",))


@pytest.mark.parametrize(
    "text",
    [
        "walked walk ed\ncats cat s\n",
        "walked walk ed, walked\ncats cat s, cats\n",
        "walked\twalk-ed\ncats\tcat-s\n",
        "walked\twalk + ed\ncats\tcat + s\n",
        "walked\twalk|ed\ncats\tcat|s\n",
        "Walked\twalk ed\nCats\tcat s\n",
        "walked\twalk:walk_V ed:+PAST\ncats\tcat:cat_N s:+PL ~:+GEN\n",
        "walked\twalk/STM ed/SUF\ncats\tcat/STM s/SUF\n",
    ],
)
def test_gold_analyses_read_alike_however_they_are_cut(text, saved):
    corpus = read(saved(text), format="words")
    assert corpus.items == tuple(first for first, *_ in corpus.analyses)
    assert corpus.items == (("walk", "ed"), ("cat", "s"))


def test_analyses_that_restore_letters_are_recognised(saved):
    path = saved("baking\tbake @@ing\ncarried\tcarry @@ed\nstopped\tstop @@ed\n")
    with pytest.warns(CrpgramWarning, match="do not spell"):
        assert read(path, format="words") == read(path, format="analyses")


def test_a_damaged_list_or_table_does_not_pass_for_words(refused):
    refused("12 walked\nwalking\n3 jumped\n", 2, "its count", format="words")
    refused("Wort\tMorphe\ncats\tcat s\ndogs\tdog s\n", 1, "a header", format="words")
    refused("walked 12.5\ncats 3.25\n", 1, "whole number", format="words")
    refused("IN: a OUT: A\nIN: b OUT: B\n", 1, "these are pairs", format="words")
    refused("a_DT dog_NN\nit_PRP ran_VBD\nSt. Wug_NNP ran_VBD\n", 3, "TAG", format="words")


def test_unspaced_text_may_have_a_stray_space():
    assert read(["getit", "you likeadog", "no", "thespoon", "hereitis"]).is_unspaced
    assert not read(["get it", "no"]).is_unspaced
    assert not read(["3 cats", "5 dogs"], format="counts").is_unspaced
