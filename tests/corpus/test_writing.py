"""What we write, we read back the same; and any bytes give a corpus or our own error."""

import json
import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crpgram.corpus.formats.table import FORMATS
from crpgram.corpus.kinds import Instructions, Node, Pair, Tagged, TaggedText, Text, Treebank
from crpgram.corpus.reading import read
from crpgram.corpus.writing import describe, from_plain, summary, to_plain, write
from crpgram.errors import CrpgramWarning, InputError

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def several(elements, least=1):
    return st.lists(elements, min_size=least, max_size=4).map(tuple)


word = st.text("aZ0é語#;:,|/\\()[{\"'*-", min_size=1, max_size=3)
pairs = several(st.builds(Pair, several(word), several(word, 0)))
tree = st.recursive(
    st.builds(Node, word, several(word)),
    lambda below: st.builds(Node, word, several(below | word)),
    max_leaves=4,
)
tagged = several(st.tuples(word.filter(lambda w: w != "#"), st.sampled_from(["N", "PRP$", ":"])))
tagged_text = st.builds(TaggedText, several(tagged.map(lambda s: Tagged(*zip(*s, strict=True)))))
CORPORA = {
    **dict.fromkeys(
        ["a.txt", "a.txt.gz", "a.csv", "a.tsv", "a.json", "a.jsonl"], st.builds(Instructions, pairs)
    ),
    "episode.txt": st.builds(Instructions, pairs, queries=pairs, symbols=st.just(("R", "B"))),
    "a.mrg": st.builds(Treebank, several(tree | tree.map(lambda node: Node("", (node,))))),
    "a.tagged": tagged_text,
    "a.conllu": tagged_text,
    "text.txt": st.builds(Text, several(several(word))),
}


@pytest.mark.parametrize("name", CORPORA)
@settings(seeded, max_examples=40)
@given(data=st.data())
def test_round_trips(name, data, tmp_path):
    corpus = data.draw(CORPORA[name])
    write(corpus, tmp_path / name)
    assert read(tmp_path / name, format="text" if corpus.kind == "text" else None) == corpus
    assert from_plain(json.loads(json.dumps(to_plain(corpus)))) == corpus
    assert summary(corpus)["kind"] in describe(corpus)


def test_a_lossy_write_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot hold"):
        write(read([("OUT:", "X")]), tmp_path / "a.txt")
    assert not list(tmp_path.iterdir())


def test_the_saved_layout_is_fixed():
    saved = {"kind": "treebank", "source": "a", "items": [["S", ["N", "x"], "y"]], "skipped": 0}
    assert from_plain(saved) == read(["(S (N x) y)"])
    saved = {"kind": "instructions", "source": "a", "items": [["x y", ""]]}
    assert from_plain(saved | {"queries": None, "symbols": ""}) == read([("x y", "")])
    with pytest.raises(InputError, match="damaged"):
        from_plain(saved)


SAMPLES = [path.read_bytes() for path in sorted((Path(__file__).parent / "forms").glob("[a-z]*"))]


@st.composite
def damaged_samples(draw):
    sample = draw(st.sampled_from(SAMPLES))
    at = draw(st.integers(0, len(sample)))
    noise = draw(
        st.binary(max_size=2) | st.text('()[]{}",;:\t\n\\/# a1', max_size=6).map(str.encode)
    )
    return sample[:at] + noise + sample[at + draw(st.integers(0, 40)) :]


@settings(seeded, max_examples=400)
@given(st.binary(max_size=40) | damaged_samples(), st.booleans())
def test_any_bytes_give_a_corpus_or_an_input_error(tmp_path, data, skip_broken):
    path = tmp_path / "corpus"
    path.write_bytes(data)
    for format in (None, *FORMATS):
        with (
            suppress(InputError),
            warnings.catch_warnings(action="ignore", category=CrpgramWarning),
        ):
            corpus = read(path, format=format, skip_broken=skip_broken)
            assert from_plain(json.loads(json.dumps(to_plain(corpus)))) == corpus
