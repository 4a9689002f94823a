"""Drawing a derivation from a chart, taking one out of the counts, and undoing either.

A derivation is a list of events: a rule is used, or a customer joins or opens a table. Only a
customer who opens a table is expanded further.
"""

from __future__ import annotations

import numpy as np

from crpgram.families.adaptor import layout
from crpgram.families.adaptor.chart import row, scale, tempered
from crpgram.families.adaptor.layout import NONE, Caches, Chain, Chart, Forest, Grammar, Kind, Mode
from crpgram.kit.charts.yields import add_yield, find_yield
from crpgram.kit.compiled.interning import UNSEEN
from crpgram.kit.compiled.jit import Record, Records, leaf, routine
from crpgram.kit.crp.seating import dish_weights
from crpgram.kit.crp.tables import (
    NO_TABLE,
    draw_labelled,
    join_labelled,
    leave_labelled,
    open_labelled,
)


@routine
def draw(chain: Chain, units: np.ndarray, top: int, uniforms: np.ndarray, seats: bool) -> int:
    """Fill `work.new` from the top down, and count its events. Each takes one uniform number.

    If it `seats` the customers, each sees the tables of those before it. Rules are not counted.
    """
    work, grammar, caches, mode = chain.work, chain.grammar, chain.caches, chain.mode
    chart, length, count = work.chart, len(units), 0
    height = _push(work.stack, 0, top, 0, length, NO_TABLE)
    while height:
        height -= 1
        pending, event, u = work.stack[height], work.new[count], uniforms[count]
        count += 1
        start, stop, owner = pending.start, pending.stop, pending.owner
        event.symbol, event.start, event.stop, event.owner = pending.item, start, stop, owner
        symbol = grammar.symbols[event.symbol]
        if symbol.restaurant == NONE:
            number, middle = _draw_rule(chart, grammar, units, event, u)
            event.kind, event.choice, rule = Kind.RULE, number, grammar.rules[number]
            if rule.right != NONE:
                height = _push(work.stack, height, rule.right, middle, stop, owner)
            if rule.left != NONE:
                height = _push(work.stack, height, rule.left, start, middle, owner)
            continue
        string = find_yield(caches.yields, units[start:stop])
        event.dish = layout.dish_of(caches, symbol.restaurant, string)
        _note_chances(caches, symbol.restaurant, event, mode)
        cached, new = customer_weights(chart, grammar, length, event)
        if u * (cached + new) < cached:
            u = u * (cached + new) / cached
            event.kind = Kind.JOINED
            event.choice = draw_labelled(caches.seating, caches.tables, event.dish, u)
            if seats:
                join_labelled(caches.seating, caches.tables, event.choice)
        else:
            event.kind = Kind.OPENED
            if seats:
                if string == UNSEEN:
                    string = add_yield(caches.yields, units[start:stop])
                dish = layout.dish_of(caches, symbol.restaurant, string)
                event.choice = open_labelled(caches.seating, caches.tables, symbol.restaurant, dish)
            height = _push(work.stack, height, symbol.base, start, stop, event.choice)
    return count


@leaf
def customer_weights(
    chart: Chart, grammar: Grammar, length: int, event: Record
) -> tuple[float, float]:
    """The weights of joining a table and of opening one, on the chart's scale."""
    base = row(grammar, length, grammar.symbols[event.symbol].base, event.start)
    cached = event.cached * scale(chart, event.start, event.stop) if event.cached else 0.0
    return cached, event.new * chart.inside[base + event.stop]


@routine
def take_out(chain: Chain, label: int) -> int:
    """Send a label's customers home, and so on for tables that close. Fills `work.old`.

    They leave from right to left, so each sees what it would have seen on coming in by `draw`.
    """
    work, caches, forest, mode = chain.work, chain.caches, chain.forest, chain.mode
    height, count = push_label(work.stack, 0, forest, label, 0), 0
    while height:
        height -= 1
        pending, event = work.stack[height], work.old[count]
        count += 1
        event.start, event.stop = pending.start, pending.stop
        if pending.item >= 0:
            event.kind, event.choice = Kind.RULE, pending.item
            continue
        event.kind, event.choice = Kind.JOINED, -pending.item
        table = caches.tables.rows[event.choice]
        event.symbol, event.dish = layout.adapted_symbol(table.restaurant), table.dish
        if leave_labelled(caches.seating, caches.tables, event.choice):
            event.kind = Kind.OPENED
            label = forest.lines + event.choice
            height = push_label(work.stack, height, forest, label, event.start)
        _note_chances(caches, table.restaurant, event, mode)
    return count


@routine
def go_back(grammar: Grammar, caches: Caches, new: Records, old: Records) -> None:
    """Undo `draw`, then `take_out`. Every table that closed gets its own number again."""
    for index in range(len(new) - 1, -1, -1):
        if new[index].kind != Kind.RULE:
            leave_labelled(caches.seating, caches.tables, new[index].choice)
    for index in range(len(old) - 1, -1, -1):
        event = old[index]
        if event.kind == Kind.JOINED:
            join_labelled(caches.seating, caches.tables, event.choice)
        elif event.kind == Kind.OPENED:
            restaurant = grammar.symbols[event.symbol].restaurant
            open_labelled(caches.seating, caches.tables, restaurant, event.dish)


@routine
def keep(forest: Forest, label: int, events: Records) -> None:
    """Write a drawn derivation as this label, and as those of the tables that it opened."""
    top = forest.labels[label]
    top.nodes = 0
    for event in events:
        forest.labels[forest.lines + event.owner if event.owner else label].nodes += 1
        if event.kind == Kind.OPENED:
            opened = forest.labels[forest.lines + event.choice]
            opened.start, opened.length = top.start + event.start, event.stop - event.start
            opened.nodes = 0
    _set_aside(forest, top)
    for event in events:
        owner = forest.labels[forest.lines + event.owner if event.owner else label]
        node, offset = forest.nodes[owner.first_node + owner.nodes], owner.start - top.start
        owner.nodes += 1
        node.choice = event.choice if event.kind == Kind.RULE else -event.choice
        node.start, node.stop = event.start - offset, event.stop - offset
        if event.kind == Kind.OPENED:
            _set_aside(forest, forest.labels[forest.lines + event.choice])


@leaf
def push_label(stack: Records, height: int, forest: Forest, label: int, start: int) -> int:
    """Stack a label's nodes, as if its yield began at `start`. Returns the new height."""
    found = forest.labels[label]
    for node in forest.nodes[found.first_node : found.first_node + found.nodes]:
        height = _push(stack, height, node.choice, start + node.start, start + node.stop, NO_TABLE)
    return height


@leaf
def _push(stack: Records, height: int, item: int, start: int, stop: int, owner: int) -> int:
    pending = stack[height]
    pending.item, pending.start, pending.stop, pending.owner = item, start, stop, owner
    return height + 1


@leaf
def _set_aside(forest: Forest, label: Record) -> None:
    """Give the label room for as many nodes as it has counted, and start counting again."""
    free = forest.nodes[0]
    label.first_node = free.choice
    free.choice += label.nodes
    label.nodes = 0


@leaf
def _note_chances(caches: Caches, restaurant: int, event: Record, mode: Mode) -> None:
    cached, new, total = dish_weights(caches.seating, restaurant, event.dish)
    event.cached, event.new = tempered(cached / total, mode), tempered(new / total, mode)


@leaf
def _draw_rule(
    chart: Chart, grammar: Grammar, units: np.ndarray, event: Record, u: float
) -> tuple[int, int]:
    """A rule for the event's symbol and span, and where its first child stops."""
    inside, length, start, stop = chart.inside, len(units), event.start, event.stop
    point = u * inside[row(grammar, length, event.symbol, start) + stop]
    chosen = NONE, stop  # the last that was possible, should rounding leave a little over
    if stop == start + 1:
        for number in range(grammar.spelling[units[start]], grammar.spelling[units[start] + 1]):
            if grammar.rules[number].parent == event.symbol:
                chosen = number, stop
                point -= grammar.rules[number].chance * scale(chart, start, stop)
                if point < 0.0:
                    return chosen
    symbol = grammar.symbols[event.symbol]
    for number in range(symbol.first_rule, symbol.stop_rule):
        rule = grammar.rules[number]
        left, is_unary = row(grammar, length, rule.left, start), rule.right == NONE
        for middle in range(stop if is_unary else start + 1, stop + is_unary):
            weight = rule.chance * inside[left + middle]
            if weight > 0.0 and not is_unary:
                weight *= inside[row(grammar, length, rule.right, middle) + stop]
            if weight > 0.0:
                chosen = number, middle
                point -= weight
                if point < 0.0:
                    return chosen
    return chosen
