"""Checking what a saved run of `tsg` holds, before a kernel follows its indices."""

from __future__ import annotations

import numpy as np

from crpgram.families.tsg.data import Data
from crpgram.families.tsg.fragments import NONE, SITE
from crpgram.families.tsg.grammar import FRAGMENT, Sample
from crpgram.inference.model import Plain
from crpgram.kit.compiled.interning import UNSEEN
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.counting import check_parameters, check_probabilities


def check_data(saved: Plain) -> None:
    """Of what `Data.dump` gave."""
    labels, rules, nodes, starts, removed, log_rules, _ = saved
    lists: list[Plain] = [[] if isinstance(below, str) else below for _, below in rules]
    heads, arities = np.array([label for label, _ in rules]), np.array(list(map(len, lists)))
    within(heads, 0, len(labels), "labels")
    within([child for below in lists for child in below], 0, len(labels), "labels")
    within(arities, [not isinstance(below, str) for _, below in rules], 3, "rules")
    within(nodes, 0, len(rules), "rules", len(nodes))
    holds(np.bincount(heads, minlength=len(labels)), "labels")
    holds(np.bincount(nodes, minlength=len(rules)), "rules")
    holds(log_rules.shape == (len(rules),) and np.all(log_rules <= 1e-9), "probabilities")
    within(list(removed.values()), 0, np.inf, "counts")

    # In preorder, a tree ends where its words first outnumber its nodes of two children.
    owed = np.r_[0, np.cumsum(arities[nodes] - 1)]
    ends = np.flatnonzero(np.diff(np.minimum.accumulate(owed))) + 1
    within(starts, 0, len(nodes) + 1, "trees")
    holds(np.array_equal(starts, np.r_[0, ends]) and starts[-1] == len(nodes), "trees")


def check_links(data: Data) -> None:
    """Each node's children have the labels that its rule names."""
    nodes = data.trees.nodes
    holds(len(data.label_numbers) == len(data.labels), "labels")
    holds(data.is_site[nodes["label"][data.trees.starts[:-1]]], "roots")
    found = _labels(nodes)
    by_rule = _by_rule(data, found)
    holds(by_rule[:, nodes["rule"]] == found, "trees")
    named = [*data.labels, None]  # NONE picks the last
    phrases = np.flatnonzero(by_rule[1] != NONE)
    children = [(named[left], named[right]) for left, right in by_rule[1:, phrases].T.tolist()]
    holds(children == [(*data.rules[rule][1], None)[:2] for rule in phrases.tolist()], "trees")


def check_state(data: Data, saved: Plain) -> None:
    nodes, numbers, cut = data.trees.nodes, saved["fragments"], _cuts(data, saved["cuts"])
    _check_stop(data, saved["stop"])
    within([n for counts in saved["moves"].values() for n in counts], 0, np.inf, "counts of moves")
    # No table of fragments grows this large, and its size bounds the memory that restoring takes.
    within(numbers, UNSEEN + 1, 8 * (len(nodes) + 2 * data.largest + 100), "fragments", len(nodes))
    parts = np.r_[np.where(cut, SITE, numbers), SITE]
    example = np.full(numbers.max() + 1, NONE)  # a node of each fragment
    example[numbers] = np.arange(len(nodes))
    columns = nodes["rule"].copy(), parts.take(nodes["left"]), parts.take(nodes["right"])
    alike, distinct = example.take(numbers), np.compress(example != NONE, example)
    holds([np.array_equal(column.take(alike), column) for column in columns], "fragments")
    _check_distinct(*(column.take(distinct) for column in columns))
    where, dish, customers, _ = check_seating(saved["seating"], len(data.labels), len(example))
    eaters = np.bincount(numbers.compress(cut), minlength=len(example))
    holds((eaters[dish] == customers) & (len(dish) == np.count_nonzero(eaters)), "customers")
    holds(where == nodes["label"][example[dish]], "dishes")


def check_sample(data: Data, saved: Plain) -> None:
    sample = Sample(*saved)
    cut, places = _cuts(data, sample.cuts), sample.places
    check_parameters(sample.concentration, sample.discount, len(data.labels))
    _check_stop(data, sample.stop)
    within(places, 0, len(cut), "places of tables", len(places))
    holds(cut[places], "places of tables")
    within(sample.extra_tables, 1, len(cut), "tables", len(places))


def check_average(data: Data, saved: Plain) -> None:
    parts, counts, weights, new, size = saved
    holds(parts.dtype.names == FRAGMENT.names and len(parts) > UNSEEN + 1, "fragments")
    within(parts["rule"], 0, len(data.rules), "rules", len(parts))
    labels = _by_rule(data, _labels(data.trees.nodes))[:, parts["rule"]]
    is_real = np.arange(len(parts)) > UNSEEN
    holds((parts["rule"] == 0) & (weights == 0) & (counts == 0) | is_real, "fragments")
    for column, side in enumerate((parts["left"], parts["right"]), 1):
        within(side, 0, np.where(is_real, np.arange(len(parts)), 1), "fragments")
        holds((side == SITE) | is_real[side] & (labels[0][side] == labels[column]), "fragments")
    _check_distinct(*(parts[name][is_real] for name in ("rule", "left", "right")))
    check_probabilities(weights, len(parts), "weights")
    check_probabilities(new, len(data.labels), "weights")
    holds(counts.shape == weights.shape and np.all(counts >= 0) and size >= 0, "counts")


def _cuts(data: Data, packed: np.ndarray) -> np.ndarray:
    """Whether each node is cut. A root always is, and any other only if it is a site."""
    holds(packed.dtype == np.uint8 and packed.shape == (-(-len(data.sites) // 8),), "cuts")
    cut = np.unpackbits(packed, count=len(data.sites)).view(bool)
    holds(np.array_equal(np.flatnonzero(cut & ~data.sites), data.trees.starts[:-1]), "cuts")
    return cut


def _check_stop(data: Data, stop: np.ndarray) -> None:
    holds(stop.shape == (len(data.labels),) and np.all((stop > 0) & (stop < 1)), "stops")


def _check_distinct(rule: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Equal fragments share their larger part, so only those that share one need sorting."""
    larger = np.maximum(left, right)
    rows = np.stack([left, right, rule]).compress(np.bincount(larger)[larger] > 1, axis=1)
    holds(np.diff(rows.take(np.lexsort(rows), axis=1)).any(axis=0), "fragments")


def _labels(nodes: np.ndarray) -> np.ndarray:
    """Three rows: the label of each node, and those of its two children or NONE."""
    labels = np.r_[nodes["label"], NONE]
    return np.stack([labels[:-1], labels.take(nodes["left"]), labels.take(nodes["right"])])


def _by_rule(data: Data, labels: np.ndarray) -> np.ndarray:
    """The `_labels` of one node of each rule."""
    example = np.zeros(len(data.rules), int)
    example[data.trees.nodes["rule"]] = np.arange(labels.shape[1])
    return labels[:, example]
