"""The latent PCFG's part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from crpgram.families.pcfg import checking
from crpgram.families.pcfg.blocked import Base, Trees, base_prob, redraw_trees, seat_trees
from crpgram.families.pcfg.data import Data, make_data
from crpgram.families.pcfg.grammar import CUSTOMER, make_grammar
from crpgram.families.pcfg.posterior import BracketAnswer, PcfgPosterior
from crpgram.families.pcfg.search.start import first_trees
from crpgram.families.pcfg.settings import PcfgSettings
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.inference.structure import Unsupervised
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.room import in_room
from crpgram.kit.crp.sizes import log_table_sizes

SPLITS = 30_000_000
"""About how many a chain's sweeps should come to."""
FEWEST_SWEEPS, MOST_SWEEPS = 20, 100
GAP = 0.02
"""Nats a word by which a chain may fall short of the best, and keep its vote."""


@dataclass
class State:
    trees: Trees
    base: Base
    seating: crp.Seating
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class LatentPcfg(PcfgSettings, Model[Data, State], Unsupervised):
    """The fields are described in `models/pcfg.toml`."""

    kinds: ClassVar = ("text", "tagged", "treebank")
    meanings: ClassVar = Meanings(
        crp="a PCFG that reuses its rules, and learns how readily each class takes new words",
        fixed="a PCFG with uniform rules, which learns nothing from counts",
        smoothed="an add-lambda PCFG, with one lambda learned for rules and one for words",
    )

    def prepare(self, corpus: Any) -> Data:
        return make_data(corpus, self.longest)

    def sampling(self, data: Data) -> Sampling:
        sweeps = min(max(SPLITS // (data.splits + 1), FEWEST_SWEEPS), MOST_SWEEPS)
        gap = max(GAP * len(data.tokens), 50.0)
        return Sampling(sweeps, 4, "geometric", 1.1, cooling=0.3, samples=10, stuck_gap=gap)

    def init(self, data: Data, rng: Generator) -> State:
        state = self._unseated(data, first_trees(data, self, rng))
        customers = range(len(state.trees.customers))
        in_room(state, 1, customers, seat_trees, state.trees, state.base, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        """The parameters need not wait: the search made the first trees, and the heat is slight."""
        lengths, given = np.diff(state.trees.bounds), (state.trees, state.base, 1 / temperature)
        room, count = 6 * int(lengths.max()), len(lengths)
        state.accepted += in_room(state, room, range(count), redraw_trees, *given, rng)[0]
        state.proposed += count
        self._groups.resample(state.seating, rng, temperature=1.0)

    def log_joint(self, state: State) -> float:
        """Of the trees and the sizes of the tables."""
        seating, base = state.seating, state.base
        where, dishes, _, tables = crp.served(seating)
        is_rule = where <= self.categories
        rules = zip(where[is_rule].tolist(), dishes[is_rule].tolist(), strict=True)
        total = (np.log([base_prob(base, *rule) for rule in rules]) * tables[is_rule]).sum()
        total += tables[~is_rule].sum() * np.log(base.of_word)
        return float(total + self._groups.log_prior(seating) + log_table_sizes(seating))

    def sample(self, state: State) -> Plain:
        return {
            "restaurants": state.seating.restaurants.copy(),
            "served": [column.astype(np.int32) for column in crp.served(state.seating)],
            "log_joint": self.log_joint(state),
        }

    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> PcfgPosterior:
        return PcfgPosterior(self, data, chains)

    def dump(self, state: State) -> Plain:
        return {
            "trees": state.trees.customers.copy(),
            "seating": crp.dump_seating(state.seating),
            "moves": [state.accepted, state.proposed],
        }

    def restore(self, data: Data, saved: Plain) -> State:
        state = self._unseated(data, recast(saved["trees"], CUSTOMER))
        state.seating = crp.restore_seating(saved["seating"])
        state.accepted, state.proposed = saved["moves"]
        return state

    def check_state(self, data: Data, saved: Plain) -> None:
        checking.check_state(self, data, saved)

    def check_sample(self, data: Data, sample: Plain) -> None:
        checking.check_sample(self, data, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        return {
            "rules": float(np.count_nonzero(state.trees.uses)),
            **self._groups.traced(state.seating),
        }

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"redraw tree": (state.accepted, state.proposed)}

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        """Chains are compared by their brackets alone."""
        return [own.unlabelled() if isinstance(own, BracketAnswer) else own for own in answers]

    def hurried(self) -> Self:
        return replace(self, search=replace(self.search, edits=0))

    @cached_property
    def _groups(self) -> Groups:
        rules = range(self.categories + 1)
        words = range(rules.stop, rules.stop + self.classes)
        return Groups(
            Group("rules", self.in_force(self.rules), rules, tied=True),
            Group("words", self.in_force(self.words), words, tied=self.prior == "smoothed"),
        )

    def _unseated(self, data: Data, customers: np.ndarray) -> State:
        count = self.categories
        uses = np.zeros((count, count**2 + self.classes), np.int32)
        rules = customers[customers["restaurant"] < count]
        np.add.at(uses, (rules["restaurant"], rules["dish"]), 1)
        shapes = [(count, count, count), (count,), (count,), (count, self.classes)]
        proposal = make_grammar(*map(np.ones, shapes))
        trees = Trees(data.tokens, data.bounds, customers, uses, proposal)
        base = Base(count, self.classes, (1 - self.unknown_words) / len(data.types))
        return State(trees, base, self._groups.new_seating())
