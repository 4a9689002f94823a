"""New trees from the mean grammar, or from the workbook's constant mix of cache and base."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Node
from crpgram.corpus.limits import MAX_SENTENCE
from crpgram.corpus.trees import from_nltk
from crpgram.errors import InputError
from crpgram.families.tsg.binarising import Label, Role, Rule, assemble
from crpgram.families.tsg.grammar import Grammar
from crpgram.kit.compiled.weights import draw, draw_from_array

ATTEMPTS = 200
MOST_NODES = 10 * MAX_SENTENCE


class Story:
    """Draws each tree on its own: what one tree uses does not enter the cache for the next."""

    def __init__(self, grammar: Grammar, beta: float | None, rng: Generator) -> None:
        self._grammar, self._rng, self._data = grammar, rng, grammar.data
        if self._data.base.branching() >= 1:
            raise InputError("the base's trees have infinite expected size; lower base.children")
        self._new = grammar.new if beta is None else np.full(len(grammar.new), beta)
        weights = grammar.weights if beta is None else grammar.counts
        cached = np.flatnonzero(weights)
        self._menus = {}
        for label in np.unique(grammar.roots[cached]).tolist():
            dishes = cached[grammar.roots[cached] == label]
            self._menus[label] = dishes, weights[dishes]

    def tree(self) -> Node:
        """A tree within the limits on size and depth."""
        roots = self._data.base.roots
        for _ in range(ATTEMPTS):
            root = list(roots)[draw(list(roots.values()), self._rng.random())]
            rules = [rule for rule, _ in zip(self._derive(root), range(MOST_NODES), strict=False)]
            if len(rules) < MOST_NODES:
                try:
                    return from_nltk(assemble(rules)[0])
                except InputError:
                    continue
        raise InputError(f"{ATTEMPTS} trees in a row were too large; the grammar rarely stops")

    def fragment(self, label: Label) -> Iterator[Rule | Label]:
        """A fragment in preorder, from the cache or from the base."""
        number = self._data.label_numbers[label]
        if number in self._menus and self._rng.random() >= self._new[number]:
            dishes, weights = self._menus[number]
            return self._grammar.unfold(int(dishes[draw_from_array(weights, self._rng.random())]))
        return self._from_base(label)

    def _derive(self, root: Label) -> Iterator[Rule]:
        waiting = [self.fragment(root)]
        while waiting:
            entry = next(waiting[-1], None)
            if entry is None:
                waiting.pop()
            elif isinstance(entry, Label):
                waiting.append(self.fragment(entry))
            else:
                yield entry

    def _from_base(self, root: Label) -> Iterator[Rule | Label]:
        waiting: list[Rule | Label] = self._expand(root)
        while waiting:
            entry = waiting.pop()
            if isinstance(entry, Label) and not self._stops(entry):
                waiting += self._expand(entry)
            else:
                yield entry

    def _stops(self, label: Label) -> bool:
        stop = self._grammar.means.stop[self._data.label_numbers[label]]
        return label.is_site and self._rng.random() < stop

    def _expand(self, label: Label) -> list[Rule | Label]:
        """A rule from the base and then its children, last first."""
        children = self._data.base.sample_rule(label, self._rng)
        if len(children) == 1 and isinstance(children[0], str):
            return [Rule(label, children[0])]
        slot = Label(label.name, Role.SLOT)
        below = [Rule(slot, child) if isinstance(child, str) else child for child in children]
        labels = tuple(child.label if isinstance(child, Rule) else child for child in below)
        return [*reversed(below), Rule(label, labels)]
