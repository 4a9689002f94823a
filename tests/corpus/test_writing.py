"""A corpus reads back as it was written; and any bytes give a corpus or our own error."""

import csv
import gzip
import io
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
from crpgram.corpus.trees import format_tree
from crpgram.corpus.writing import describe, from_plain, summary, to_plain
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


def line(item, suffix):
    if suffix == "conllu":
        rows = enumerate(zip(*item, strict=True), 1)
        return "".join(f"{n}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for n, (form, tag) in rows)
    if isinstance(item, Pair):
        return " ".join(("IN:", *item.input, "OUT:", *item.output))
    if isinstance(item, Tagged):
        return " ".join(map("/".join, zip(*item, strict=True)))
    return format_tree(item) if isinstance(item, Node) else " ".join(item)


def written(corpus, suffix):
    if suffix in ("json", "jsonl"):
        rows = [{"input": " ".join(given), "output": " ".join(meant)} for given, meant in corpus]
        return json.dumps(rows, indent=1) if suffix == "json" else "\n".join(map(json.dumps, rows))
    if suffix in ("csv", "tsv"):
        table = csv.writer(text := io.StringIO(), delimiter="," if suffix == "csv" else "\t")
        table.writerows([("input", "output"), *(map(" ".join, item) for item in corpus)])
        return text.getvalue()
    lines = [line(item, suffix) for item in corpus]
    if getattr(corpus, "queries", None):
        lines = ["*SUPPORT*", *lines, "*QUERY*", *(line(item, suffix) for item in corpus.queries)]
        lines += ["*GRAMMAR*", "allowed outputs: " + " ".join(corpus.symbols)]
    return "\n".join(lines)


@pytest.mark.parametrize("name", CORPORA)
@settings(seeded, max_examples=40)
@given(data=st.data())
def test_round_trips(name, data, tmp_path):
    corpus = data.draw(CORPORA[name])
    text = written(corpus, name.split(".")[1]).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    assert read(tmp_path / name, format="text" if corpus.kind == "text" else None) == corpus
    assert from_plain(json.loads(json.dumps(to_plain(corpus)))) == corpus
    assert summary(corpus)["kind"] in describe(corpus)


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
