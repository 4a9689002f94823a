"""The part of the runner's protocol that `pcfg` plays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from crpgram.families.pcfg import checking
from crpgram.families.pcfg.blocked import Base, Trees, base_prob, redraw_trees, seat_trees
from crpgram.families.pcfg.data import Data, make_data
from crpgram.families.pcfg.grammar import CUSTOMER
from crpgram.families.pcfg.posterior import BracketAnswer, PcfgPosterior
from crpgram.families.pcfg.search.start import first_trees
from crpgram.families.pcfg.settings import PcfgSettings
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.kit.compiled.arrays import carry_on, recast
from crpgram.kit.crp import hyperparameters as hyper
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.priors import Hyperprior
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
    groups: list[hyper.Group]
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class LatentPcfg(PcfgSettings, Model[Data, State]):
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
        _with_room(
            state,
            lambda at, stop: seat_trees(state.seating, state.trees, state.base, at, stop, rng),
            len(state.trees.customers),
        )
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        given, count = (state.trees, state.base, 1 / temperature), len(state.trees.bounds) - 1
        (accepted,) = _with_room(
            state, lambda at, stop: redraw_trees(state.seating, *given, at, stop, rng), count
        )
        state.accepted, state.proposed = state.accepted + accepted, state.proposed + count
        for group in state.groups:
            hyper.resample(state.seating, group, rng)

    def log_joint(self, state: State) -> float:
        """Of the trees and the sizes of the tables."""
        seating, base = state.seating, state.base
        where, dishes, _, tables = crp.served(seating)
        is_rule = where <= self.categories
        rules = zip(where[is_rule].tolist(), dishes[is_rule].tolist(), strict=True)
        total = (np.log([base_prob(base, *rule) for rule in rules]) * tables[is_rule]).sum()
        total += tables[~is_rule].sum() * np.log(base.of_word)
        total += sum(hyper.log_hyperprior(seating, group) for group in state.groups)
        return float(total + log_table_sizes(seating))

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
        """The sampled parameters, with those of the words as means over the classes."""
        found = {"rules": float(np.count_nonzero(state.trees.uses))}
        rules, words = np.split(state.seating.restaurants, [self.categories + 1])
        for name, cache, rows in (("rules", self.rules, rules), ("words", self.words, words)):
            for parameter, value in vars(self.in_force(cache)).items():
                if isinstance(value, Hyperprior):
                    found[f"{name}.{parameter}"] = float(rows[parameter].mean())
        return found

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"redraw tree": (state.accepted, state.proposed)}

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        """Chains are compared by their brackets alone."""
        return [own.unlabelled() if isinstance(own, BracketAnswer) else own for own in answers]

    def _unseated(self, data: Data, customers: np.ndarray) -> State:
        count, end = self.categories, self.categories + 1 + self.classes
        uses = np.zeros((count, count**2 + self.classes), np.int32)
        rules = customers[customers["restaurant"] < count]
        np.add.at(uses, (rules["restaurant"], rules["dish"]), 1)
        seating, step = crp.new_seating(end, 1.0), self.classes if self.prior == "smoothed" else 1
        groups = [hyper.set_up_group(seating, 0, count + 1, self.in_force(self.rules))]
        for first in range(count + 1, end, step):
            groups.append(
                hyper.set_up_group(seating, first, first + step, self.in_force(self.words))
            )
        base = Base(count, self.classes, (1 - self.unknown_words) / len(data.types))
        return State(Trees(data.tokens, data.bounds, customers, uses), base, seating, groups)


def _with_room(state: State, work: Callable[[int, int], Any], stop: int) -> Any:
    """Run a kernel that may stop to ask for the room to reseat one more tree."""

    def make_room() -> None:
        state.seating = crp.with_room(state.seating, 6 * int(np.diff(state.trees.bounds).max()))

    return carry_on(lambda at: work(at, stop), make_room, 0, stop)
