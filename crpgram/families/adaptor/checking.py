"""Whether a saved state or sample is one that the sampler could have made."""

from __future__ import annotations

import numpy as np

from crpgram.families.adaptor.data import Data
from crpgram.families.adaptor.layout import LABEL, NODE, NONE, START, adapted_symbol
from crpgram.families.adaptor.state import SPARE_YIELDS
from crpgram.inference.model import Plain
from crpgram.kit.charts.yields import ROOT
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.interning import EMPTY, ENTRY, UNSEEN
from crpgram.kit.compiled.jit import Records
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp.tables import check_tables

Columns = Records
"""Or a dict of arrays, as in a sample."""
MOST = 1 << 31


def check_state(data: Data, saved: Plain) -> None:
    """The labels are derivations of their strings, and all counts are those that they imply."""
    lines, restaurants = len(data.lines), len(data.language.adapted)
    rows = check_tables(saved["tables"], saved["seating"], restaurants)
    labels, nodes = recast(saved["labels"], LABEL), recast(saved["nodes"], NODE)
    within(saved["moves"], 0, np.inf, "counts of moves", (2, 2))
    holds(labels.ndim == nodes.ndim == 1 and len(labels) >= lines + len(rows), "labels")
    holds(labels[["start", "length"]][:lines] == data.lines[["start", "length"]], "lines")
    holds(labels["first_node"] == np.cumsum(labels["nodes"]) - labels["nodes"] + 1, "labels")
    holds(nodes["choice"][0] == len(nodes), "nodes")
    tables = np.flatnonzero(rows["size"][1:]) + 1
    used = np.r_[np.arange(lines), lines + tables]
    holds(np.array_equal(np.flatnonzero(labels["nodes"]), used), "labels")
    _check_labels(data, labels[used], nodes[1:], tables, rows["restaurant"][tables])
    choices = nodes["choice"][1:]
    uses = np.bincount(choices[choices >= 0], minlength=len(data.language.compiled.grammar.rules))
    holds(np.array_equal(saved["uses"], uses), "counts of rules")
    sizes = np.bincount(-choices[choices < 0], minlength=len(rows))
    holds(sizes[1:] == rows["size"][1:], "table sizes")
    strings, owners = np.divmod(rows["dish"][tables], max(restaurants, 1))
    holds(owners == rows["restaurant"][tables], "dishes")
    _check_yields(data, recast(saved["yields"], ENTRY), strings, labels[lines + tables])


def check_sample(data: Data, sample: Plain) -> None:
    restaurants, tables = len(data.language.adapted), sample["tables"]
    within(sample["uses"], 0, MOST, "counts of rules", len(data.language.compiled.grammar.rules))
    alpha, discount = (sample["restaurants"][name] for name in ("concentration", "discount"))
    holds(len(sample["restaurants"]) == len(tables) == 2, "samples")
    holds(len(sample["labels"]) == len(sample["nodes"]) == 3, "samples")
    holds(alpha.shape == discount.shape == (restaurants,), "parameters")
    holds((discount >= 0) & (discount < 1) & (alpha > 0), "parameters")
    count = len(sample["labels"]["start"])
    within(tables["restaurant"], 0, restaurants, "restaurants", count)
    within(tables["size"], 1, data.lines["length"].sum() + 1, "table sizes", count)
    _check_labels(
        data, sample["labels"], sample["nodes"], np.arange(count) + 1, tables["restaurant"]
    )


def _check_labels(
    data: Data, labels: Columns, nodes: Columns, tables: np.ndarray, restaurants: np.ndarray
) -> None:
    """The last labels are those of these tables, and any before them are lines."""
    grammar, lines = data.language.compiled.grammar, len(labels["start"]) - len(tables)
    offset, length, size = _columns(labels, ("start", "length", "nodes"), 0)
    choice, start, stop = _columns(nodes, ("choice", "start", "stop"), -tables.max(initial=0))
    holds((offset + length <= len(data.text)) & (size > 0) & (size.sum() == len(choice)), "labels")
    owner, roots = np.repeat(np.arange(len(size)), size), np.cumsum(size) - size
    within(choice, -MOST, len(grammar.rules), "rules")
    holds((start >= 0) & (start < stop) & (stop <= length[owner]), "spans")

    is_rule, adapted = choice >= 0, adapted_symbol(0) + restaurants.astype(np.int64)
    symbol, left, right, unit = (
        np.where(is_rule, grammar.rules[name][choice * is_rule], NONE)
        for name in ("parent", "left", "right", "unit")
    )
    table = np.searchsorted(tables, -choice[~is_rule])
    holds(tables[table] == -choice[~is_rule], "tables")
    holds((stop - start)[~is_rule] == length[lines + table], "spans")
    symbol[~is_rule] = adapted[table]
    spelt = data.text[offset[owner] + start]
    holds((unit == NONE) | ((unit == spelt) & (stop == start + 1)), "units")
    holds(symbol[roots] == np.r_[[START] * lines, grammar.symbols["base"][adapted]], "rules")
    holds((start[roots] == 0) & (stop[roots] == length), "spans")

    # In preorder a left child comes next, and a right child when the stack is as high again.
    change = (left != NONE).astype(np.int64) + (right != NONE) - 1
    height = np.cumsum(change) - change + owner
    holds((height >= 0).all() and not height[roots].any() and change.sum() == -len(size), "trees")
    ranks, later = np.argsort(height, kind="stable"), np.zeros(len(height), np.int64)
    later[ranks[:-1]] = ranks[1:]
    at = np.flatnonzero(left != NONE)
    is_binary = right[at] != NONE
    last = np.where(is_binary, later[at], at + 1)
    holds((symbol[at + 1] == left[at]) & (~is_binary | (symbol[last] == right[at])), "rules")
    holds((start[at + 1] == start[at]) & (stop[last] == stop[at]), "spans")
    holds(~is_binary | (stop[at + 1] == start[last]), "spans")


def _columns(rows: Columns, names: tuple[str, ...], low: int) -> list[np.ndarray]:
    for name in names:
        within(rows[name], low, MOST, "labels", len(rows[names[0]]))
    return [rows[name].astype(np.int64) for name in names]


def _check_yields(data: Data, trie: Records, strings: np.ndarray, labels: Records) -> None:
    """Each string's number leads, a unit at a time from its end, to the root of the trie."""
    most_nodes = len(data.language.adapted) * int(data.lines["length"].sum())
    most = 4 * (most_nodes + 2 * data.language.most_events(data.longest) + SPARE_YIELDS)
    within(trie["number"], UNSEEN + 1, most, "yields", len(trie))
    trie = trie[np.argsort(trie["number"])]
    numbers, keys = trie["number"], trie["head"].astype(np.int64) << 32 | trie["left"]
    holds(np.all(np.diff(numbers) > 0) and len(np.unique(keys)) == len(keys), "yields")
    holds(np.isin(trie["left"], np.r_[ROOT, numbers]) & (trie["right"] == EMPTY), "yields")
    start, stop = labels["start"], labels["start"] + labels["length"]
    while len(strings):
        found, stop = trie[np.searchsorted(numbers, strings)], stop - 1
        holds((found["number"] == strings) & (found["head"] == data.text[stop]), "yields")
        goes_on = stop > start
        holds(goes_on == (found["left"] != ROOT), "yields")
        strings, start, stop = found["left"][goes_on], start[goes_on], stop[goes_on]
