import gzip
import io
import subprocess
import sys
import zipfile

import pytest

from crpgram.corpus import reading
from crpgram.corpus.kinds import Instructions, Pair
from crpgram.corpus.reading import read
from crpgram.corpus.trees import leaves
from crpgram.corpus.writing import describe, from_plain, summary, to_plain
from crpgram.errors import CrpgramWarning, InputError

DAX = Instructions((Pair(("dax", "fep"), ("R", "R")),))
LINE = "IN: dax fep OUT: R R\n"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINE.encode()))))
    assert read("-") == DAX


def test_bundled_names(saved, tmp_path, monkeypatch):
    saved(LINE, "corpora/probes/first.txt")
    monkeypatch.setattr(reading, "bundled", lambda folder: tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    assert read("probes/first") == DAX
    with pytest.raises(InputError, match="did you mean 'probes/first'"):
        read("probes/frist")
    saved(LINE, "scan")
    assert read("scan") == DAX


def test_a_header_that_names_morphs_makes_a_word_list():
    assert read("wordforms") == read("wordforms", format="analyses")


def test_a_mistyped_format_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'conllu'"):
        read("scan", format="conll-u")


def test_a_folder_of_trees_is_read_in_order(saved, tmp_path):
    for name in ("01/b.mrg", "00/a.mrg", "README", ".hidden.mrg", "notes.txt"):
        saved(f"(S {name})", name)
    with pytest.warns(CrpgramWarning, match="left out 1 file"):
        assert [leaves(tree) for tree in read(tmp_path)] == [("00/a.mrg",), ("01/b.mrg",)]


@pytest.mark.parametrize(
    ("other", "cause"), [("*SUPPORT*\n" + LINE, "holds episodes"), ("(S a)", "one kind")]
)
def test_a_folder_holds_one_corpus(other, cause, saved, tmp_path):
    saved(LINE, "a.txt")
    saved(LINE, "b.txt")
    assert read(tmp_path).items == DAX.items * 2
    saved(other, "c.txt")
    with pytest.raises(InputError, match=cause):
        read(tmp_path)


def test_episodes_stay_apart(saved, tmp_path):
    first = read(saved(f"*SUPPORT*\n{LINE}*QUERY*\nIN: dax OUT: R\n", "a.txt"))
    second = read(saved("*QUERY*\nIN: a OUT: B\n*GRAMMAR*\nallowed outputs: B", "b.txt"))
    episodes = read(tmp_path)
    assert episodes == read([first, second]) == from_plain(to_plain(episodes))
    assert (episodes.kind, episodes.items[1].source) == ("episodes", second.source)
    assert episodes.for_testing().items == (first.for_testing(), second.for_testing())
    assert [item.symbols for item in episodes.declaring(("G",))] == [("G",), ("B", "G")]
    assert summary(episodes)["episodes"][0]["queries"] == [[["dax"], ["R"]]]
    assert "episodes: 2, pairs: 1, queries: 2" in describe(episodes)
    with pytest.raises(InputError, match="item 2"):
        read([first, ("a", "B")])


def test_an_installed_nltk_treebank(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    saved("( (S a) )", "corpora/treebank/combined/1.mrg")
    saved("a", "corpora/treebank/raw/1")
    with zipfile.ZipFile(tmp_path / "corpora/zipped.zip", "w") as archive:
        archive.writestr("zipped/1.mrg", "( (S a) )")
    assert read("nltk:treebank") == read("nltk:zipped") == read(["((S a))"])
    with pytest.raises(InputError, match=r"nltk\.downloader ptb"):
        read("nltk:ptb")


@pytest.mark.parametrize(
    "data",
    [
        DAX,
        DAX.items,
        [("dax fep", "R R")],
        [(["dax", "fep"], ["R", "R"])],
        [[["dax", "fep"], ["R", "R"]]],
        [{"commands": "dax fep", "actions": "R R"}],
        [LINE],
    ],
)
def test_python_pairs(data):
    assert read(data) == DAX


def test_other_python_data():
    from nltk import Tree

    assert read([]) == Instructions(())
    assert read([Tree("S", [Tree("N", ["a"]), "b"])]) == read(["(S (N a) b)"])
    assert read([[("a", "D"), ("b", "N")]]) == read(["a/D b/N"])
    assert read([[["a", "D"]]]) == read(["a/D"])
    assert read([["a", "b"]], format="text") == read(["a b"])


@pytest.mark.parametrize("bad", [("a", "b", "c"), ("a", None), ("", "X"), 3])
def test_a_bad_python_item_is_named(bad):
    with pytest.raises(InputError, match="item 2"):
        read([("a", "X"), bad])


def test_reading_imports_no_heavy_library():
    code = "import sys, crpgram.corpus.reading, crpgram.corpus.writing; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "nltk", "numba"}.isdisjoint(modules)
