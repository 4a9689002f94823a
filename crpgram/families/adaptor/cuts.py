"""Where derivations cut their strings: those of a chain's lines, and those drawn for new text."""

from __future__ import annotations

import numpy as np

from crpgram.families.adaptor.chart import fill
from crpgram.families.adaptor.derivations import draw, push_label
from crpgram.families.adaptor.layout import START, Chain, Kind, adapted_symbol
from crpgram.kit.compiled.jit import kernel, routine


@kernel
def draw_cuts(
    chain: Chain,
    text: np.ndarray,
    edges: np.ndarray,
    uniforms: np.ndarray,
    cuts: np.ndarray,
    logs: np.ndarray,
) -> int:
    """Fill in the log probability of each string, and one segmentation for each row of `cuts`.

    String i lies between `edges[i]` and `edges[i + 1]`, and a cut is marked on the unit after it.
    Every string gets the same uniform numbers, so that its answer depends on itself alone.
    Returns how many events the last draw left in `work.new`.
    """
    work, count = chain.work, 0
    for line in range(len(logs)):
        units = text[edges[line] : edges[line + 1]]
        total = fill(chain, units, START)
        logs[line] = np.log(total) - work.chart.shift[0] if 0.0 < total < np.inf else -np.inf
        used = 0
        for number in range(len(cuts) if logs[line] > -np.inf else 0):
            count = draw(chain, units, START, uniforms[used:], False)
            used += count
            marks = cuts[number, edges[line] : edges[line + 1]]
            for event in work.new[:count]:
                symbol = chain.grammar.symbols[event.symbol]
                if symbol.is_cut:
                    _mark(marks, event.start, event.stop)
                if event.kind == Kind.JOINED and symbol.holds_cut:
                    _mark_label(chain, chain.forest.lines + event.choice, event.start, marks)
    return count


@kernel
def match_gold(chain: Chain, gold: np.ndarray) -> tuple[int, int, int, int]:
    """How many cuts the lines have now, how many the gold has, and the cuts and tokens of both."""
    forest, marks = chain.forest, np.zeros(len(chain.work.chart.shift), np.bool_)
    found = wanted = boundaries = tokens = 0
    for line in range(forest.lines):
        label = forest.labels[line]
        _mark_label(chain, line, 0, marks[: label.length])
        agreed = True  # since the token began
        for place in range(1, label.length):
            is_cut, is_gold = marks[place], gold[label.start + place]
            marks[place] = False
            found += is_cut
            wanted += is_gold
            boundaries += is_cut & is_gold
            tokens += is_cut & is_gold & agreed
            agreed = (is_cut == is_gold) & (is_cut | agreed)
        tokens += agreed
    return found, wanted, boundaries, tokens


@routine
def _mark_label(chain: Chain, label: int, start: int, marks: np.ndarray) -> None:
    stack, grammar, caches, forest = chain.work.stack, chain.grammar, chain.caches, chain.forest
    height = push_label(stack, 0, forest, label, start)
    while height:
        height -= 1
        choice, start, stop = stack[height].item, stack[height].start, stack[height].stop
        if choice >= 0:
            symbol = grammar.symbols[grammar.rules[choice].parent]
        else:
            symbol = grammar.symbols[adapted_symbol(caches.tables.rows[-choice].restaurant)]
            if symbol.holds_cut:
                height = push_label(stack, height, forest, forest.lines - choice, start)
        if symbol.is_cut:
            _mark(marks, start, stop)


@routine
def _mark(marks: np.ndarray, start: int, stop: int) -> None:
    marks[start] = True
    if stop < len(marks):
        marks[stop] = True
