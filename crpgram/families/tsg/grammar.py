"""The posterior mean grammar: the probability of the next fragment, averaged over samples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crpgram.families.tsg.binarising import Label, Rule
from crpgram.families.tsg.data import Data, Trees, label_records
from crpgram.families.tsg.fragments import SITE, number
from crpgram.families.tsg.inside import larger_chart, new_chart, score_trees
from crpgram.families.tsg.state import Hyperparameters
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import carry_on, grown
from crpgram.kit.compiled.interning import ENTRY, UNSEEN, entries, new_interned
from crpgram.kit.compiled.jit import record
from crpgram.kit.crp.formulas import predictives
from crpgram.kit.crp.seating import RESTAURANT

FRAGMENT = record(rule=np.int32, left=np.int32, right=np.int32)


class Sample(NamedTuple):
    """What a chain keeps of one sweep."""

    cuts: np.ndarray
    """One bit a node."""
    concentration: np.ndarray
    discount: np.ndarray
    stop: np.ndarray
    places: np.ndarray
    """A node that eats each fragment with several tables. Tables matter only with a discount."""
    extra_tables: np.ndarray


class Grammar:
    """P(fragment) = `weights[fragment]` + `new[its label]` * P0(fragment).

    Each of these, and each stop probability of P0, is its mean over the samples.
    """

    def __init__(
        self, data: Data, samples: Sequence[Plain], shares: np.ndarray, saved: Plain = None
    ) -> None:
        """`saved` is what `dump` gave for the same samples."""
        self.data = data
        self.counts = self.weights = np.zeros(0)
        """By fragment: its expected count, and its probability of coming from the cache."""
        self.new, self.size = np.zeros(len(data.labels)), 0.0
        kept = [Sample(*sample) for sample in samples]
        columns = ([getattr(s, name) for s in kept] for name in Hyperparameters._fields)
        self.means = Hyperparameters(*(np.average(c, axis=0, weights=shares) for c in columns))
        if saved is None:
            self._average(kept, shares)
        else:
            self._restore(saved)
        self.rule_labels = np.array([data.label_numbers[rule.label] for rule in data.rules])
        self.roots = self.rule_labels[self.parts["rule"]]
        """The label of each fragment."""

    def dump(self) -> Plain:
        return self.parts, self.counts, self.weights, self.new, self.size

    def log_probs(self, trees: Trees) -> np.ndarray:
        """The log probability of each tree, summed over its derivations."""
        labels = label_records(trees.labels, self.means.stop)
        new = np.r_[self.new, np.ones(len(labels) - len(self.new))]
        chart, scores = new_chart(int(np.diff(trees.starts).max())), np.full(len(trees), np.nan)
        given = self.fragments, trees.nodes, labels, trees.starts, self.weights, new, scores

        def enlarge() -> None:
            nonlocal chart
            chart = larger_chart(chart)

        carry_on(lambda first: score_trees(chart, *given, first), enlarge, 0, len(trees))
        return scores + self.data.log_root(trees)

    def unfold(self, fragment: int) -> Iterator[Rule | Label]:
        """A fragment in preorder: a rule for each expanded node, and a label for each site."""
        waiting: list[int | Label] = [fragment]
        while waiting:
            entry = waiting.pop()
            if isinstance(entry, Label):
                yield entry
                continue
            top, *parts = self.parts[entry].tolist()
            yield (rule := self.data.rules[top])
            if not isinstance(rule.children, str):
                below = zip(rule.children, parts, strict=False)
                waiting += reversed([label if part == SITE else part for label, part in below])

    def _average(self, samples: list[Sample], shares: np.ndarray) -> None:
        self._nodes = self.data.trees.nodes.copy()
        self._labels = label_records(self.data.labels, self.means.stop)
        self.fragments = number(self._nodes[:0], self._labels)
        for sample, share in zip(samples, shares / shares.sum(), strict=True):
            self._add(sample, share)
        del self._nodes
        known = entries(self.fragments)
        self.parts = np.zeros(known["number"].max() + 1, FRAGMENT)
        """By fragment. A fragment's number is higher than its parts'."""
        self.parts[known["number"]] = known[["head", "left", "right"]]
        self.counts, self.weights = self.counts[: len(self.parts)], self.weights[: len(self.parts)]

    def _restore(self, saved: Plain) -> None:
        self.parts, self.counts, self.weights, self.new, self.size = saved
        known = np.zeros(len(self.parts), ENTRY)
        known[["head", "left", "right"]], known["number"] = self.parts, np.arange(len(known))
        self.fragments = new_interned(0, known[UNSEEN + 1 :])

    def _add(self, sample: Sample, share: float) -> None:
        nodes = self._nodes
        nodes["cut"] = np.unpackbits(sample.cuts, count=len(nodes))
        self.fragments = number(nodes, self._labels, self.fragments)
        size = len(self.fragments.slots) // 2
        self.counts, self.weights = grown(self.counts, size), grown(self.weights, size)
        eaten = nodes["fragment"][nodes["cut"]]
        dishes, first, customers = np.unique(eaten, return_index=True, return_counts=True)
        labels = nodes["label"][nodes["cut"]][first].astype(np.int64)
        tables = np.ones(len(dishes), np.int64)
        tables[np.searchsorted(dishes, nodes["fragment"][sample.places])] += sample.extra_tables
        rows = np.zeros(len(self.new), RESTAURANT)
        rows["concentration"], rows["discount"] = sample.concentration, sample.discount
        rows["customers"] = np.bincount(labels, customers, len(rows))
        rows["tables"] = np.bincount(labels, tables, len(rows))
        cached, new = predictives(rows, labels, customers, tables)
        self.counts[dishes] += share * customers
        self.weights[dishes] += share * cached
        self.new += share * new
        self.size += share * len(dishes)
