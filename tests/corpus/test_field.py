"""The layouts that other tools of the field write. field/expected.json has their readings."""

import csv
import io
import json
import warnings
from pathlib import Path

import pytest

from crpgram.corpus.reading import read, read_like
from crpgram.corpus.trees import clean, leaves
from crpgram.corpus.writing import from_plain, summary, to_plain
from crpgram.errors import CrpgramWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")

FIELD = Path(__file__).parent / "field"
EXPECTED = json.loads((FIELD / "expected.json").read_text())
TAGGED = read(FIELD / "ok.tagged")
WORDS = tuple(sentence.words for sentence in TAGGED)


def heard(source, **options):
    """The corpus, or None, and all that was said about it."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return read(source, **options), [str(warning.message) for warning in caught]
        except InputError as error:
            return None, [error.cause]


@pytest.mark.parametrize("name", EXPECTED)
def test_each_sample_has_its_right_reading(name):
    expected = dict(EXPECTED[name])
    expected.pop("or_says", None)
    corpus, said = heard(FIELD / name, columns=expected.pop("flags", [None])[-1])
    if "says" in expected:
        assert expected["says"] in said[0].replace(name, "")
    else:
        assert {key: summary(corpus)[key] for key in expected} == expected


def vertical(row, top=""):
    blocks = (
        "".join(
            row.format(n=n, w=w, t=t) + "\n" for n, (w, t) in enumerate(zip(*s, strict=True), 1)
        )
        for s in TAGGED
    )
    return top + "\n".join(blocks)


def table(*rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


LISTS = [(list(words), list(tags)) for words, tags in TAGGED]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", vertical("{w}\t{t}\t", "# saved today\n# by hand\n")),
        ("a.txt", vertical("{n}\t{w}\t{t}\tO", "# sent_id = 1\n")),
        ("a.txt", vertical("{w}   {t}  B-NP", "-DOCSTART- -X- O\n\n")),
        ("a.csv", vertical('"{w}";{t}').replace("\n\n", "\n;\n")),
        ("a.csv", vertical("x,{t},{w}", "lemma,POS,word\n").replace("\n\n", "\n,,\n")),
        ("a.txt", (FIELD / "ok.tagged").read_text().replace("/", "_")),
        ("a.json", json.dumps([{"words": w, "ner_tags": w, "upos": t} for w, t in LISTS])),
        ("a.json", json.dumps({"tokens": WORDS, "tags": [tags for _, tags in LISTS]})),
        ("a.csv", table(("", "tokens", "pos_tags"), *((7, *row) for row in LISTS))),
        ("a.csv", table(("tokens", "tags"), *LISTS).replace("', '", "' '")),
    ],
    ids=lambda value: value[:12],
)
def test_tagged_text_reads_alike_in_every_layout(name, text, saved):
    assert heard(saved(text, name))[0] == TAGGED
    assert heard(saved(text, name), format="words")[0].items == WORDS


def test_the_columns_of_one_word_a_line(saved, refused):
    assert read(FIELD / "conll2000.txt", columns=3).items[0].tags == ("B-NP", "I-NP", "B-VP", "O")
    assert read(FIELD / "conll2000.txt", columns=1).items == WORDS
    text = vertical("{w} {t} O")
    assert read(saved(text + "# # O\n")).items[-1].words[-1] == "#"
    refused(text + "lost O\n", 15, "expected 3 cells")


def test_tags_may_be_numbers_and_must_match_the_words():
    assert read([{"tokens": ["New York"], "tags": [3]}]).items == ((("New\xa0York",), ("3",)),)
    with pytest.raises(InputError, match="item 1: there are 2 words but 1 tags"):
        read([{"tokens": ["a", "b"], "tags": [3]}])


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", table(["text"], ["yes, a; b"], ["# two"]), None),
        ("a.csv", table(["id", "Sentence"], [1, "yes, a; b"], [2, "# two"]), None),
        ("a.txt", table(["n", "said"], [1, "yes, a; b"], [2, "#\ntwo"], delimiter="\t"), "said"),
        ("a.csv", "text\nyes, a; b\n# two\n", None),
        ("a.txt", "1\tyes, a; b\n2\t# two\n", 2),
        ("a.jsonl", '{"text": "yes, a; b"}\n{"text": "# two"}', None),
        ("a.jsonl", '{"a": {"b": "yes, a; b"}}\n{"a": {"b": "# two"}}', "a.b"),
    ],
)
def test_one_column_is_text(name, text, columns, saved):
    assert read(saved(text, name), columns=columns).items == (("yes,", "a;", "b"), ("#", "two"))


def test_a_chat_transcript_gives_its_spoken_words(saved):
    text = (
        "@Begin\n*CHI:\t<I wan(t)> [/] &-um 0do ba@b +... \x1510_20\x15\n%com:\tnot\n\tthis\n"
        "*MOT:\txxx .\n*MOT:\t(.) no: [= shouts] ,\n\tice+cream !\n"
    )
    with pytest.warns(CrpgramWarning, match="line 5: left out 1"):
        assert read(saved(text)).items == (("I", "want", "ba"), ("no", "icecream"))


def test_list_cells(saved, refused):
    rows = [("in", "out"), (["it's", "a\xa0b"], []), (("x",), [1, 2]), (["y"], [3, 4])]
    with pytest.warns(CrpgramWarning, match="lists"):
        first, second, _ = read(saved(table(*rows)))
    assert (first, second) == ((("it's", "a\xa0b"), ()), (("x",), ("1", "2")))
    refused(table(*rows, ("['a' ... 'z']", [])), 5, "are lists")


def test_conllu_without_tags_is_text(saved):
    assert read(saved("1\t_\t_" + "\t_" * 7 + "\n2\tb" + "\t_" * 8)).items == (("_", "b"),)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(S (NP-SBJ *) (VP said (SBAR 0 (S (NP *T*-1) won 0))))", "said won 0"),
        ("(E (N 2) * (E (N 0) (OP *) (N *x*)))", "2 * 0 * *x*"),
        ("( (IP (N rain) (.)) (ID BOOK,1.2))", "rain ."),
        ("(S (NP the dog) (VP saw it) (PP at ten) (PP in May))", "the dog saw it at ten in May"),
    ],
)
def test_only_words_count_as_words_in_trees(text, words, saved):
    assert " ".join(leaves(clean(heard(saved(text))[0])[0].items[0])) == words


@pytest.mark.parametrize(
    ("text", "kind", "doubt"),
    [
        ("dax\tR\nlug\tB\n\nwif\tG\nzup\tY\n", "instructions", "--format conll"),
        ("one\t1\ntwo\t2\nten\t10\n", "instructions", "--format counts"),
        ("1\ta b\n2\tb c\n3\ta c\n", "instructions", "--columns 2"),
        ("Satz\tSinn\ndax\tR\nlug\tB\ndax fep\tR R\nlug fep\tB B\n", "instructions", "Satz,Sinn"),
        ("MOT: see the duck\nCHI: duck\n", "text", "--format chat"),
        ("Speaker 1: see the duck\nSpeaker 2: duck\n", "text", "--format chat"),
        ("1. the dog ran\n2. a cat sat\n", "text", "numbered"),
        ("Examples\n(1a) the dog ran\n(1b) 2 cats sat\n", "text", "numbered"),
        ("utt_01 the dog ran\nutt_02 a cat sat\n", "text", "numbered"),
        ("1 dog\n2 cat\n3 owl\n", "text", "numbered"),
        ("a. the dog ran\nb. a cat sat\n", "text", "bullets"),
        ("[MOT] see the duck\n[CHI] duck\n", "text", "transcript"),
        ("1. dax\tR\n2. lug\tB\n3. dax fep\tR R\n", "instructions", "numbered"),
        ("1 dog 70\n2 cat 50\n", "text", "several numbers"),
        ('(example (utterance "a b") (formula (f x)))\n', "text", "logical forms"),
        ("a|D cat|N sat|V.\n\nit|P ran|V\n".replace("|", "\\"), "text", "word/TAG"),
        ("[S [NP it] [VP ran]]\n[S [NP we] [VP hid]]\n", "text", "square brackets"),
    ],
)
def test_a_doubtful_reading_is_refused_until_an_option_settles_it(text, kind, doubt, saved):
    corpus, (said,) = heard(saved(text))
    assert corpus is None
    assert doubt in said
    settled = read(saved(text), **{"format": "text"} if kind == "text" else {"columns": "1,2"})
    assert (settled.kind, len(settled)) == (kind, len(list(filter(None, text.split("\n")))))


@pytest.mark.parametrize(
    "text",
    [
        "<s> a dog </s>\n<s> it ran </s>\n",
        "we ran\nit hid\n\nyou sat\nI ate\n",
        "I_RUN\nI_HOP\n",
        "w1 w7 w2\nw3 w1\n",
        "2 + 3\n4 * 1 + 2\n",
    ],
)
def test_plain_lines_get_no_warning(text, saved):
    assert read(saved(text)) == read(saved(text), format="text")


def test_xml_is_refused(refused):
    refused('\n<s n="1">\n<w pos="N">a</w>\n</s>\n', 2, "XML")
    refused("<!DOCTYPE html>\n<p>a, b</p>", 1, "XML", format="words")


def test_a_folder_gets_one_warning_of_each_kind(saved, tmp_path):
    for name in ("cats.txt", "dogs.txt", "owls.txt"):
        saved("*MOT:\txxx .\n*MOT:\tyes .\n", name)
    corpus, (said,) = heard(tmp_path)
    assert len(corpus) == 3
    assert "no clear words" in said and "2 more" in said


def test_a_treebanks_folder_gives_each_sentence_once(saved, tmp_path):
    for name in ("x-train.conllu", "x-test.conllu", "not-to-release/x.conllu", "x-train.txt"):
        saved((FIELD / "two-tagsets.conllu").read_text(), name)
    corpus, said = heard(tmp_path)
    assert len(corpus) == 4
    assert "left out 2" in said[0]
    assert corpus.parts == ("test", "test", "train", "train")


def test_a_test_is_read_as_its_training_corpus_was(saved):
    path = FIELD / "two-tagsets.conllu"
    trained = from_plain(to_plain(read(path, columns="xpos", encoding="koi8-r")))
    assert read_like(trained, path) == trained
    assert read_like(trained, path, columns="upos") == read(path)
    assert read_like(trained, FIELD / "ok.tagged") == TAGGED
    for encoding in ("koi8-r", "utf-8"):
        assert read_like(trained, saved("да/X".encode(encoding))).items[0].words == ("да",)
    assert read_like(read(FIELD / "blank.txt", format="text"), FIELD / "ok.tagged") == TAGGED


def test_chat_marks_are_removed(saved):
    said = (
        "well, \u2308ok\u2309 \u21abb-b\u21abboy run$v \u2039a \u02c8dog\u203a \xb0here\xb0 "
        "\u230a2 \x02\x01my\x02\x02 it's xxx, \u0915\u093f\u0924\u093e\u092c?"
    )
    expected = "well ok boy run a dog here my it's \u0915\u093f\u0924\u093e\u092c"
    assert " ".join(read(saved(f"*MOT:\t{said}\n")).items[0]) == expected
    lines = ["MOT: a dog", "Child 2: yes"]
    assert read_like(read(lines, format="chat"), lines, format="words") == read(["a dog", "yes"])


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("mark", "/_")
def test_one_token_a_line_makes_sentences(between, mark, saved):
    blocks = ("\n".join(map(mark.join, zip(*sentence, strict=True))) for sentence in TAGGED)
    assert heard(saved(between.join(blocks)))[0] == TAGGED


def test_class_labels_as_numpy_prints_them(saved):
    text = "id,tokens,pos_tags\n0,['the' 'owl'],[12  7]\n1,\"['oh'\n 'owl']\",[ 0 21]\n"
    assert [tags for _, tags in read(saved(text, "a.csv"))] == [("12", "7"), ("0", "21")]
