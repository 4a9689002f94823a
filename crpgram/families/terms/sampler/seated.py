"""What the models of written meanings and of outcomes share: a chain's restaurants and counters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from numpy.random import Generator

from crpgram.families.terms.prior.caches import MILD
from crpgram.families.terms.sampler.tables import reshare_tables
from crpgram.inference.model import Data, Model, Plain
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.arrangements import log_arrangements
from crpgram.kit.crp.groups import Groups


@dataclass
class SeatedState:
    seating: crp.Seating
    groups: Groups
    """One for each level."""
    log_base: float = field(default=0.0, kw_only=True)
    """The log probability of all that tables have ordered from the bases."""
    accepted: int = field(default=0, kw_only=True)
    proposed: int = field(default=0, kw_only=True)

    def move_tables(self, rng: Generator, temperature: float) -> None:
        """The parameters and the tables take long to suit each other, so they start early."""
        reshare_tables(self, rng)
        self.groups.resample(self.seating, rng, 1.0 if temperature <= MILD else temperature)

    def dump(self) -> Plain:
        counters = {"log_base": self.log_base, "accepted": self.accepted, "proposed": self.proposed}
        return {"seating": crp.dump_seating(self.seating)} | counters

    def restore(self, saved: Plain) -> None:
        self.seating, self.log_base = crp.restore_seating(saved["seating"]), saved["log_base"]
        self.accepted, self.proposed = saved["accepted"], saved["proposed"]


State = TypeVar("State", bound=SeatedState)


class SeatedModel(Model[Data, State]):
    def log_joint(self, state: State) -> float:
        """Of the derivations, the parameters and the tables' sizes, whoever sits at them."""
        of_sizes = crp.log_seating(state.seating) + log_arrangements(state.seating)
        return of_sizes + state.log_base + state.groups.log_prior(state.seating)

    def statistics(self, state: State) -> Mapping[str, float]:
        """Each level's sampled parameters."""
        return state.groups.traced(state.seating)

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"derivation": (state.accepted, state.proposed)}
