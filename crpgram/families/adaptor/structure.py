"""What a grammar's symbols can lead to, and the grammars that are refused."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from crpgram.errors import InputError
from crpgram.families.adaptor.notation import Rule, Written

Symbol = TypeVar("Symbol")
MAX_CATEGORIES = 500


def below(graph: Mapping[Symbol, Iterable[Symbol]], symbol: Symbol) -> set[Symbol]:
    """All that one or more steps lead to. It holds the symbol itself only if that is recursive."""
    found: set[Symbol] = set()
    waiting = [symbol]
    while waiting:
        fresh = set(graph.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


def children_of(rules: Iterable[Rule]) -> dict[str, set[str]]:
    graph = defaultdict[str, set[str]](set)
    for rule in rules:
        graph[rule.parent].update(child for child in rule.children if isinstance(child, str))
    return dict(graph)


def parts_of_line(written: Written, adapted: Collection[str]) -> tuple[set[str], tuple[str, ...]]:
    """The categories that always span a whole line, and those that it is first divided into.

    The parts are the highest adapted ones, if any. Otherwise lists and single units are no parts.
    """
    graph, start = children_of(written.rules), written.rules[0].parent
    beside = {child for rule in written.rules if rule.children[1:] for child in rule.children}
    partial = {name for name in graph if name in beside}
    partial.update(*(below(graph, name) for name in partial))
    parts = partial.intersection(adapted)
    if not parts:
        has_several = {rule.parent for rule in written.rules if rule.children[1:]}
        for name in partial - written.hidden:
            inside = below(graph, name)
            if name not in inside and has_several & {name, *inside}:
                parts.add(name)
    highest = parts & below({name: graph[name] for name in graph.keys() - parts}, start)
    return graph.keys() - partial, tuple(sorted(highest))


def check(rules: list[Rule], adapted: Collection[str]) -> None:
    """Refuse a grammar that cannot be sampled, at the line of a rule that is to blame."""
    graph, start = children_of(rules), rules[0].parent
    if len(graph) > MAX_CATEGORIES:
        raise InputError(f"a grammar may have {MAX_CATEGORIES} categories, not {len(graph):,}")
    unary = children_of(rule for rule in rules if len(rule.children) == 1)
    reachable, productive = below(graph, start) | {start}, _productive(rules, graph)
    for rule in rules:
        name, children = rule.parent, [c for c in rule.children if isinstance(c, str)]
        if name not in reachable:
            cause = f"'{name}' is unreachable: no rule leads to it from the start symbol '{start}'"
        elif len(rule.children) == 1 and any(name in below(unary, child) for child in children):
            cause = f"'{name}' is in a unary cycle: rules with one child lead from it back to it"
        elif name in adapted and any(name in below(graph, child) for child in children):
            cause = (
                f"the adapted category '{name}' is recursive, which is not supported; "
                "put the recursion in a category that is not adapted"
            )
        elif name not in productive:
            cause = f"'{name}' can derive no string: each of its rules leads on for ever"
        else:
            continue
        raise InputError(cause, line=rule.line)


def _productive(rules: list[Rule], categories: Collection[str]) -> set[str]:
    found: set[str] = set()
    while fresh := {
        rule.parent
        for rule in rules
        if rule.parent not in found
        and all(child in found or child not in categories for child in rule.children)
    }:
        found |= fresh
    return found
