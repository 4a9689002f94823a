"""Corpora with training and test parts, and which files of a folder are data."""

import pytest

from crpgram.corpus.reading import fingerprint, read, read_like
from crpgram.corpus.writing import describe
from crpgram.errors import CrpgramWarning, InputError

pytestmark = pytest.mark.filterwarnings("error")

A, B = "IN: a OUT: A\n", "IN: b OUT: B\n"


def check_parts(source, **options):
    whole = read(source, **options)
    assert len(whole) == 2
    assert "parts: " in describe(whole)
    with pytest.raises(InputError, match=r"2 parts.*--split train"):
        whole.require_one_part()
    part = read(source, split="train", **options)
    part.require_one_part()
    assert part.items == read([A]).items
    assert len(read_like(part, source)) == 2
    read(source, split=",".join(whole.parts), **options).require_one_part()
    with pytest.raises(InputError, match="unknown part"):
        read(source, split="trial", **options)


@pytest.mark.parametrize(
    "names",
    [
        ("train/data.txt", "test/data.txt"),
        ("train.txt", "dev.txt"),
        ("Training.txt", "testing.txt"),
        ("myTrainSet1.txt", "valid_1.txt"),
        ("train_test/train.txt", "train_test/held-out.txt"),
        ("train.txt", "gen.txt"),
    ],
)
def test_names_of_files_give_parts(names, saved, tmp_path):
    saved(A, names[0])
    saved(B, names[1])
    check_parts(tmp_path)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("input,output,split\na,A,train\nb,B,gen\n", None),
        ("set\tinput\toutput\nTRAIN\ta\tA\ntest\tb\tB\n", None),
        ("a\tA\ttrain\nb\tB\ttest\n", "1,2"),
        ('{"in": "a", "out": "A", "meta": {"split": "train"}}\n{"in": "b", "out": "B"}', None),
        ('{"train": [["a", "A"]], "test": [{"in": "b", "out": "B"}]}', None),
        (
            '{"in": {"0": "a", "1": "b"}, "out": {"0": "A", "1": "B"},'
            '"s": {"0": "train", "1": "dev"}}',
            None,
        ),
    ],
)
def test_a_column_gives_parts(text, columns, saved):
    check_parts(saved(text), columns=columns)


def test_text_and_tags_have_parts_too(saved):
    assert read(saved("sentence,split\na b,train\nc,test\n", "a.csv")).parts == ("train", "test")
    text = "word\ttag\tset\na\tX\ttrain\n\nb\tY\tgen\n"
    assert read(saved(text), format="conll").parts == ("train", "gen")


def test_other_names_are_no_parts(saved, tmp_path):
    for name in ("latest.txt", "trainer.txt", "devil.txt"):
        saved(A, f"test/{name}")
    read(tmp_path).require_one_part()
    read(tmp_path / "test").require_one_part()
    read(saved("word,count,split\nox,3,test\ncat,4,test\n", "x.csv"), format="counts", split="test")
    with pytest.raises(InputError, match="no parts"):
        read(tmp_path / "test", split="train")


def test_notes_and_backups_are_left_out_but_data_is_not(saved, tmp_path):
    for name in ("study.txt", "study.txt~", "study.txt.bak", "study - Copy.txt", "study (1).txt"):
        saved(A, name)
    saved("Free for research.\n", "TERMS")
    saved(B, "terms.txt")
    saved("input\toutput\nb\tB\n", "terms.tsv")
    with pytest.warns(CrpgramWarning, match="left out 5"):
        assert read(tmp_path).items == read([A, B, B]).items


def test_files_are_named_as_they_were_typed(saved, tmp_path, monkeypatch):
    saved(A, "data/a.txt")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("data", "~/data"):
        corpus = read(name)
        assert corpus.files == {name: fingerprint(str(tmp_path / "data"))}
        assert corpus.origins[0].startswith(name)
