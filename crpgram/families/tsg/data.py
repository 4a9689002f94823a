"""A treebank as the samplers want it: cleaned, binarised and numbered, with its base generator."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Node, Treebank
from crpgram.corpus.trees import clean
from crpgram.errors import InputError
from crpgram.families.tsg.bases import BackoffBase, Base, TreebankBase, WorkbookBase
from crpgram.families.tsg.binarising import Label, Role, Rule, binarise
from crpgram.families.tsg.fragments import LABEL, NODE, NONE, link
from crpgram.families.tsg.settings import BaseSettings, TreeSettings
from crpgram.inference.model import Plain
from crpgram.kit.compiled.jit import Records


class Trees(NamedTuple):
    """Binarised trees, end to end."""

    nodes: Records
    starts: np.ndarray
    """Where each tree's root is, and then where the last tree ends."""
    rules: list[Rule]
    """By number: those of the training data, then any others."""
    labels: list[Label]
    """Likewise."""

    def __len__(self) -> int:
        return len(self.starts) - 1


class Data:
    """The training trees, and all that depends on them but not on their derivations."""

    def __init__(
        self,
        trees: Trees,
        removed: dict[str, int],
        settings: TreeSettings,
        base: BaseSettings,
        log_rules: np.ndarray | None = None,
        saved_base: Plain = None,
    ) -> None:
        """The last two are worked out unless a saved run has them."""
        self.trees, self.removed, self.settings = trees, removed, settings
        nodes, starts, self.rules, self.labels = trees
        self.label_numbers = {label: number for number, label in enumerate(self.labels)}
        counts = dict(zip(self.rules, np.bincount(nodes["rule"]).tolist(), strict=True))
        roots = Counter(self.labels[label] for label in nodes["label"][starts[:-1]].tolist())
        counted = BackoffBase if base.kind == "backoff" else TreebankBase
        self.base: Base = (
            WorkbookBase(base, counts, roots)
            if base.kind == "workbook"
            else counted(base, counts, roots, saved_base)
        )
        if log_rules is None:
            log_rules = np.array([self.base.log_rule(rule) for rule in self.rules])
        self.log_rules = log_rules
        nodes["log_rule"] = log_rules[nodes["rule"]]
        self.log_roots = float(self.log_root(self.trees).sum())
        self.is_site = np.array([label.is_site for label in self.labels])
        self.sites = self.is_site[nodes["label"]] & (nodes["parent"] != NONE)
        """For each node, whether derivations can differ in cutting there."""
        self.largest = int(np.diff(starts).max())

    @classmethod
    def of(cls, corpus: Treebank, settings: TreeSettings, base: BaseSettings) -> Data:
        treebank, removed = _cleaned(corpus, settings)
        return cls(_flatten(treebank, settings, {}, {}), removed, settings, base)

    def dump(self) -> Plain:
        """The trees as numbers. Rules name their labels by number."""
        numbers = self.label_numbers
        rules = [
            [numbers[label], below if isinstance(below, str) else [numbers[x] for x in below]]
            for label, below in self.rules
        ]
        nodes, starts = self.trees.nodes["rule"], self.trees.starts
        return self.labels, rules, nodes, starts, self.removed, self.log_rules, self.base.dump()

    @classmethod
    def restore(cls, saved: Plain, settings: TreeSettings, base: BaseSettings) -> Data:
        plain_labels, plain_rules, numbers, starts, removed, *worked_out = saved
        labels = list(map(_label, plain_labels))
        rules = [
            Rule(
                labels[label], below if isinstance(below, str) else tuple(labels[x] for x in below)
            )
            for label, below in plain_rules
        ]
        nodes = _linked(numbers, np.array([label for label, _ in plain_rules]), rules)
        return cls(Trees(nodes, starts, rules, labels), removed, settings, base, *worked_out)

    @cached_property
    def rule_numbers(self) -> dict[Rule, int]:
        return {rule: number for number, rule in enumerate(self.rules)}

    def clean(self, corpus: Treebank) -> tuple[Treebank, dict[str, int]]:
        return _cleaned(corpus, self.settings)

    def encode(self, treebank: Iterable[Node]) -> Trees:
        """Other trees, numbered as the training trees are."""
        trees = _flatten(treebank, self.settings, dict(self.rule_numbers), dict(self.label_numbers))
        novel = [self.base.log_rule(rule) for rule in trees.rules[len(self.rules) :]]
        trees.nodes["log_rule"] = np.r_[self.log_rules, novel][trees.nodes["rule"]]
        return trees

    def log_root(self, trees: Trees) -> np.ndarray:
        """The log probability of each tree's root label."""
        roots, which = np.unique(trees.nodes["label"][trees.starts[:-1]], return_inverse=True)
        return np.array([self.base.log_root(trees.labels[root]) for root in roots])[which]


def label_records(labels: list[Label], stop: np.ndarray) -> Records:
    """Labels as kernels see them. Any beyond the end of `stop` get its mean."""
    records = np.zeros(len(labels), LABEL)
    records["is_site"] = [label.is_site for label in labels]
    set_stop(records, np.r_[stop, [stop.mean()] * (len(labels) - len(stop))])
    return records


def set_stop(labels: Records, stop: np.ndarray) -> None:
    labels["log_stop"] = np.where(labels["is_site"], np.log(stop), -np.inf)
    labels["log_go"] = np.where(labels["is_site"], np.log1p(-stop), 0.0)


def _flatten(
    treebank: Iterable[Node],
    settings: TreeSettings,
    rules: dict[Rule, int],
    labels: dict[Label, int],
) -> Trees:
    """Rules and labels that the dictionaries lack are added to them."""
    numbers, starts = array("i"), [0]
    for tree in treebank:
        numbers.extend(rules.setdefault(rule, len(rules)) for rule in binarise(tree, settings))
        starts.append(len(numbers))
    label_of = np.array([labels.setdefault(rule.label, len(labels)) for rule in rules])
    return Trees(_linked(numbers, label_of, rules), np.array(starts), list(rules), list(labels))


def _linked(numbers: Sequence[int], label_of: np.ndarray, rules: Iterable[Rule]) -> Records:
    """The nodes whose rules, in preorder, have these numbers."""
    arity = np.array([0 if isinstance(below, str) else len(below) for _, below in rules])
    nodes = np.zeros(len(numbers), NODE)
    nodes["rule"] = numbers
    nodes["label"] = label_of[nodes["rule"]]
    link(nodes, arity[nodes["rule"]])
    nodes["cut"] = nodes["parent"] == NONE
    return nodes


def _cleaned(corpus: Treebank, settings: TreeSettings) -> tuple[Treebank, dict[str, int]]:
    traces, tags = not settings.keep_traces, not settings.keep_function_tags
    treebank, removed = clean(corpus, traces=traces, function_tags=tags, cut_tags=settings.cut_tags)
    if not len(treebank):
        raise InputError("no tree has a word", corpus.source)
    return treebank, removed


def _label(saved: Plain) -> Label:
    name, role, ancestors, siblings, tail = saved
    return Label(name, Role(role), ancestors, siblings, tuple(map(_label, tail)))
