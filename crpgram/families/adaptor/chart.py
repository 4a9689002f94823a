"""The inside chart of one string, under the PCFG that the counts give at this moment.

    Q(A -> B C) = (weight + uses of the rule) / (weights + uses of all A's rules)
    Q(adapted A yields s) = P(join a table of s) + P(open a table) * Q(A's base yields s)

Rows are filled from the last start to the first. A rule adds whole rows of its right child to the
parent's, once for each stop of its left child, so a symbol with few spans costs little.
"""

from __future__ import annotations

import numpy as np

from crpgram.families.adaptor.layout import Chain, Chart, Grammar, Mode, Step, dish_of
from crpgram.kit.charts.yields import walk
from crpgram.kit.compiled.jit import Record, leaf, routine
from crpgram.kit.crp.seating import cache_prob, new_table_prob
from crpgram.kit.crp.tables import NO_TABLE

SHORT = 24
"""Units. No shorter span can underflow, so it is never rescaled."""
SMALL, LARGE = 1e-60, 1e60
LARGEST_SHIFT = 600.0
RESCALINGS = 40


@leaf
def row(grammar: Grammar, length: int, symbol: int, start: int) -> int:
    """Add a stop to this, to get a span's place in `inside`."""
    return (start * len(grammar.symbols) + symbol) * (length + 1)


@leaf
def scale(chart: Chart, start: int, stop: int) -> float:
    shift = chart.shift[start] - chart.shift[stop]
    return 1.0 if shift == 0.0 else np.exp(shift)


@leaf
def tempered(probability: float, mode: Mode) -> float:
    return probability if mode.power == 1.0 else probability**mode.power


@leaf
def rule_prob(grammar: Grammar, number: int, mode: Mode) -> float:
    rule = grammar.rules[number]
    total = grammar.totals[rule.total]
    return (rule.weight + mode.learning * rule.uses) / (total.weight + mode.learning * total.uses)


@routine
def fill(chain: Chain, units: np.ndarray, top: int) -> float:
    """The probability that `top` yields the units, times exp(chart.shift[0])."""
    chart, grammar, mode = chain.work.chart, chain.grammar, chain.mode
    length, symbols = len(units), len(grammar.symbols)
    for step in grammar.steps[grammar.symbols[top].first_step : grammar.symbols[top].stop_step]:
        if step.kind == Step.UNARY or step.kind == Step.BINARY:
            grammar.rules[step.rule].chance = tempered(rule_prob(grammar, step.rule, mode), mode)
    chart.shift[length] = 0.0
    for start in range(length - 1, -1, -1):
        chart.shift[start] = chart.shift[start + 1]
        for _ in range(RESCALINGS):
            _fill_rows(chain, units, top, start)
            if length - start <= SHORT:
                break
            rest = 0.0  # of the line, which is kept near 1
            for symbol in range(symbols):
                rest += chart.inside[row(grammar, length, symbol, start) + length]
            if rest == 0.0 or SMALL < rest < LARGE:
                break
            chart.shift[start] -= np.log(rest) if rest < np.inf else LARGEST_SHIFT
    return chart.inside[row(grammar, length, top, 0) + length]


@leaf
def _fill_rows(chain: Chain, units: np.ndarray, top: int, start: int) -> None:
    chart, grammar, mode = chain.work.chart, chain.grammar, chain.mode
    length, symbols, inside = len(units), len(grammar.symbols), chart.inside
    first, here = row(grammar, length, 0, start), start * symbols
    for place in range(symbols * (length + 1)):
        inside[_at(first + place)] = 0.0
    for symbol in range(symbols):
        chart.reach[_at(here + symbol)] = 0
    for number in range(grammar.spelling[units[start]], grammar.spelling[units[start] + 1]):
        rule = grammar.rules[number]
        rule.chance = tempered(rule_prob(grammar, number, mode), mode)
        place = row(grammar, length, rule.parent, start) + start + 1
        inside[place] += rule.chance * scale(chart, start, start + 1)
        chart.reach[here + rule.parent] = start + 1
    known = walk(chain.caches.yields, units[start:], chart.path) if mode.caching else 0
    number, stop_step = grammar.symbols[top].first_step, grammar.symbols[top].stop_step
    while number < stop_step:
        step = grammar.steps[_at(number)]
        number += 1
        if step.kind == Step.LOOP:
            if not (step.starts_line and start > 0 and length <= SHORT):
                _loop(chain, length, start, number, number + step.rule)
            number += step.rule
        elif step.starts_line and start > 0 and length <= SHORT:
            continue  # in a longer line, these rows show how to rescale
        elif step.kind == Step.CACHE:
            _serve(chain, length, step, start, known)
        elif chart.reach[_at(here + step.left)] > 0:
            reach = chart.reach[_at(here + step.left)]
            if step.kind == Step.UNARY:
                chance = grammar.rules[_at(step.rule)].chance
                _rewrite(chain, length, step, start, chance, start + 1, reach)
            else:
                _combine(chart, grammar, length, step, start, start + 1, reach)


@leaf
def _rewrite(
    chain: Chain, length: int, step: Record, start: int, chance: float, first: int, last: int
) -> None:
    """Add the only child's spans, with stops from `first` to `last`, to the parent's."""
    chart, grammar = chain.work.chart, chain.grammar
    parent, child = row(grammar, length, step.parent, start), row(grammar, length, step.left, start)
    _add_row(chart.inside, parent, child, chance, length if step.ends_line else first, last)
    _extend_reach(chart, grammar, step.parent, start, last)


@leaf
def _combine(
    chart: Chart, grammar: Grammar, length: int, step: Record, start: int, first: int, last: int
) -> None:
    """Apply a binary rule wherever its left child stops from `first` to `last`."""
    inside, chance = chart.inside, grammar.rules[_at(step.rule)].chance
    parent, left = row(grammar, length, step.parent, start), row(grammar, length, step.left, start)
    middles, furthest = range(first, min(last + 1, length)), 0
    if step.ends_line:
        total = 0.0
        for middle in middles:
            right = row(grammar, length, step.right, middle)
            total += inside[_at(left + middle)] * inside[_at(right + length)]
        inside[_at(parent + length)] += chance * total
        furthest = length
    else:
        for middle in middles:
            weight = chance * inside[_at(left + middle)]
            if weight > 0.0:
                reach = chart.reach[_at(middle * len(grammar.symbols) + step.right)]
                right = row(grammar, length, step.right, middle)
                _add_row(inside, parent, right, weight, middle + 1, reach)
                furthest = max(furthest, reach)
    _extend_reach(chart, grammar, step.parent, start, furthest)


@routine
def _loop(chain: Chain, length: int, start: int, first: int, stop: int) -> None:
    """Left recursion: a span is complete once all the shorter ones have been extended."""
    chart, grammar = chain.work.chart, chain.grammar
    for middle in range(start + 1, length + 1):
        for step in grammar.steps[first:stop]:
            if step.kind == Step.UNARY:
                chance = grammar.rules[step.rule].chance
                _rewrite(chain, length, step, start, chance, middle, middle)
            else:
                _combine(chart, grammar, length, step, start, middle, middle)


@leaf
def _serve(chain: Chain, length: int, step: Record, start: int, known: int) -> None:
    """An adapted category's row: its base's for a new table, and the `known` yields on the path."""
    chart, grammar, caches, mode = chain.work.chart, chain.grammar, chain.caches, chain.mode
    restaurant = grammar.symbols[step.parent].restaurant
    reach = chart.reach[_at(start * len(grammar.symbols) + step.left)]
    new = tempered(new_table_prob(caches.seating, restaurant), mode) if mode.caching else 1.0
    _rewrite(chain, length, step, start, new, start + 1, reach)
    parent = row(grammar, length, step.parent, start)
    for stop in range(length if step.ends_line else start + 1, start + known + 1):
        dish = dish_of(caches, restaurant, chart.path[_at(stop - start - 1)])
        if caches.tables.first[_at(dish)] != NO_TABLE:
            cached = tempered(cache_prob(caches.seating, restaurant, dish), mode)
            chart.inside[_at(parent + stop)] += cached * scale(chart, start, stop)
            _extend_reach(chart, grammar, step.parent, start, stop)


@leaf
def _add_row(inside: np.ndarray, to: int, of: int, weight: float, first: int, last: int) -> None:
    for stop in range(first, last + 1):
        inside[_at(to + stop)] += weight * inside[_at(of + stop)]


@leaf
def _extend_reach(chart: Chart, grammar: Grammar, symbol: int, start: int, stop: int) -> None:
    place = _at(start * len(grammar.symbols) + symbol)
    chart.reach[place] = max(chart.reach[place], stop)


@leaf
def _at(index: int) -> np.uint64:
    """An unsigned index spares Numba the test for counting from the end."""
    return np.uint64(index)
