"""One chain's derivations, seating and hyperparameters, and the arrays' growth between kernels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from crpgram.families.tsg.blocked import redraw_trees
from crpgram.families.tsg.customers import Chain, count_stops, seat_all
from crpgram.families.tsg.data import Data, label_records, set_stop
from crpgram.families.tsg.flip import flip_nodes
from crpgram.families.tsg.fragments import collect, number, rescore, room_needed
from crpgram.families.tsg.inside import larger_chart, new_chart
from crpgram.inference.model import Plain
from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.compiled.interning import unused_numbers
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.seating import dump_seating, new_seating, restore_seating, served, with_room

LEAST_STOP = 1e-12
"""Keeps a sampled stop probability from rounding to 0 or 1."""


class Hyperparameters(NamedTuple):
    """One value of each for each label."""

    concentration: np.ndarray
    discount: np.ndarray
    stop: np.ndarray


class State:
    def __init__(self, data: Data, values: Hyperparameters) -> None:
        """A state in which no tree is seated yet."""
        self.data, self.nodes = data, data.trees.nodes.copy()
        self.seated = 0
        """How many of the trees have their customers in the restaurants."""
        self.stop = values.stop.copy()
        self.labels = label_records(data.labels, self.stop)
        self.seating = new_seating(len(data.labels), 0.0)
        self.seating.restaurants["concentration"] = values.concentration
        self.seating.restaurants["discount"] = values.discount
        self.moves: dict[str, tuple[int, int]] = {}
        self._room = room_needed(data.largest)
        self.fragments = collect(self.nodes, self._room)
        self._chart = new_chart(data.largest)

    @property
    def hyperparameters(self) -> Hyperparameters:
        rows = self.seating.restaurants
        return Hyperparameters(*map(np.copy, (rows["concentration"], rows["discount"], self.stop)))

    def start_from(self, cuts: np.ndarray, rng: Generator) -> None:
        """Seat every tree, cut at those sites."""
        self.nodes["cut"] |= cuts & self.data.sites
        number(self.nodes, self.labels)
        self.fragments, self.seated = collect(self.nodes, self._room), len(self.data.trees)
        self.seat(rng, again=False)

    def seat(self, rng: Generator, again: bool) -> None:
        """Draw a table for each customer."""
        nodes = self._seated_nodes()
        self._carry_on(lambda at: seat_all(self.seating, nodes, at, again, rng), 0, len(nodes))

    def flip(self, rng: Generator, temperature: float) -> None:
        """Give each seated node the chance to flip."""
        stop, power = len(self._seated_nodes()), 1 / temperature
        (flips,) = self._carry_on(lambda at: flip_nodes(self._chain, at, stop, power, rng), 0, stop)
        self._count("flip", flips, int(self.data.sites[:stop].sum()))

    def redraw(self, rng: Generator, temperature: float) -> None:
        """Propose a new derivation for each seated tree."""
        accepted, _ = self._redraw(0, self.seated, 1 / temperature, rng)
        self._count("blocked", accepted, self.seated)

    def seat_trees(self, total: int, rng: Generator) -> float:
        """Derive further trees, given those before. Returns the log importance weight."""
        _, log_weight = self._redraw(self.seated, total, 1.0, rng)
        self.seated = total
        return log_weight

    def resample_stop(self, a: float, b: float, rng: Generator) -> None:
        """Draw each label's stop probability from its conditional under a beta(a, b) prior."""
        stops, goes = count_stops(self.seating, self._seated_nodes(), len(self.labels))
        drawn = rng.beta(a + stops.round(), b + goes.round())
        self.stop = np.clip(drawn, LEAST_STOP, 1 - LEAST_STOP)
        set_stop(self.labels, self.stop)
        rescore(self.nodes, self.labels)

    def extra_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """For each fragment with several tables, a node that eats it and the tables beyond one."""
        _, dishes, _, tables = served(self.seating)
        roots = np.flatnonzero(self.nodes["cut"])
        numbers, first = np.unique(self.nodes["fragment"][roots], return_index=True)
        places = roots[first][np.searchsorted(numbers, dishes[tables > 1])]
        order = np.argsort(places)
        return places[order].astype(np.int32), tables[tables > 1][order] - 1

    def dump(self) -> Plain:
        return {
            "cuts": np.packbits(self.nodes["cut"]),
            "fragments": self.nodes["fragment"].copy(),
            "stop": self.stop.copy(),
            "seating": dump_seating(self.seating),
            "moves": dict(self.moves),
        }

    @classmethod
    def restore(cls, data: Data, saved: Plain) -> State:
        """Unused fragment numbers may differ from the original's, but nothing depends on them."""
        seating = restore_seating(saved["seating"])
        rows = seating.restaurants
        state = cls(data, Hyperparameters(rows["concentration"], rows["discount"], saved["stop"]))
        state.nodes["cut"] = np.unpackbits(saved["cuts"], count=len(state.nodes))
        state.nodes["fragment"] = saved["fragments"]
        rescore(state.nodes, state.labels)
        state.fragments = collect(state.nodes, state._room)
        state.seating, state.seated, state.moves = seating, len(data.trees), dict(saved["moves"])
        return state

    @property
    def _chain(self) -> Chain:
        starts = self.data.trees.starts
        return Chain(self.seating, self.fragments, self.nodes, starts, self.labels, self._room)

    def _redraw(self, first: int, end: int, power: float, rng: Generator) -> tuple[int, float]:
        def work(at: int) -> tuple[int, int, float]:
            result = redraw_trees(self._chain, self._chart, at, end, at >= self.seated, power, rng)
            if result[0] == at < end:  # with room for all else, the chart must be too small
                self._chart = larger_chart(self._chart)
            return result

        return self._carry_on(work, first, end)

    def _carry_on(self, work: Callable[[int], Any], start: int, stop: int) -> Any:
        self._make_room()
        return carry_on(work, self._make_room, start, stop)

    def _make_room(self) -> None:
        """Grow the seating if need be, and forget unused fragments once their table is full."""
        self.seating = with_room(self.seating, self._room)
        if unused_numbers(self.fragments) < self._room:
            self.fragments = collect(self.nodes, self._room + 64)

    def _seated_nodes(self) -> Records:
        return self.nodes[: self.data.trees.starts[self.seated]]

    def _count(self, move: str, accepted: int, proposed: int) -> None:
        before = self.moves.get(move, (0, 0))
        self.moves[move] = before[0] + accepted, before[1] + proposed
