"""From written rules to the kernels' grammar: binary rules, and the steps that fill a chart.

Saved runs refer to rules and restaurants by number, so their order here is part of the format.
"""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crpgram.errors import InputError
from crpgram.families.adaptor.layout import NONE, RULE, START, STEP, SYMBOL, TOTAL, Grammar, Step
from crpgram.families.adaptor.notation import Rule, Terminal
from crpgram.families.adaptor.structure import below

MAX_SYMBOLS = 100_000


class Compiled(NamedTuple):
    grammar: Grammar
    names: list[str]
    """Of the symbols. Those that no tree shows have none."""
    depth: int
    """The most symbols that can stand over one span."""


class _Link(NamedTuple):
    """A rule that is not lexical, or the step from an adapted symbol to its base."""

    parent: int
    left: int
    right: int
    rule: int


def compile_grammar(
    rules: Sequence[Rule],
    units: Sequence[str],
    adapted: Sequence[str],
    cut: Collection[str],
    hidden: Collection[str],
) -> Compiled:
    """A rule that is written twice has the sum of its weights. A name ends at any space in it."""
    numbers, weights = _binarise(rules, {unit: n for n, unit in enumerate(units)}, adapted)
    if len(numbers) > MAX_SYMBOLS:
        cause = f"in binary form the grammar has {len(numbers):,} symbols"
        raise InputError(f"{cause}, and the limit is {MAX_SYMBOLS:,}")
    table = np.zeros(len(weights), RULE)
    keys = sorted(weights, key=lambda key: (key[3], key[0]))
    for field, column in zip(("parent", "left", "right", "unit"), np.array(keys).T, strict=True):
        table[field] = column
    table["weight"], table["total"] = [weights[key] for key in keys], table["parent"]
    spelling = np.searchsorted(table["unit"], np.arange(len(units) + 1))

    symbols, totals = np.zeros(len(numbers), SYMBOL), np.zeros(len(numbers), TOTAL)
    totals["weight"] = np.bincount(table["parent"], table["weight"], len(symbols))
    edges = np.searchsorted(table["parent"][: spelling[0]], np.arange(len(symbols) + 1))
    symbols["first_rule"], symbols["stop_rule"] = edges[:-1], edges[1:]
    symbols["restaurant"] = NONE
    links = [_Link(*key[:3], number) for number, key in enumerate(keys[: spelling[0]])]
    tops = [START]
    for restaurant, name in enumerate(adapted):
        symbol, base = numbers[name], numbers["base", name]
        symbols["restaurant"][symbol], symbols["base"][symbol] = restaurant, base
        links.append(_Link(symbol, base, NONE, NONE))
        tops.append(base)

    children = _graph(links, "left", "right")
    names = [key.partition(" ")[0] if isinstance(key, str) else "" for key in numbers]
    cut_symbols = {number for number, name in enumerate(names) if name in cut}
    symbols["is_cut"][list(cut_symbols)] = True
    for name in adapted:
        symbols["holds_cut"][numbers[name]] = bool(cut_symbols & below(children, numbers[name]))
    depths = _depths(links)
    ordered, steps = _in_order(links, depths), list[tuple[int, ...]]()
    for top in tops:
        symbols["first_step"][top] = len(steps)
        steps += _steps(ordered, below(children, top) | {top})
        symbols["stop_step"][top] = len(steps)
    grammar = Grammar(symbols, table, totals, np.array(steps, STEP), spelling)
    shown = ["" if name in hidden else name for name in names]
    return Compiled(grammar, shown, max(depths.values()))


def _binarise(
    rules: Sequence[Rule], units: dict[str, int], adapted: Sequence[str]
) -> tuple[dict[object, int], dict[tuple[int, int, int, int], float]]:
    """The symbols' numbers, and the weight of each (parent, left, right, unit).

    A long rule's tail, or a terminal among other children, becomes a symbol with one rule.
    """
    numbers: dict[object, int] = {key: n for n, key in enumerate([("start",), *adapted])}
    weights: dict[tuple[int, int, int, int], float] = defaultdict(float)

    def number(key: object) -> int:
        return numbers.setdefault(key, len(numbers))

    def single(child: str | Terminal) -> int:
        if isinstance(child, str):
            return number(child)
        symbol = number(("unit", child.unit))
        weights[symbol, NONE, NONE, units[child.unit]] = 1.0
        return symbol

    weights[START, number(rules[0].parent), NONE, NONE] = 1.0
    for rule in rules:
        parent = number(("base", rule.parent) if rule.parent in adapted else rule.parent)
        first, *rest = rule.children
        if isinstance(first, Terminal) and not rest:
            weights[parent, NONE, NONE, units[first.unit]] += rule.weight
            continue
        right = single(rest.pop()) if rest else NONE
        for left in map(single, reversed(rest)):
            tail = number(("tail", left, right))
            weights[tail, left, right, NONE], right = 1.0, tail
        weights[parent, single(first), right, NONE] += rule.weight
    return numbers, weights


def _graph(links: Sequence[_Link], *sides: str) -> dict[int, set[int]]:
    graph = defaultdict[int, set[int]](set)
    for link in links:
        graph[link.parent] |= {getattr(link, side) for side in sides} - {NONE}
    return graph


def _depths(links: Sequence[_Link]) -> dict[int, int]:
    """The length of the longest unary chain down from each symbol that is in one."""
    unary = _graph([link for link in links if link.right == NONE], "left")
    depths: dict[int, int] = {}
    for symbol in graphlib.TopologicalSorter(unary).static_order():
        depths[symbol] = 1 + max((depths[child] for child in unary.get(symbol, ())), default=0)
    return depths


def _in_order(links: Sequence[_Link], depths: dict[int, int]) -> list[tuple[bool, list[_Link]]]:
    """Groups of links, so ordered that a left child's row is complete before it is used.

    A group that is marked True is left-recursive. Its unary rules come first, lowest first.
    """
    lefts = _graph(links, "left")
    corners = {symbol: below(lefts, symbol) | {symbol} for symbol in lefts}
    groups = defaultdict(list)
    for link in sorted(links, key=lambda link: (link.right != NONE, depths.get(link.parent, 0))):
        own = corners[link.parent]  # the same for all symbols of one recursion
        groups[len(own), tuple(sorted(own)), link.parent in corners.get(link.left, ())].append(link)
    return [(key[2], groups[key]) for key in sorted(groups)]


def _steps(ordered: list[tuple[bool, list[_Link]]], used: set[int]) -> Iterator[tuple[int, ...]]:
    groups = [(loops, group) for loops, group in ordered if group[0].parent in used]
    links = [link for _, group in groups for link in group]
    children, binary = _graph(links, "left", "right"), [x for x in links if x.right != NONE]
    # Whatever is in or below a left child need not end the line, and likewise on the right.
    not_last = below(children | {NONE: {link.left for link in binary}}, NONE)
    not_first = below(children | {NONE: {link.right for link in binary}}, NONE)
    for loops, group in groups:
        starts_line = group[0].parent not in not_first
        if loops:
            yield Step.LOOP, len(group), NONE, NONE, NONE, starts_line, False
        for parent, left, right, rule in group:
            kind = Step.CACHE if rule == NONE else Step.UNARY if right == NONE else Step.BINARY
            yield kind, rule, parent, left, right, starts_line, parent not in not_last
