"""The term model's settings, and its part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from crpgram.families.terms import checking
from crpgram.families.terms.blocked import Task, room_needed, visit_pairs
from crpgram.families.terms.candidates import Search
from crpgram.families.terms.chart import Chart, new_chart
from crpgram.families.terms.contexts import Level
from crpgram.families.terms.encoding import Base, Encoding, read_pairs
from crpgram.families.terms.guessing import guess_lexicon
from crpgram.families.terms.notation import notation_of
from crpgram.families.terms.posterior import TermPosterior
from crpgram.families.terms.records import WORDING, Pairs
from crpgram.families.terms.samples import take_sample
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import require
from crpgram.kit.compiled.arrays import carry_on, recast
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.hyperparameters import Group, log_hyperprior, resample, set_up_group
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior

SECTIONS = ("heads", "frames", "orders", "phrases", "markers", "lengths", "words")
CACHES = ("phrases", "markers")
"""The sections whose dishes are whole phrases. The others choose among a few fixed things."""
EFFORT = 7e7
"""The work that a default run aims at, in the units of `_work_of_sweep`."""
FEWEST_SWEEPS, MOST_SWEEPS = 10, 80


@dataclass
class State:
    data: Encoding
    seating: crp.Seating
    groups: list[Group]
    """One for each level."""
    wordings: Records
    chart: Chart
    log_base: float = 0.0
    """The log probability of all that tables have ordered from the bases."""
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class TermModel(Model[Encoding, State]):
    """The fields are described in `models/terms.toml`."""

    kinds: ClassVar = ("instructions",)
    adjustable: ClassVar = ("search",)
    meanings: ClassVar = Meanings(
        crp="a grammar that stores whole phrases and reuses them",
        fixed="the base alone, which learns nothing from counts and goes by spelling",
        smoothed="a grammar with the same smoothed counts, which builds each phrase word by word",
    )

    prior: Prior
    start: Literal["guess", "base"]
    heads: Cache
    frames: Cache
    orders: Cache
    phrases: Cache
    markers: Cache
    lengths: Cache
    words: Cache
    base: Base
    search: Search

    def __post_init__(self) -> None:
        for name in SECTIONS:
            alpha = getattr(self, name).concentration
            require(alpha != 0, f"{name}.concentration", "above 0", alpha)

    def usable(self, corpus: Any) -> Any:
        return corpus.without(read_pairs(corpus, notation_of(corpus))[1])

    def prepare(self, corpus: Any) -> Encoding:
        return Encoding(corpus, self.base, self._is_cached)

    def sampling(self, data: Encoding) -> Sampling:
        """A larger corpus gets fewer sweeps, since each one teaches it more."""
        affordable = EFFORT / _work_of_sweep(data.pairs)
        chains = 6 if affordable >= 6 * MOST_SWEEPS else 4
        sweeps = int(np.clip(affordable / chains, FEWEST_SWEEPS, MOST_SWEEPS))
        return Sampling(sweeps, chains, anneal="linear", hottest=2.0, cooling=0.6, samples=10)

    def init(self, data: Encoding, rng: Generator) -> State:
        """Word every term under one frozen grammar, so that no early pair sets the pattern."""
        state = self._empty(data)
        first = replace(state, seating=guess_lexicon(data)) if self.start == "guess" else state
        visit(first, 0, len(data.terms), Task.PROPOSE, 1.0, rng)
        visit(state, 0, len(data.terms), Task.SEAT, 1.0, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        """The parameters wait while it is hot: fitted to noise, they would turn the caches off."""
        visit(state, 0, len(state.data.terms), Task.REDRAW, temperature, rng)
        if temperature <= 1:
            for group in state.groups:
                resample(state.seating, group, rng)

    def log_joint(self, state: State) -> float:
        of_parameters = sum(log_hyperprior(state.seating, group) for group in state.groups)
        return crp.log_seating(state.seating) + state.log_base + of_parameters

    def sample(self, state: State) -> Plain:
        return take_sample(state.data, state.seating, state.wordings)

    def posterior(
        self, data: Encoding, chains: Sequence[Sequence[Plain]], seed: int
    ) -> TermPosterior:
        return TermPosterior(data, chains, self.search)

    def dump(self, state: State) -> Plain:
        return {
            "seating": crp.dump_seating(state.seating),
            "wordings": state.wordings.copy(),
            "log_base": state.log_base,
            "accepted": state.accepted,
            "proposed": state.proposed,
        }

    def restore(self, data: Encoding, saved: Plain) -> State:
        state = self._empty(data)
        state.seating = crp.restore_seating(saved["seating"])
        state.wordings, state.log_base = recast(saved["wordings"], WORDING), saved["log_base"]
        state.accepted, state.proposed = saved["accepted"], saved["proposed"]
        return state

    def check_state(self, data: Encoding, saved: Plain) -> None:
        checking.check_state(data, saved, self._is_cached)

    def check_sample(self, data: Encoding, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        """Each level's sampled parameters."""
        return {
            f"{level.name.lower()}.{name}": float(state.seating.restaurants[name][group.start])
            for level, group in zip(Level, state.groups, strict=True)
            for name, value in vars(self._cache(level)).items()
            if isinstance(value, Hyperprior) and group.start < group.stop
        }

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"derivation": (state.accepted, state.proposed)}

    def log_evidence_draw(self, data: Encoding, rng: Generator, steps: int) -> float:
        """Sequential importance sampling, with `steps` sweeps spread between the pairs.

        The parameters start as a draw from their hyperpriors. Each sweep leaves the posterior of
        the pairs so far invariant, so the weight stays unbiased (Neal 2001).
        """
        state, count, log_weight = self._empty(data), len(data.terms), 0.0
        for level, group in zip(Level, state.groups, strict=True):
            rows = state.seating.restaurants[group.start : group.stop]
            rows["concentration"], rows["discount"] = self._cache(level).drawn_values(rng)
        for pair in range(count):
            for _ in range(steps * (pair + 1) // count - steps * pair // count):
                visit(state, 0, pair, Task.REDRAW, 1.0, rng)
                for group in state.groups:
                    resample(state.seating, group, rng)
            for task in (Task.PROPOSE, Task.SEAT):
                log_weight += visit(state, pair, pair + 1, task, 1.0, rng)
        return log_weight

    @property
    def _is_cached(self) -> bool:
        return self.prior in ("crp", "pitman-yor")

    def _cache(self, level: Level) -> Cache:
        section = level.name.partition("_")[0].lower()
        is_counted = self.prior == "smoothed" and section not in CACHES
        return getattr(self, section).under("crp" if is_counted else self.prior)

    def _empty(self, data: Encoding) -> State:
        seating, starts = crp.new_seating(data.contexts.count, 1.0), data.contexts.starts
        groups = [set_up_group(seating, starts[n], starts[n + 1], self._cache(n)) for n in Level]
        items, nodes = data.pairs.items, data.pairs.nodes
        most_nodes, most_tokens = (int(np.diff(items[name]).max()) for name in ("node", "token"))
        chart = new_chart(most_nodes, most_tokens - 1, int(nodes["arity"].max()))
        # A wording to keep if a chart underflows: all nodes silent, and the sentence one marker.
        wordings = np.zeros(len(nodes), WORDING)
        wordings["order"] = 0x76543210 % 16 ** nodes["arity"].astype(np.int64)
        wordings["tail"][items["node"][:-1]] = np.diff(items["token"]) - 1
        return State(data, seating, groups, wordings, chart)


def visit(
    state: State, start: int, stop: int, task: Task, temperature: float, rng: Generator
) -> float:
    """Do a task for a range of pairs. Returns the log importance weight."""

    def make_room() -> None:
        state.seating = crp.with_room(state.seating, room_needed(state.chart))

    def work(first: int) -> tuple[int, int, float, float]:
        given = state.seating, state.data.pairs, state.wordings, state.chart
        return visit_pairs(*given, first, stop, int(task), 1 / temperature, rng)

    accepted, log_base, log_importance = carry_on(work, make_room, start, stop)
    state.log_base += log_base
    if task == Task.REDRAW:
        state.accepted, state.proposed = state.accepted + accepted, state.proposed + stop - start
    return log_importance


def _work_of_sweep(pairs: Pairs) -> float:
    """Very roughly in microseconds: each node weighs phrases, adds markers and orders its items."""
    size = np.repeat(np.diff(pairs.items["token"]), np.diff(pairs.items["node"]))
    arity = pairs.nodes["arity"]
    return float(np.sum(size + size**2 / 20 + size**3 * arity * 2.0**arity / 2000))
