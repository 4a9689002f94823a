"""A chain's state: making room in it, saving it, and the part of it that prediction needs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crpgram.families.adaptor.data import Data
from crpgram.families.adaptor.layout import LABEL, NODE, Caches, Forest, Grammar, dish_of
from crpgram.inference.model import Plain
from crpgram.kit.charts.yields import add_yield, needed_nodes
from crpgram.kit.compiled.arrays import grown, recast
from crpgram.kit.compiled.interning import ENTRY, UNSEEN, Interned, new_interned
from crpgram.kit.compiled.jit import Records, kernel
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.seating import Seating
from crpgram.kit.crp.tables import TABLE, open_labelled, restore_tables, tables_with_room

SPARE_NODES = 20_000
"""Beyond what is needed, so that a small forest is not tidied after every move."""
SPARE_YIELDS = 500
PRUNE_EVERY = 8
"""Sweeps. Yields that no table serves any longer change no result, but slow the trie's walks."""


@dataclass
class State:
    data: Data
    grammar: Grammar
    """With this chain's counts."""
    caches: Caches
    forest: Forest
    moves: np.ndarray
    """For lines and for tables, the proposals accepted and made."""
    sweeps: int = 0
    """Since it was made or restored."""

    def parts(self) -> tuple[Grammar, Caches, Forest]:
        return self.grammar, self.caches, self.forest

    def end_sweep(self) -> None:
        self.sweeps += 1
        if self.sweeps % PRUNE_EVERY == 2:
            self.make_room(prune=True)

    def open_tables(self) -> np.ndarray:
        return np.flatnonzero(self.caches.tables.rows["size"][1:]) + 1

    def make_room(self, prune: bool = False) -> None:
        """Let one more move fit. What is no longer used goes before anything grows."""
        room = self.data.language.most_events(self.data.longest)
        seating, tables, yields = self.caches
        if prune or yields.spare[0] < room:
            kept = self._needed_yields()
            yields = new_interned(2 * room + len(kept) // 8 + SPARE_YIELDS, kept)
        tables = tables_with_room(tables, room, _dishes(seating, yields))
        self.caches = Caches(crp.with_room(seating, 2 * room), tables, yields)
        labels, nodes = self.forest.labels, self.forest.nodes
        labels = grown(labels, self.forest.lines + len(tables.rows))
        self.forest = self.forest._replace(labels=labels)
        if len(nodes) - nodes["choice"][0] < room:
            labels, nodes = self._tidy_forest()
            self.forest = self.forest._replace(
                labels=labels, nodes=grown(nodes, 4 * len(nodes) + room + SPARE_NODES)
            )

    def dump(self) -> Plain:
        labels, nodes = self._tidy_forest()
        return {
            "uses": _narrow(self.grammar.rules["uses"]),
            "seating": crp.dump_seating(self.caches.seating),
            "tables": self.caches.tables.rows.copy(),
            "yields": self._needed_yields(),
            "labels": labels,
            "nodes": nodes,
            "moves": self.moves.copy(),
        }

    def sample(self) -> Plain:
        """The rules' uses, and the tables with their labels, numbered from 1 without gaps."""
        tables, rows = self.open_tables(), self.caches.tables.rows
        labels = self.forest.labels[self.forest.lines + tables]
        nodes = _gather(labels, self.forest.nodes)[1:]
        numbers = np.zeros(len(rows), np.int32)
        numbers[tables] = np.arange(len(tables)) + 1
        is_table = nodes["choice"] < 0
        nodes["choice"][is_table] = -numbers[-nodes["choice"][is_table]]
        restaurants = self.caches.seating.restaurants
        return {
            "uses": _narrow(self.grammar.rules["uses"]),
            "restaurants": {n: restaurants[n].copy() for n in ("concentration", "discount")},
            "tables": {n: _narrow(rows[n][tables]) for n in ("restaurant", "size")},
            "labels": {n: _narrow(labels[n]) for n in ("start", "length", "nodes")},
            "nodes": {n: _narrow(nodes[n]) for n in ("choice", "start", "stop")},
        }

    def _needed_yields(self) -> Records:
        seating, tables, yields = self.caches
        dishes = tables.rows["dish"][self.open_tables()]
        return needed_nodes(yields, dishes // len(seating.restaurants))

    def _tidy_forest(self) -> tuple[Records, Records]:
        """Copies of the labels and nodes, without those of closed tables and earlier trees."""
        labels, lines = self.forest.labels.copy(), self.forest.lines
        labels["nodes"][lines + np.flatnonzero(self.caches.tables.rows["size"] == 0)] = 0
        return labels, _gather(labels, self.forest.nodes)


def empty_state(data: Data) -> State:
    """No line has a tree yet."""
    seating = crp.new_seating(len(data.language.adapted), 1.0)
    caches = Caches(seating, tables_with_room(None, 0, 0), new_interned(0))
    nodes = np.zeros(1, NODE)
    nodes["choice"] = 1
    return _state(data, 0, caches, data.lines.copy(), nodes, np.zeros((2, 2), np.int64))


def restore_state(data: Data, saved: Plain) -> State:
    seating = crp.restore_seating(saved["seating"])
    yields = new_interned(0, recast(saved["yields"], ENTRY))
    caches = Caches(seating, restore_tables(saved["tables"], _dishes(seating, yields)), yields)
    labels, nodes = recast(saved["labels"], LABEL), recast(saved["nodes"], NODE)
    return _state(data, saved["uses"], caches, labels, nodes, saved["moves"].copy())


def unpack_sample(data: Data, sample: Plain) -> tuple[Grammar, Caches, Forest]:
    """What the kernels need to read new text. It has tables, but no lines."""
    labels, nodes = _records(sample["labels"], LABEL), _records(sample["nodes"], NODE)
    labels["first_node"] = np.cumsum(labels["nodes"]) - labels["nodes"] + 1
    forest = Forest(data.text, labels, nodes, 0)
    seating = crp.new_seating(len(data.language.adapted), 1.0, room=len(labels))
    for name, values in sample["restaurants"].items():
        seating.restaurants[name] = values
    yields = new_interned(int(labels["length"].sum()))
    caches = Caches(seating, tables_with_room(None, len(labels), _dishes(seating, yields)), yields)
    _seat(caches, forest, _records(sample["tables"], TABLE))
    return _counted(data, sample["uses"]), caches, forest


def _state(
    data: Data, uses: Plain, caches: Caches, labels: Records, nodes: Records, moves: np.ndarray
) -> State:
    forest = Forest(data.text, labels, nodes, len(data.lines))
    return State(data, _counted(data, uses), caches, forest, moves)


def _dishes(seating: Seating, yields: Interned) -> int:
    """A bound on the numbers of dishes, until the trie is replaced."""
    highest = max(yields.slots["number"].max(), yields.spare[1:].max(initial=UNSEEN))
    return (int(highest) + 1) * len(seating.restaurants)


def _counted(data: Data, uses: Plain) -> Grammar:
    """A copy of the grammar, with these uses of its rules."""
    grammar = data.language.compiled.grammar
    rules, totals = grammar.rules.copy(), grammar.totals.copy()
    rules["uses"] = uses
    totals["uses"] = np.bincount(rules["total"], rules["uses"], len(totals))
    return grammar._replace(rules=rules, totals=totals)


def _narrow(values: np.ndarray) -> np.ndarray:
    """A copy in the smallest type that holds it, since a run keeps many samples."""
    return values.astype(np.min_scalar_type(-1 - int(np.abs(values).max(initial=0))))


def _records(columns: dict[str, np.ndarray], layout: np.dtype[np.void]) -> Records:
    """The columns as records, after a blank one that stands for no table or node."""
    rows = np.zeros(len(next(iter(columns.values()))) + 1, layout)
    for name, values in columns.items():
        rows[name][1:] = values
    return rows


def _gather(labels: Records, nodes: Records) -> Records:
    """The labels' nodes end to end, after node 0. The labels are changed to point at them."""
    sizes = labels["nodes"]
    firsts = np.cumsum(sizes) - sizes + 1
    places = np.repeat(labels["first_node"] - firsts, sizes) + np.arange(1, sizes.sum() + 1)
    gathered = nodes.take(np.r_[0, places])
    labels["first_node"], gathered["choice"][0] = firsts, len(gathered)
    return gathered


@kernel
def _seat(caches: Caches, forest: Forest, rows: Records) -> None:
    """Open these tables in an empty restaurant, which numbers them in order."""
    for number in range(1, len(rows)):
        label, restaurant = forest.labels[number], rows[number].restaurant
        units = forest.text[label.start : label.start + label.length]
        dish = dish_of(caches, restaurant, add_yield(caches.yields, units))
        open_labelled(caches.seating, caches.tables, restaurant, dish)
        crp.resize_table(caches.seating, restaurant, dish, 1, rows[number].size)
        caches.tables.rows[number].size = rows[number].size
