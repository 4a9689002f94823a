"""`skip_broken`, in every format."""

import pytest

from crpgram.corpus.reading import read
from crpgram.corpus.writing import describe, from_plain, to_plain
from crpgram.errors import CrpgramWarning, InputError

WORD = "1\ta\t_\tX" + "\t_" * 6 + "\n\n"
FORMS = {
    "in-out": ("", "IN: a OUT: A\n", "IN: b\n"),
    "csv": ("input,output\n", "a,A\n", '"b,B\n'),
    "tsv": ("input\toutput\n", "a\tA\n", "b\tB\tC\n"),
    "jsonl": ("", '{"in": "a", "out": "A"}\n', '{"in": "b", "ou\n'),
    "json": ("", '["a", "A"]\n', '["b", "B"]["c", "C"]\n'),
    "trees": ("", "(S (N a))\n", "(S (N b)\n"),
    "tagged": ("", "a/X b/Y\n", "St. b/Y\n"),
    "conllu": ("", WORD, "# lost\n" + WORD.replace("1", "3")),
    "conll": ("", "a X\n\n", "b Y\n" * 1001 + "\n"),
    "text": ("", "a b\n", "b " * 1001 + "\n"),
    "chat": ("", "*MOT:\ta .\n", "lost its speaker\n"),
    "wordseg": ("", "a ;eword\n", "b c\n"),
    "counts": ("", "3 a\n", "b\n"),
    "analyses": ("", "ab\ta b\n", "b\n"),
}


@pytest.mark.parametrize("format", FORMS)
def test_a_broken_item_is_refused_or_skipped(format, saved, refused):
    top, good, bad = FORMS[format]
    text, line = top + good * 2 + bad + good, (top + good * 2).count("\n") + 1 + ("#" in bad)
    refused(text, line, "", format=format)
    with pytest.warns(CrpgramWarning, match=rf"skipped 1 broken item\(s\): line {line} "):
        corpus = read(saved(text), format=format, skip_broken=True)
    assert corpus == read(saved(top + good * 3), format=format)
    assert "skipped: 1" in describe(from_plain(to_plain(corpus)))


def test_python_data_is_skipped_too_but_not_a_whole_corpus(refused):
    with pytest.warns(CrpgramWarning, match="item 2"):
        assert read([("a", "A"), ("", "B")], skip_broken=True).skipped == 1
    refused("IN: a\nIN: b\n", 1, "no OUT:", skip_broken=True)


def test_a_model_may_find_more_items_broken(saved):
    path = saved("*SUPPORT*\nIN: a OUT: A\nIN: b OUT: B\nIN: c OUT: C\n*QUERY*\nIN: d OUT: D\n")
    with pytest.raises(InputError, match=r"line 2, line 4.*no term"):
        read(path).without({2: "no term", 0: "no term"})
    with pytest.warns(CrpgramWarning, match="line 3"):
        kept = read(path, skip_broken=True).without({1: "no term"})
    assert (kept.lines, kept.skipped, len(kept.queries)) == ((2, 4), 1, 1)
