"""From a derivation's events, and the labels of the tables that it joins, to a tree."""

from __future__ import annotations

from collections.abc import Iterator

from crpgram.corpus.kinds import Node, Words
from crpgram.corpus.limits import MAX_DEPTH
from crpgram.errors import InputError
from crpgram.families.adaptor.data import Language
from crpgram.families.adaptor.layout import NONE, Forest, Kind, adapted_symbol
from crpgram.kit.compiled.jit import Records


def build_tree(language: Language, forest: Forest, events: Records, units: Words) -> Node:
    """Symbols without a name are left out, and their children take their place."""
    names, rules = language.compiled.names, language.compiled.grammar.rules
    built: list[tuple[tuple[Node | str, ...], int]] = []  # subtrees and their depths, right first
    leaves = list(units)
    for rule, symbol in reversed(list(_preorder(language, forest, events))):
        if rule != NONE and rules["left"][rule] == NONE:
            built.append(((leaves.pop(),), 0))
        children, depth = built.pop()
        if rule != NONE and rules["right"][rule] != NONE:
            more, other = built.pop()
            children, depth = children + more, max(depth, other)
        if name := names[symbol]:
            children, depth = (Node(name, children),), depth + 1
        if depth > MAX_DEPTH:
            raise InputError(f"this line's tree is deeper than the limit of {MAX_DEPTH} nodes")
        built.append((children, depth))
    tree = built[0][0][0]
    assert isinstance(tree, Node)
    return tree


def _preorder(language: Language, forest: Forest, events: Records) -> Iterator[tuple[int, int]]:
    """Each node's rule, which is NONE for a customer, and its symbol."""
    for kind, choice, symbol in events[["kind", "choice", "symbol"]].tolist():
        if kind == Kind.JOINED:
            yield from _table(language, forest, choice)
        else:
            yield choice if kind == Kind.RULE else NONE, symbol


def _table(language: Language, forest: Forest, table: int) -> Iterator[tuple[int, int]]:
    grammar, label = language.compiled.grammar, forest.labels[forest.lines + table]
    choices = forest.nodes["choice"][label["first_node"] :][: label["nodes"]].tolist()
    is_own = grammar.symbols["base"][adapted_symbol(0) :] == grammar.rules["parent"][choices[0]]
    yield NONE, adapted_symbol(int(is_own.argmax()))
    for choice in choices:
        if choice < 0:
            yield from _table(language, forest, -choice)
        else:
            yield choice, grammar.rules["parent"][choice]
