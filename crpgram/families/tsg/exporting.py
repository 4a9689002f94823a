"""The mean grammar as NLTK objects."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from crpgram.families.tsg.binarising import Label, Role, Rule
from crpgram.families.tsg.grammar import Grammar


def fragment_trees(grammar: Grammar, top: int | None) -> list[tuple[Any, float]]:
    ranked = np.argsort(-grammar.counts, kind="stable")[: np.count_nonzero(grammar.counts)]
    found = []
    for fragment in ranked[:top].tolist():
        entries = list(grammar.unfold(fragment))
        from_base = grammar.new[grammar.roots[fragment]] * np.exp(_log_base(grammar, entries))
        found.append((_tree(entries), float(grammar.weights[fragment] + from_base)))
    return found


def flat_pcfg(grammar: Grammar) -> Any:
    """The base's share goes to the treebank's own rules, so unknown words are not covered."""
    from nltk import PCFG, Nonterminal, ProbabilisticProduction

    data = grammar.data
    weights: dict[Label, dict[tuple[Label | str, ...], float]] = defaultdict(
        lambda: defaultdict(float)
    )
    for fragment in np.flatnonzero(grammar.weights).tolist():
        entries = (e.children if isinstance(e, Rule) else e for e in grammar.unfold(fragment))
        frontier = tuple(entry for entry in entries if isinstance(entry, Label | str))
        weights[data.labels[grammar.roots[fragment]]][frontier] += grammar.weights[fragment]
    backoff = grammar.new[grammar.rule_labels] * np.exp(data.log_rules)
    for (label, below), weight in zip(data.rules, backoff, strict=True):
        weights[label][(below,) if isinstance(below, str) else below] += weight

    names: dict[str, Label | None] = {"START": None}
    for label in data.labels:  # two that print alike are told apart by primes
        name = str(label) + "".join(f"|{later}" for later in label.tail)
        while names.setdefault(name, label) != label:
            name += "'"
    symbols: dict[Any, Any] = {label: Nonterminal(name) for name, label in names.items()}

    def symbol(child: Label | str) -> Any:
        return child if isinstance(child, str) else symbols[child]

    start, roots = symbols[None], data.base.roots
    rules = [(start, [symbol(root)], count / roots.total()) for root, count in roots.items()]
    for label, row in weights.items():
        total = sum(row.values())
        rules += [(symbol(label), list(map(symbol, rhs)), w / total) for rhs, w in row.items()]
    return PCFG(start, [ProbabilisticProduction(lhs, rhs, prob=p) for lhs, rhs, p in rules])


def _log_base(grammar: Grammar, entries: list[Rule | Label]) -> float:
    data, total = grammar.data, 0.0
    for position, entry in enumerate(entries):
        label = entry if isinstance(entry, Label) else entry.label
        stop = grammar.means.stop[data.label_numbers[label]]
        if isinstance(entry, Label):
            total += np.log(stop)
        else:
            total += data.log_rules[data.rule_numbers[entry]]
            total += np.log1p(-stop) if position and label.is_site else 0.0
    return total


def _tree(entries: list[Rule | Label]) -> Any:
    from nltk import Tree

    built: list[list[Any]] = []
    for position, entry in reversed(list(enumerate(entries))):
        if isinstance(entry, Label):
            built.append([Tree(str(entry), [])])
            continue
        label, below = entry
        children = [below] if isinstance(below, str) else [c for _ in below for c in built.pop()]
        shown = label.role == Role.NODE or position == 0
        built.append([Tree(str(label), children)] if shown else children)
    return built[0][0]
