"""From words to the tree with the most expected brackets under the mean grammar."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crpgram.corpus.kinds import Node, Words
from crpgram.families.tsg import refining
from crpgram.families.tsg.binarising import Label, Role, Rule, assemble
from crpgram.families.tsg.data import Data
from crpgram.families.tsg.fragments import NONE
from crpgram.families.tsg.grammar import Grammar
from crpgram.families.tsg.refining import (
    AS_CHILD,
    AS_SITE,
    FIRST_FRAGMENT,
    GROWN,
    PLACES,
    STEP,
    Plan,
)
from crpgram.families.tsg.settings import ParsingSettings
from crpgram.kit.charts.forest import (
    EDGE,
    ITEM,
    NO_LABEL,
    NOTHING,
    NOVEL,
    SUM,
    USE,
    Forest,
    most_edges,
    prune,
)
from crpgram.kit.charts.inside import RULE, Inside, Pcfg, fill
from crpgram.kit.compiled.jit import Records

FALLBACK = "FALLBACK"
"""The root of a tree that was put together from pieces."""
PIECE = 30
"""Words in a piece of a sentence that is too long to parse whole."""
MOST_LAYERS = 12
MOST_CELLS = 30_000_000
"""Labels times spans in a chart. This and the next two bound the memory and time of a parse."""
MOST_EDGES = 300_000
MOST_ENTRIES = 20_000_000
LOG_SCALE = 2.0
"""About what a word adds to the cost of a tree, beyond its own probability given its tag."""


class Parse(NamedTuple):
    tree: Node
    log_sentence: float
    """The log probability of all trees in the pruned forest."""
    fallback: str = ""
    """Why the tree is made of pieces, if it is."""


class _Chart(NamedTuple):
    words: Words
    inside: Inside
    word_rules: np.ndarray
    """By position and label."""
    log_scales: np.ndarray
    """By position: what the word's probabilities were divided by."""


class Parser:
    def __init__(self, grammar: Grammar, settings: ParsingSettings) -> None:
        self._grammar, self._settings, self._data = grammar, settings, grammar.data
        data = self._data
        self._pcfg = _pcfg(data)
        self._tags = np.array([data.label_numbers[tag] for tag in data.base.tags])
        self._word_rules: dict[str, list[int]] = {}
        for number, rule in enumerate(data.rules):
            if isinstance(rule.children, str):
                self._word_rules.setdefault(rule.children, []).append(number)
        self._roots = np.array([data.base.roots[label] for label in data.labels]) * 1.0
        self._roots *= (1 - data.base.novelty) / self._roots.sum()
        self._any_root = np.bincount(data.trees.nodes["label"]) / len(data.trees.nodes)
        self._stop = np.where(data.is_site, grammar.means.stop, 0.0)
        self._names = np.unique([label.name for label in data.labels], return_inverse=True)[1]
        self._visible = np.array([label.role == Role.NODE for label in data.labels])
        self._longest = min(settings.longest, math.isqrt(MOST_CELLS // len(data.labels)))
        self._layers = np.zeros((self._pcfg.layers, len(data.labels)))

    def parse(self, words: Words) -> Parse:
        if len(words) > self._longest:
            step = min(PIECE, self._longest)
            charts = (self._fill(words[at : at + step]) for at in range(0, len(words), step))
            pieces = [piece for chart in charts for piece in self._pieces(chart)]
            reason = f"it is longer than {self._longest} words (parsing.longest)"
            return Parse(Node(FALLBACK, tuple(pieces)), -math.inf, reason)
        chart = self._fill(words)
        if found := self._decode(chart, self._roots):
            (tree,), log_sentence = found
            assert isinstance(tree, Node)
            return Parse(tree, log_sentence)
        reason = "the treebank's rules do not cover it"
        return Parse(Node(FALLBACK, tuple(self._pieces(chart))), -math.inf, reason)

    def _pieces(self, chart: _Chart) -> Iterator[Node | str]:
        """The fewest trees, of any label, that cover the words."""
        covered = (chart.inside.top @ self._visible) > 0
        length = len(chart.words)
        fewest, ends = [0] * (length + 1), [0] * length
        for start in reversed(range(length)):
            reach = [*np.flatnonzero(covered[start])[::-1].tolist(), start + 1]
            ends[start] = min(reach, key=fewest.__getitem__)
            fewest[start] = fewest[ends[start]] + 1
        start = 0
        while start < length:
            words = chart.words[start : ends[start]]
            found = self._decode(self._fill(words), self._any_root * self._visible)
            yield from found[0] if found else words
            start = ends[start]

    def _fill(self, words: Words) -> _Chart:
        shape = len(words), len(words) + 1, len(self._data.labels)
        inside, scales = Inside(np.zeros(shape), np.zeros(shape)), np.zeros(len(words))
        word_rules = np.full(shape[::2], NOVEL, np.int32)
        for position, word in enumerate(words):
            log_probs = self._data.base.log_tagging(word)
            if log_probs.max() > -np.inf:
                scales[position] = log_probs.max() - LOG_SCALE
                inside.bottom[position, position + 1, self._tags] = np.exp(
                    log_probs - scales[position]
                )
            rules = self._word_rules.get(word, [])
            word_rules[position, self._grammar.rule_labels[rules]] = rules
        fill(self._pcfg, inside, self._layers)
        return _Chart(words, inside, word_rules, scales)

    def _decode(self, chart: _Chart, roots: np.ndarray) -> tuple[list[Node | str], float] | None:
        """Prune harder while the forest is too large, and less if no tree is left."""
        total = float(roots @ chart.inside.top[0, -1])
        if not 1e-290 < total < math.inf:
            return None
        threshold, was_too_large = self._settings.prune, False
        for _ in range(16):
            forest = self._prune(chart, roots / total, threshold)
            log_sentence = None if forest is None else self._refine(chart, forest, roots)
            if forest is None or log_sentence is None:
                threshold, was_too_large = max(threshold * 5, 1e-8), True
            elif log_sentence > -math.inf:
                return assemble(self._best_rules(chart.words, forest)), log_sentence
            elif was_too_large:
                break
            else:
                threshold /= 30
        return None

    def _prune(self, chart: _Chart, roots: np.ndarray, threshold: float) -> Forest | None:
        length, pcfg = len(chart.words), self._pcfg
        room = MOST_EDGES + 2 * most_edges(pcfg, len(self._data.labels), length)
        used = np.array([length + 1, 0])
        forest = Forest(np.empty(room, ITEM), np.empty(room, EDGE), used)
        forest.items[: length + 1] = [(NO_LABEL, end - 1, end) for end in range(length + 1)]
        tops, cell = np.zeros(chart.inside.top.shape, USE), np.zeros(self._layers.shape, USE)
        tops["outside"][0, length] = roots
        arrays = chart.inside, self._layers, chart.word_rules, tops, cell
        if not prune(pcfg, *arrays, threshold, forest) or used[1] > MOST_EDGES:
            return None
        root_items = tops["item"][0, length]
        return Forest(forest.items[: used[0]], forest.edges[: used[1]], root_items[root_items > 0])

    def _refine(self, chart: _Chart, forest: Forest, roots: np.ndarray) -> float | None:
        """Set the edges' posteriors. Returns the log probability, or None if it is too much."""
        items, edges, root_items = forest
        plan = self._plan(items, edges)
        sizes = np.where(
            items["label"] < 0, FIRST_FRAGMENT, np.diff(plan.first_weight)[items["label"]]
        )
        first = np.r_[0, np.cumsum(sizes)]
        if first[-1] > MOST_ENTRIES:
            return None
        inside, outside = np.zeros(first[-1]), np.zeros(first[-1])
        vectors = refining.Vectors(first, inside, outside)
        given = first[: len(chart.words) + 1]
        inside[given + AS_CHILD] = 1.0
        inside[given + AS_SITE] = np.exp(np.minimum(np.r_[0.0, -chart.log_scales], 100.0))
        refining.sum_inside(items, edges, plan, vectors)
        priors = roots[items["label"][root_items]]
        total = priors @ inside[first[root_items] + AS_SITE]
        if not 0 < total < math.inf:
            return -math.inf
        outside[first[root_items] + AS_SITE] = priors / total
        refining.sum_outside(items, edges, plan, vectors)
        return math.log(total) + float(chart.log_scales.sum())

    def _plan(self, items: Records, edges: Records) -> Plan:
        grammar, rules = self._grammar, len(self._data.rules)
        places = np.zeros(rules, PLACES), np.empty(len(grammar.parts), PLACES)
        found = refining.find_places(items, edges, grammar.parts, grammar.weights, *places)
        found = found[np.argsort(grammar.roots[found], kind="stable")]
        labels = grammar.roots[found]
        before = _first_of_each(labels, len(grammar.new))
        first_weight = before + FIRST_FRAGMENT * np.arange(len(before))
        entries = np.zeros(len(grammar.parts), np.uint32)
        entries[found] = np.arange(len(found)) - before[labels] + FIRST_FRAGMENT
        weights = np.zeros(first_weight[-1])
        weights[first_weight[labels] + entries[found]] = grammar.weights[found]
        weights[first_weight[:-1] + GROWN] = grammar.new
        found = found[np.argsort(grammar.parts["rule"][found], kind="stable")]
        parts, steps = grammar.parts[found], np.empty(len(found), STEP)
        steps["parent"] = entries[found]
        steps["left"], steps["right"] = entries[parts["left"]], entries[parts["right"]]
        return Plan(steps, _first_of_each(parts["rule"], rules), weights, first_weight, self._stop)

    def _best_rules(self, words: Words, forest: Forest) -> Iterator[Rule]:
        """The forest's tree whose brackets have the most posterior, less their cost."""
        items, edges, root_items = forest
        best, choice = np.empty(len(items)), np.zeros(len(items), np.int64)
        refining.best_edges(items, edges, self._gains(items, edges), best, choice)
        waiting = [root_items[best[root_items].argmax()]]
        while waiting:
            edge = edges[choice[waiting.pop()]]
            below = [item for item in (edge["left"], edge["right"]) if item != NOTHING]
            label = self._label(items[edge["parent"]])
            if edge["left"] <= len(words):
                yield Rule(label, words[edge["left"] - 1])
                continue
            if edge["rule"] != SUM:
                yield Rule(label, tuple(self._label(items[item]) for item in below))
            waiting += reversed(below)

    def _gains(self, items: Records, edges: Records) -> np.ndarray:
        """What each edge's bracket or tag is worth. In (NP (NP ...)) the second NP is another."""
        parents, lefts = items[edges["parent"]], items[edges["left"]]
        names, is_tag = self._names[parents["label"]], lefts["label"] == NO_LABEL
        is_node = self._visible[parents["label"]] & (edges["rule"] != SUM)
        unary = (edges["right"] == NOTHING) & ~is_tag
        repeats = unary & (names == self._names[lefts["label"]])
        spans = (parents["start"].astype(np.int64) * len(items) + parents["end"]) * 2 + is_tag
        _, bracket = np.unique(spans * len(self._names) + names, return_inverse=True)
        pooled = np.bincount(bracket, edges["posterior"] * (is_node & ~repeats))[bracket]
        posteriors = np.where(repeats, edges["posterior"], pooled)
        gains = is_node * (np.minimum(posteriors, 1.0) - self._settings.bracket_cost * ~is_tag)
        return gains - 1e-9

    def _label(self, item: Records) -> Label:
        return self._data.labels[item["label"]]


def _pcfg(data: Data) -> Pcfg:
    tables: dict[int, list[tuple[int, int, int, int, float]]] = {1: [], 2: []}
    for number, (label, below) in enumerate(data.rules):
        if not isinstance(below, str):
            labels = (data.label_numbers[one] for one in (label, below[0], below[-1]))
            tables[len(below)].append((*labels, number, math.exp(data.log_rules[number])))  # type: ignore[arg-type]
    unary, binary = (np.array(sorted(rows), RULE) for rows in tables.values())
    nodes = data.trees.nodes
    chain = is_unary = (nodes["left"] != NONE) & (nodes["right"] == NONE)
    layers = 1
    while chain.any() and layers < MOST_LAYERS:  # an only child is the next node
        chain, layers = is_unary & np.roll(chain, -1), layers + 1
    return Pcfg(binary, _first_of_each(binary["label"], len(data.labels)), unary, layers)


def _first_of_each(ordered: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(ordered, np.arange(count + 1))
