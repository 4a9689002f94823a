"""The prior `smoothed`: no caches, but each unit is predicted from the units before it.

A category that only spells units, such as <unit>, gets a copy for each place where a rule uses it.
So the last unit of a word has counts of its own. Each copy then keeps separate add-lambda counts
for each context. A derivation from left to right knows the earlier units when it comes to spell
the next one, so this is still a distribution over strings, and the same chart and move serve it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from crpgram.corpus.kinds import Words
from crpgram.families.adaptor.layout import TOTAL, Grammar
from crpgram.families.adaptor.notation import Rule, Terminal
from crpgram.families.adaptor.settings import Smoothing

MAX_RULES = 500_000
"""Contexts times the rules that spell a unit. Beyond it, the rarer contexts are not used."""
LINE_START = ""


def annotate(rules: Sequence[Rule], smoothing: Smoothing) -> list[Rule]:
    """A copy's name is its category's, a space and a number. An unnamed one starts with a space."""
    own = defaultdict(list)
    for rule in rules:
        own[rule.parent].append(rule)
    spellers = {name for name in own if all(map(_spells, own[name]))} - {rules[0].parent}
    kept: list[Rule] = []
    copies: list[Rule] = []
    for rule in (rule for rule in rules if rule.parent not in spellers):
        children = list(rule.children)
        for place, child in enumerate(children):
            if child in spellers:
                children[place] = name = f"{child} {len(copies)}"
                copies += [
                    one._replace(parent=name, weight=one.weight * smoothing.add)
                    for one in own[str(child)]
                ]
            elif _spells(rule):  # its rivals do not spell, so the choice must have no context
                children[place] = name = f" {child}"
                copies.append(rule._replace(parent=name, weight=1.0))
        kept.append(rule._replace(children=tuple(children)))
    return kept + copies


def choose_contexts(
    items: Sequence[Words], smoothing: Smoothing, grammar: Grammar
) -> dict[Words, int]:
    """The empty context and the common ones, each with its number."""
    counts = Counter[Words]()
    for units in items:
        line = (LINE_START, *units)
        for length in range(1, smoothing.context + 1):
            counts.update(line[stop - length : stop] for stop in range(length, len(line)))
    most = MAX_RULES // (len(grammar.rules) - int(grammar.spelling[0]))
    common = [context for context, n in counts.most_common(most) if n >= smoothing.seen]
    return {context: number for number, context in enumerate([(), *common])}


def contexts_of(units: Words, contexts: Mapping[Words, int]) -> list[int]:
    """The number of each unit's longest known context."""
    line, found = (LINE_START, *units), []
    for stop in range(1, len(line)):
        start = stop
        while start > 0 and line[start - 1 : stop] in contexts:
            start -= 1
        found.append(contexts[line[start:stop]])
    return found


def in_contexts(grammar: Grammar, contexts: int) -> Grammar:
    """The grammar in which unit u after context c has the number c * units + u."""
    first, units = grammar.spelling[0], len(grammar.spelling) - 1
    spelling = grammar.rules[first:]
    spellers, which = np.unique(spelling["parent"], return_inverse=True)
    copies, context = np.tile(spelling, contexts), np.repeat(np.arange(contexts), len(spelling))
    copies["unit"] += context * units
    copies["total"] = len(grammar.totals) + context * len(spellers) + np.tile(which, contexts)
    rules = np.concatenate([grammar.rules[:first], copies])
    totals = np.zeros(len(grammar.totals) + contexts * len(spellers), TOTAL)
    totals["weight"] = np.bincount(rules["total"], rules["weight"], len(totals))
    edges = np.searchsorted(rules["unit"], np.arange(contexts * units + 1))
    return grammar._replace(rules=rules, totals=totals, spelling=edges)


def _spells(rule: Rule) -> bool:
    return len(rule.children) == 1 and isinstance(rule.children[0], Terminal)
