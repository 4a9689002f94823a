import pytest

from crpgram.corpus.kinds import Tagged
from crpgram.corpus.reading import read


def row(index, word, upos="_", xpos="_"):
    return f"{index}\t{word}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t_\n"


CONLLU = (
    "# text = du pain\n"
    + row("1-2", "du")
    + row(1, "de", "ADP", "P")
    + row(2, "le", "DET", "D")
    + row(2.1, "elided")
    + "\n"
    + row(1, "10 000", "NUM", "N")
)


def test_the_tag_follows_the_last_slash(saved):
    corpus = read(saved("(/( 1/2/CD //SYM #/#\n"))
    assert corpus.items == (Tagged(("(", "1/2", "/", "#"), ("(", "CD", "SYM", "#")),)


def test_an_untagged_word_is_an_error(refused):
    refused("a/DT dog/NN\nthe/DT cat\n", 2, "'cat' is not word/TAG")


def test_conllu_keeps_syntactic_words(saved):
    first, second = read(saved(CONLLU))
    assert first == (("de", "le"), ("ADP", "DET"))
    assert second.words == ("10\xa0000",)
    assert read(saved(CONLLU), columns="xpos").items[0].tags == ("P", "D")


@pytest.mark.parametrize(
    ("last", "cause"),
    [(row(3, "x", "X"), "word number 2"), (row(2, "x"), "no upos"), ("2\tx\t_", "10 fields")],
)
def test_broken_conllu(last, cause, refused):
    refused(CONLLU + last, 8, cause)


@pytest.mark.parametrize(
    "text",
    [
        "The café shut, and we left.\nNobody came; it rained, too.\nAll 1,000 went home\n",
        "(1) The dog barked.\nIt ran (fast) and/or hid.\n",
        "[laughs] so it goes\n",
        "yuwanttusiD6bUk\nlUk\n#lUk\n",
    ],
)
def test_prose_is_text(text, saved):
    corpus = read(saved(text))
    assert corpus.kind == "text"
    assert [list(line) for line in corpus] == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("text", ["dax -> R\nlug -> B\n", "dax, R\nlug B\nwif, G\n"])
def test_what_could_be_pairs_is_text_only_on_request(text, saved, refused):
    refused(text, 1, "pairs or raw text")
    assert read(saved(text), format="text").kind == "text"
