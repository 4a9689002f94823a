"""Corpora of outcomes."""

import json
import pickle

import pytest

import crpgram
from crpgram import InputError
from crpgram.corpus.writing import from_plain, summary, to_plain

ITEMS = [
    {"input": "add one", "world": {"b": 1.5, "a": ["x  y"]}, "output": [2, "2", None, True]},
    {"input": "add one", "world": [], "output": {"a": 1}},
]
LINES = "\n".join(map(json.dumps, ITEMS))


def test_a_world_marks_outcomes_and_every_value_keeps_its_type(saved):
    corpus = crpgram.read(saved(LINES, "c.jsonl"))
    assert summary(corpus)["items"] == [item | {"input": ["add", "one"]} for item in ITEMS]
    assert corpus.lines == (1, 2) and len({pair.input for pair in corpus}) == 2
    others = crpgram.read(ITEMS), crpgram.read(saved(json.dumps(ITEMS, indent=1), "c.json"))
    for other in (*others, from_plain(to_plain(corpus)), pickle.loads(pickle.dumps(corpus))):
        assert other == corpus


def test_without_a_world_the_format_says_so(saved):
    for name, text in (
        ("c.jsonl", '{"input": "two", "output": 2.0}'),
        ("c.tsv", "in\tout\ntwo\t2"),
    ):
        assert crpgram.read(saved(text, name)).kind == "instructions"
        assert crpgram.read(saved(text, name), format="outcomes").items[0].output == ("2",)


def test_named_columns_read_plain_pairs(saved):
    file = saved('{"input": "a", "world": "w", "output": "B"}', "c.jsonl")
    assert crpgram.read(file, columns="input,output").items == ((("a",), ("B",)),)


def test_a_broken_item_is_refused_or_skipped(saved):
    file = saved(LINES + '\n{"input": "go", "world": 1}', "c.jsonl")
    with pytest.raises(InputError, match="line 3: cannot tell which is the output"):
        crpgram.read(file)
    with pytest.warns(crpgram.CrpgramWarning, match="line 3"):
        assert len(crpgram.read(file, skip_broken=True)) == 2


def test_parts_are_kept_apart():
    items = [ITEMS[0] | {"split": "train"}, ITEMS[1] | {"split": "test"}]
    assert crpgram.read(items, split="test").items == crpgram.read(ITEMS).items[1:]
    with pytest.raises(InputError, match="must not be mixed"):
        crpgram.start(items, operations="lamps")
