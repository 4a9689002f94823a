"""The one move: redraw a whole label, of a line or of a table (Johnson and Goldwater 2009).

The label is taken out of the counts, and a chart Q is filled from what is left. A derivation is
drawn from Q, except that each customer chooses its table by the counts as they are when it comes
in. So it may join a table that the same derivation has just opened, which Q alone could never
propose. The derivation's probability over its chance of being proposed is then, up to a constant,

    w = product over rules of      P(rule | all before it) / Q(rule)
      * product over customers of  (P(join a table of s | all before it)
                                    + P(open a table | all before it) * Q(base yields s))
                                   / Q(category yields s)

and it replaces the old one with probability min(1, w(new) / w(old)). A table's new label serves
all its customers at once. Its yield stays, so the labels above it are untouched.

At temperature T each of those probabilities is raised to the power 1 / T.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator

from crpgram.families.adaptor.chart import fill, row, rule_prob
from crpgram.families.adaptor.derivations import customer_weights, draw, go_back, keep, take_out
from crpgram.families.adaptor.layout import Caches, Chain, Chart, Forest, Grammar, Kind, Mode
from crpgram.kit.compiled.interning import unused_numbers
from crpgram.kit.compiled.jit import Records, kernel, leaf, routine
from crpgram.kit.crp.seating import unused_bins
from crpgram.kit.crp.tables import closed_tables


@kernel
def redraw_labels(
    chain: Chain, labels: np.ndarray, top: int, uniforms: np.ndarray, rng: Generator, first: int
) -> tuple[int, int]:
    """Redraw these labels, which all have `top` at the top. An empty label takes any proposal.

    Returns how far it got before room ran short, and how many proposals it accepted.
    """
    work, grammar, caches, forest = chain.work, chain.grammar, chain.caches, chain.forest
    mode, accepted = chain.mode, 0
    for index in range(first, len(labels)):
        if not has_room(caches, forest, len(work.new)):
            return index, accepted
        label = forest.labels[labels[index]]
        units = forest.text[label.start : label.start + label.length]
        old = work.old[: take_out(chain, labels[index])]
        log_ratio = -mode.power * _count_rules(grammar, old, -1, mode)
        count = 0
        if 0.0 < fill(chain, units, top) < np.inf:
            count = draw(chain, units, top, uniforms, True)
        new = work.new[:count]
        log_ratio -= _log_against_chart(work.chart, grammar, len(units), old)
        log_ratio += _log_against_chart(work.chart, grammar, len(units), new)
        log_ratio += mode.power * _count_rules(grammar, new, 1, mode)
        if count and (len(old) == 0 or rng.random() < np.exp(log_ratio)):
            keep(forest, labels[index], new)
            accepted += 1
        else:
            go_back(grammar, caches, new, old)
            _count_rules(grammar, new, -1, mode)
            _count_rules(grammar, old, 1, mode)
        for used in range(count):
            uniforms[used] = rng.random()
    return len(labels), accepted


@leaf
def has_room(caches: Caches, forest: Forest, events: int) -> bool:
    """Whether a move fits. Customers may take bins as they leave, come in and go back."""
    return (
        min(closed_tables(caches.tables), unused_numbers(caches.yields)) >= events
        and unused_bins(caches.seating) >= 2 * events
        and len(forest.nodes) - forest.nodes[0].choice >= events
    )


@kernel
def log_rules(grammar: Grammar, learned: bool) -> float:
    """The log probability of all uses of rules: Dirichlet-multinomial, if weights are learned."""
    log = 0.0
    for rule in grammar.rules:
        if rule.uses and learned:
            log += math.lgamma(rule.weight + rule.uses) - math.lgamma(rule.weight)
        elif rule.uses:
            log += rule.uses * np.log(rule.weight / grammar.totals[rule.total].weight)
    for total in grammar.totals:
        if total.uses and learned:
            log -= math.lgamma(total.weight + total.uses) - math.lgamma(total.weight)
    return log


@routine
def _count_rules(grammar: Grammar, events: Records, change: int, mode: Mode) -> float:
    """Add or remove the rules' uses. Returns their log probability given all other uses."""
    log, product = 0.0, 1.0
    for event in events:
        if event.kind == Kind.RULE:
            rule = grammar.rules[event.choice]
            before = rule_prob(grammar, event.choice, mode)
            rule.uses += change
            grammar.totals[rule.total].uses += change
            without = before if change > 0 else rule_prob(grammar, event.choice, mode)
            log, product = _times(log, product, without)
    return log + np.log(product)


@routine
def _log_against_chart(chart: Chart, grammar: Grammar, length: int, events: Records) -> float:
    """The log of w, less the rules' own probabilities."""
    log, product = 0.0, 1.0
    for event in events:
        if event.kind == Kind.RULE:
            factor = 1.0 / grammar.rules[event.choice].chance
        else:
            cached, new = customer_weights(chart, grammar, length, event)
            place = row(grammar, length, event.symbol, event.start) + event.stop
            # A chart holds 0 for a span of the old derivation only if a better one dwarfs it.
            factor = (cached + new) / chart.inside[place] if chart.inside[place] else 1.0
        log, product = _times(log, product, factor)
    return log + np.log(product)


@leaf
def _times(log: float, product: float, factor: float) -> tuple[float, float]:
    """Multiply exp(log) * product by a factor, taking a slow logarithm only when it must."""
    if 1e-100 < product * factor < 1e100:
        return log, product * factor
    return log + np.log(product) + np.log(factor), 1.0
