"""What some treebanks write among their words: bare traces, lemmas and sentence names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.notices import warn
from crpgram.corpus.trees import TRACE

_SAMPLE = 200
_TRACE = re.compile(r"\*(T|U|EXP|ICH|RNR|PPA|NOT|OP|PRO|pro|exp|con|arb|[?0])\*(-\d+)?|\*-\d+")
_MAY_HAVE_TRACES = re.compile(r"\s\*|\((SBAR|WH)\S*\s+0\b")
_NOUN_PHRASE = re.compile(r"NP\b")
_CLAUSE = re.compile(r"SBAR\b|WH(NP|ADVP|PP)\b")


def with_traces_marked(treebank: Treebank, text: str) -> Treebank:
    """Trees with no tags have bare traces. Each gets the node that tagged trees give it."""
    if TRACE in text or not _MAY_HAVE_TRACES.search(text):
        return treebank

    def marked(node: Node) -> Node:
        children = [
            Node(TRACE, (child,)) if isinstance(child, str) and _is_trace(child, node) else child
            for child in node.children
        ]
        return Node(node.label, tuple(children))

    return _mapped(treebank, marked)


def _is_trace(word: str, parent: Node) -> bool:
    """`*` and `0` are also words, so their place must be that of a trace."""
    if word == "*":
        return len(parent.children) == 1 and bool(_NOUN_PHRASE.match(parent.label))
    if word == "0":
        return parent.children[0] == word and bool(_CLAUSE.match(parent.label))
    return bool(_TRACE.fullmatch(word))


def without_extras(treebank: Treebank) -> Treebank:
    """The trees without a lemma after each word, or an `(ID ...)` after each sentence."""
    sample = treebank.items[:_SAMPLE]
    keeping = "the format 'trees' keeps them as words"
    if 2 * sum(map(_has_name, sample)) > len(sample):
        warn(f"left out each tree's (ID ...); {keeping}", treebank.source)
        trees = (Node("", tree.children[:-1]) if _has_name(tree) else tree for tree in treebank)
        treebank = replace(treebank, items=tuple(trees))
    groups = [words for tree in sample for words in _word_groups(tree)]
    couples = [words for words in groups if len(words) == 2]
    if len(couples) < max(4, 0.8 * len(groups)):
        return treebank
    alike = sum(word.casefold()[:2] == lemma.casefold()[:2] for word, lemma in couples)
    if 3 * alike < len(couples) or all(word == lemma for word, lemma in couples):
        return treebank
    warn(f"left out what seems to be a lemma after each word; {keeping}", treebank.source)
    return _mapped(treebank, _without_lemma)


def _has_name(tree: Node) -> bool:
    *rest, last = tree.children
    return bool(rest) and not tree.label and isinstance(last, Node) and last.label == "ID"


def _word_groups(node: Node) -> Iterator[list[str]]:
    """The words that stand directly under each node that has any."""
    if words := [child for child in node.children if isinstance(child, str)]:
        yield words
    for child in node.children:
        if isinstance(child, Node):
            yield from _word_groups(child)


def _without_lemma(node: Node) -> Node:
    is_couple = len(node.children) == 2 and all(isinstance(c, str) for c in node.children)
    return Node(node.label, node.children[:1]) if is_couple else node


def _mapped(treebank: Treebank, change: Callable[[Node], Node]) -> Treebank:
    """The treebank with each node changed, from the bottom up."""

    def changed(node: Node) -> Node:
        children = [child if isinstance(child, str) else changed(child) for child in node.children]
        return change(Node(node.label, tuple(children)))

    return replace(treebank, items=tuple(map(changed, treebank)))
