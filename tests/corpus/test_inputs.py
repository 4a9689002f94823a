"""The file that `predict --input` is given."""

import pytest

from crpgram.corpus.decoding import words
from crpgram.corpus.queries import read_inputs
from crpgram.corpus.reading import read

pytestmark = pytest.mark.filterwarnings("error")

PAIRS, TEXT = read([("dax", "R")]), read(["a b"])


def inputs(path, trained=PAIRS, has_tags=False, **options):
    found = read_inputs(str(path), trained, has_tags, **options)
    return [" ".join(words(given, 2000)) for _, given in found]


@pytest.mark.parametrize(
    "text",
    [
        "dax\n\ndax fep\n",
        "IN: dax OUT: R\nIN: dax fep OUT: R R\n",
        "IN: dax\nIN: dax fep\n",
        "*SUPPORT*\nIN: lug OUT: B\n*QUERY*\nIN: dax OUT: R\nIN: dax fep OUT:\n",
        "dax\tR\ndax fep\tR R\n",
        "dax,R\ndax fep,R R\n",
        "output;input\nR;dax\nR R;dax fep\n",
        "id,input\n1,dax\n2,dax fep\n",
        "input\ndax\ndax fep\n",
        '{"input": "dax", "output": "R"}\n{"input": "dax fep", "output": "R R"}\n',
        '{"input": "dax"}\n{"input": "dax fep"}\n',
        '[["dax", "R"], ["dax fep", "R R"]]',
    ],
)
def test_only_the_inputs_are_read(text, saved):
    assert inputs(saved(text, "a.csv" if text.startswith("input") else "a")) == ["dax", "dax fep"]


def test_a_file_is_read_as_the_training_corpus_was(saved):
    trained = read(
        saved("Sinn,Satz\nR,кот\n".encode("cp1251")), columns="Satz,Sinn", encoding="cp1251"
    )
    for encoding in ("cp1251", "utf-8"):
        assert inputs(saved("Sinn,Satz\nB,лев\n".encode(encoding)), trained) == ["лев"]
    assert inputs(saved("a,b\nb,c\n"), read([("a,c", "R")])) == ["a,b", "b,c"]


@pytest.mark.parametrize(
    ("trained", "text"),
    [(PAIRS, "{}\n"), (PAIRS, "IN: {} OUT: R\n"), (PAIRS, "{}\tR\n"), (TEXT, "{}\n")],
)
def test_a_long_line_does_not_stop_the_others(trained, text, saved):
    given = ["a", " ".join("a" * 1001), "a b"]
    assert inputs(saved("".join(map(text.format, given))), trained) == given


def test_gold_is_taken_off(saved):
    assert inputs(saved("cats\tcat s\ndogs\tdog s\n"), TEXT) == ["cats", "dogs"]
    assert inputs(saved("a/DT dog/NN\n"), TEXT, True) == ["a dog"]
    assert inputs(saved("(S (D a) (N dog))\n"), TEXT, True) == ["a dog"]
    assert inputs(saved("and/or\n"), TEXT, True) == ["and/or"]
