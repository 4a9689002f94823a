import pytest

from crpgram.corpus.kinds import Node
from crpgram.corpus.limits import MAX_DEPTH, MAX_SENTENCE
from crpgram.corpus.reading import read
from crpgram.corpus.trees import format_tree, leaves
from crpgram.errors import CrpgramWarning

TREE = "(S (NP (D the) (N dog)) (VP (V said) (S (NP it) (VP ran))))"
INDENTED = "(S\n  (NP (D the) (N dog))\n  (VP (V said)\n    (S (NP it) (VP ran))))"
LAYOUTS = {
    "line": TREE,
    "indented": INDENTED,
    "penn": "( " + INDENTED + " )",
    "shifted": "\t" + INDENTED.replace("\n", "\n\t"),
}


@pytest.mark.parametrize(
    "text",
    [
        f"{TREE}{TREE}",
        f"   {TREE}\n\n\n{INDENTED}",
        f"{TREE} {TREE}".replace(" ", "\n"),
        f"{TREE}\n{TREE}".replace("(", "( ").replace(")", " )"),
        f"{TREE}\n{TREE}".replace(" (VP", "\n(VP"),
        f"{INDENTED}\n{INDENTED}".replace("  ", "\xa0\xa0"),
        f"*x* header (c) *x*\n# one (\n{TREE} ; fine\n<s id=2>\n%% two\n{TREE}\n</s>",
    ],
)
def test_layout_does_not_matter(text, saved):
    assert [format_tree(tree) for tree in read(saved(text))] == [TREE, TREE]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(NP the dog)", ("the", "dog")),
        ("(S (# #)\n  (: ;) (CD 10\xa0000) (X 1\\/2))", ("#", ";", "10\xa0000", "1\\/2")),
        ("(S (SYM \\) (N a))", ("\\", "a")),
        ("(S (L \\() (N f\\(x\\)) (R \\)))", ("(", "f(x)", ")")),
    ],
)
def test_odd_words(text, expected, saved):
    assert [leaves(tree) for tree in read(saved(text))] == [expected]


def test_an_empty_root_label_is_kept(saved):
    assert read(saved("((A|B^C+ a))")).items == (Node("", (Node("A|B^C+", ("a",)),)),)


def damaged(tree):
    """The tree with each bracket left out, and with each doubled."""
    for at, character in enumerate(tree):
        if character in "()":
            yield tree[:at] + tree[at + 1 :]
            yield tree[:at] + character + tree[at:]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_wrong_bracket_is_laid_to_its_tree(layout, saved, refused):
    tree = LAYOUTS[layout]
    whole = read(saved(tree)).items
    for broken in damaged(tree):
        text = "\n".join([tree, broken, tree, tree])
        refused(text, tree.count("\n") + 2, "")
        with pytest.warns(CrpgramWarning, match="skipped 1 broken"):
            corpus = read(saved(text), skip_broken=True)
        assert (corpus.items, corpus.skipped) == (whole * 3, 1), broken


def test_a_missing_bracket_is_not_mistaken_for_a_limit(refused):
    refused("\n".join([TREE, TREE[:-1], *[TREE] * 500]), 2, "lacks a ')'")


def test_two_faults_do_not_cancel(refused):
    refused("\n".join([TREE, TREE[:-1], TREE, TREE + ")"]), 2, "lacks a ')'")


@pytest.mark.parametrize(
    ("line", "cause"),
    [("(S (NP) (VP ran))", "is empty"), ("a note", "outside any tree"), ("(())", "no label")],
)
def test_other_faults(line, cause, refused):
    refused(f"{TREE}\n{line}\n{TREE}", 2, cause)


def test_limits(saved, refused):
    assert len(read(saved("(A " * MAX_DEPTH + "a" + ")" * MAX_DEPTH))) == 1
    refused("(A " * (MAX_DEPTH + 1) + "a" + ")" * (MAX_DEPTH + 1), 1, "deeper than the limit")
    refused("(A " + "(B b)" * (MAX_SENTENCE + 1) + ")", 1, "limit of 1,000")
