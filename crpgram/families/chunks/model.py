"""The chunker's part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from crpgram.corpus.kinds import Corpus, Words
from crpgram.families.chunks import moves
from crpgram.families.chunks.data import Data, Direction, make_data
from crpgram.families.chunks.posterior import ChunkPosterior
from crpgram.families.chunks.tags import (
    EDGE,
    FOLLOWS,
    INSIDE,
    STEPS,
    TAG,
    count_transitions,
    steps_of,
)
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import input_of
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import require
from crpgram.inference.structure import Unsupervised
from crpgram.kit.compiled.ranges import holds, within
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.checking import check_seating
from crpgram.kit.crp.counting import check_customers, check_served
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior
from crpgram.kit.crp.room import in_room
from crpgram.kit.crp.sizes import log_table_sizes
from crpgram.kit.scoring.unlabelled import segments

LEAST, MOST = 1e-6, 1e9
"""Of a setting that acts as a count."""
SMALL_RUN = 2_000_000
"""Words times sweeps. A small corpus gets more sweeps than usual."""
USUAL_SWEEPS, MOST_SWEEPS = 140, 400
GAP = 0.02
"""Nats a word by which a chain may fall short of the best, and keep its vote."""


@dataclass(frozen=True)
class Start:
    links: float
    concentration: float

    def __post_init__(self) -> None:
        require(0 <= self.links <= 1, "links", "from 0 to 1", self.links)


@dataclass
class State:
    chain: moves.Chain
    seating: crp.Seating
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class Chunker(Model[Data, State], Unsupervised):
    """The fields are described in `models/chunks.toml`."""

    prior: Prior
    direction: Direction
    added: float
    unknown_words: float
    words: Cache
    start: Start

    kinds: ClassVar = ("text", "tagged", "treebank")
    meanings: ClassVar = Meanings(
        crp="a chunker that learns which words start, continue and end a chunk",
        fixed="a chunker to which all words are alike",
        smoothed="an add-lambda chunker, which is the very same model as crp",
    )

    def __post_init__(self) -> None:
        share = self.unknown_words
        require(LEAST <= share < 1, "unknown_words", f"at least {LEAST:g} and below 1", share)
        counts = {"added": self.added, "start.concentration": self.start.concentration}
        for name, value in (counts | {"words.concentration": self.words.concentration}).items():
            is_usable = isinstance(value, Hyperprior) or LEAST <= value <= MOST
            require(is_usable, name, f"from {LEAST:g} to {MOST:g}", value)

    def prepare(self, corpus: Any) -> Data:
        return make_data(corpus, self.direction)

    def sampling(self, data: Data) -> Sampling:
        sweeps = min(max(SMALL_RUN // len(data.tokens), USUAL_SWEEPS), MOST_SWEEPS)
        gap = max(GAP * len(data.tokens), 50.0)
        return Sampling(sweeps, chains=4, samples=10, stuck_gap=gap)

    def init(self, data: Data, rng: Generator) -> State:
        steps = steps_of(rng.random(len(data.tokens)) < self.start.links, data.bounds)
        state = State(self._chain(data, steps), self._groups.new_seating())
        if self.prior != "fixed" and isinstance(self.words.concentration, Hyperprior):
            first = self.start.concentration / state.chain.base
            state.seating.restaurants["concentration"] = first
        in_room(state, 1, range(len(steps)), moves.seat_words, state.chain, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        chain, count = state.chain, len(state.chain.bounds) - 1
        given = moves.redraw_segments, chain, 1 / temperature, rng
        state.accepted += in_room(state, 2 * chain.longest, range(count), *given)[0]
        state.proposed += count
        self._groups.resample(state.seating, rng, temperature)

    def log_joint(self, state: State) -> float:
        """Of the segments' words and tags, and the sizes of the tables."""
        seating, added = state.seating, self.added * FOLLOWS
        total = log_table_sizes(seating) + self._groups.log_prior(seating)
        total += seating.restaurants["tables"].sum() * np.log(state.chain.base)
        for sign, counts in ((1, state.chain.transitions + added), (-1, added)):
            total += sign * (gammaln(counts[FOLLOWS > 0]).sum() - gammaln(counts.sum(axis=1)).sum())
        return float(total)

    def sample(self, state: State) -> Plain:
        return {
            "restaurants": state.seating.restaurants.copy(),
            "served": [column.astype(np.int32) for column in crp.served(state.seating)],
        }

    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> ChunkPosterior:
        samples = [sample for chain in chains for sample in chain]
        return ChunkPosterior(data, samples, self.added, self.unknown_words)

    def dump(self, state: State) -> Plain:
        return {
            "steps": state.chain.steps.copy(),
            "seating": crp.dump_seating(state.seating),
            "moves": [state.accepted, state.proposed],
        }

    def restore(self, data: Data, saved: Plain) -> State:
        seating = crp.restore_seating(saved["seating"])
        return State(self._chain(data, saved["steps"]), seating, *saved["moves"])

    def check_state(self, data: Data, saved: Plain) -> None:
        steps = saved["steps"]
        within(steps, 0, STEPS, "tags", len(data.tokens))
        holds(steps == steps_of(TAG[steps] == INSIDE, data.bounds), "tags")
        served = check_seating(saved["seating"], STEPS, len(data.numbers))
        check_customers(served, steps, data.tokens)
        within(saved["moves"], 0, np.inf, "counts of moves", 2)

    def check_sample(self, data: Data, sample: Plain) -> None:
        check_served(sample["restaurants"], sample["served"], np.full(STEPS, len(data.numbers)))
        counts = count_transitions(sample["restaurants"]["customers"])
        holds((counts * FOLLOWS == abs(counts)).all(), "tags")
        holds(counts[EDGE].sum() == len(data.bounds) - 1, "tags")

    def statistics(self, state: State) -> Mapping[str, float]:
        inside = float(np.mean(TAG[state.chain.steps] == INSIDE))
        return {"inside": inside, **self._groups.traced(state.seating)}

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"redraw segment": (state.accepted, state.proposed)}

    def raw_lines(self, data: Data, corpus: Corpus[Any]) -> list[list[Words]]:
        """The chunks must predict the words. Where punctuation goes is no credit to them."""
        return [segments(input_of(item)) for item in corpus]

    @cached_property
    def _groups(self) -> Groups:
        """Over a uniform base, a restaurant with no discount adds lambda to every count."""
        cache = self.words.under("crp" if self.prior == "smoothed" else self.prior)
        return Groups(Group("words", cache, range(STEPS), tied=True))

    def _chain(self, data: Data, steps: np.ndarray) -> moves.Chain:
        counts = count_transitions(np.bincount(steps, minlength=STEPS))
        base, longest = (1 - self.unknown_words) / len(data.numbers), np.diff(data.bounds).max()
        given = data.tokens, data.bounds, steps.astype(np.int8), counts
        return moves.Chain(*given, float(self.added), base, int(longest))
