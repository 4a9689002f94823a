import json

import pytest

from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.limits import MAX_DEPTH
from crpgram.corpus.reading import read
from crpgram.corpus.trees import clean, format_tree, from_nltk, tagged_leaves, to_nltk
from crpgram.corpus.writing import from_plain, to_plain
from crpgram.errors import InputError

RAW = "( (S-TPC=2 (NP-SBJ-1 (NP (-NONE- *))) (-LRB- -LRB-) (VP (V co-op) (-NONE- 0))))"


def test_clean_counts_what_it_removes():
    cleaned, removed = clean(read([RAW, "(X (-NONE- *))"]))
    assert [format_tree(tree) for tree in cleaned] == ["( (S (-LRB- -LRB-) (VP (V co-op))))"]
    assert removed == {"traces": 3, "empty_nodes": 3, "function_tags": 1, "empty_trees": 1}


def test_each_kind_of_cleaning_can_be_switched_off():
    treebank = read([RAW])
    assert clean(treebank, traces=False, function_tags=False)[0] == treebank
    assert tagged_leaves(clean(treebank, traces=False)[0].items[0]) == (
        ("*", "-LRB-", "co-op", "0"),
        ("-NONE-", "-LRB-", "V", "-NONE-"),
    )
    assert "S-TPC=2" in format_tree(clean(treebank, function_tags=False)[0].items[0])


def test_a_words_tag_is_cut_only_on_request():
    treebank = read(["(S-1 (NP-SBJ (N-NOM owls)) (VP-PRD hoot often))"])
    assert format_tree(clean(treebank)[0].items[0]) == "(S (NP (N-NOM owls)) (VP hoot often))"
    assert "(N owls)" in format_tree(clean(treebank, cut_tags=True)[0].items[0])


def test_the_deepest_tree_survives_every_walk():
    tree = Node("A-1", ("a", "b"))
    for _ in range(MAX_DEPTH - 1):
        tree = Node("A", (tree,))
    treebank = Treebank((tree,))
    assert from_nltk(to_nltk(tree)) == tree
    assert read([format_tree(tree)]) == treebank != clean(treebank)[0]
    assert from_plain(json.loads(json.dumps(to_plain(treebank)))) == treebank
    with pytest.raises(InputError, match="deeper"):
        from_nltk(Node("A", (tree,)))
