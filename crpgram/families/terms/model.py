"""The term model's settings, and its part of the runner's protocol."""

from __future__ import annotations

import gc
import os
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Instructions, Words
from crpgram.corpus.reading import read
from crpgram.errors import InputError
from crpgram.families.terms.notation.layer import (
    Example,
    Notation,
    Options,
    outputs_of,
    read_pairs,
    read_terms,
)
from crpgram.families.terms.notation.sentences import Folding
from crpgram.families.terms.notation.survey import syntax_of
from crpgram.families.terms.prediction.candidates import Search
from crpgram.families.terms.prediction.loose import Loose, LooseReader
from crpgram.families.terms.prediction.posterior import TermPosterior
from crpgram.families.terms.prediction.reading import Reader
from crpgram.families.terms.prediction.rehearsal import rehearse
from crpgram.families.terms.prediction.weighing import Weighing, Weights, fit_weights
from crpgram.families.terms.prior.caches import MILD, check_concentrations, groups_of, is_cached
from crpgram.families.terms.prior.encoding import Base, Encoding
from crpgram.families.terms.prior.records import WORDING, Pairs
from crpgram.families.terms.sampler import checking
from crpgram.families.terms.sampler.blocked import Task, room_needed, visit_pairs
from crpgram.families.terms.sampler.chart import Chart, new_chart
from crpgram.families.terms.sampler.guessing import guess_lexicon
from crpgram.families.terms.sampler.samples import take_sample
from crpgram.families.terms.sampler.seated import SeatedModel, SeatedState
from crpgram.inference.mixing import FEWEST_DRAWS
from crpgram.inference.model import Meanings, Migration, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.sequential import weigh_in_turn
from crpgram.inference.settings import Settings, merge, require
from crpgram.kit.compiled.arrays import recast
from crpgram.kit.compiled.jit import Records
from crpgram.kit.crp.priors import Cache, Prior
from crpgram.kit.crp.room import in_room

SECTIONS = ("heads", "frames", "orders", "phrases", "markers", "lengths", "words")
EFFORT = 4.5e7
"""The work that a default run aims at, in the units of `_work_of_sweep`."""
CHAINS = 4
FEWEST_SWEEPS, MOST_SWEEPS = 12, 100
FORMAT_2 = {
    "notation": {"infer": False, "fold": False},
    "search": {"by_use": False, "pooled": False, "effort": 0, "rare_functions": 0, "likeness": 1},
    "weighing": {"held_out": 0},
}
"""What those runs lacked."""


@dataclass
class State(SeatedState):
    data: Encoding
    wordings: Records
    chart: Chart


@dataclass(frozen=True)
class TermModel(SeatedModel[Encoding, State]):
    """The fields are described in `models/terms.toml`."""

    kinds: ClassVar = ("instructions",)
    adjustable: ClassVar = ("search",)
    files: ClassVar = ("lexicon",)
    migrations: ClassVar = {2: Migration(settings=lambda old: merge(old, FORMAT_2))}
    meanings: ClassVar = Meanings(
        crp="a grammar that stores whole phrases and reuses them",
        fixed="the base alone, which learns nothing from counts and goes by spelling",
        smoothed="a grammar with the same smoothed counts, which builds each phrase word by word",
    )

    prior: Prior
    start: Literal["guess", "base"]
    lexicon: tuple[tuple[str, ...], ...]
    lexicon_uses: int
    notation: Options
    heads: Cache
    frames: Cache
    orders: Cache
    phrases: Cache
    markers: Cache
    lengths: Cache
    words: Cache
    base: Base
    search: Search
    loose: Loose
    weighing: Weighing

    def __post_init__(self) -> None:
        check_concentrations(self)
        for entry in self.lexicon:
            is_pair = len(entry) == 2 and all(map(str.strip, entry))
            require(is_pair, "an entry of the lexicon", "a phrase and a term", entry)
        require(1 <= self.lexicon_uses <= 100, "lexicon_uses", "from 1 to 100", self.lexicon_uses)

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        if not isinstance(name := settings["lexicon"], str | os.PathLike):
            return settings
        return settings | {"lexicon": _read_lexicon(name, encoding) if name else []}

    def usable(self, corpus: Any) -> Any:
        syntax = syntax_of(outputs_of(corpus), self.notation.infer)
        return corpus.without(read_pairs(corpus, syntax, Folding(self.notation.fold))[1])

    def given(self, words: Words) -> Hashable:
        return Folding(self.notation.fold).folded(words)

    def meant(self, data: Encoding, output: Words) -> Hashable:
        with suppress(InputError):
            return data.notation.meaning(data.notation.read(" ".join(output)))
        return output

    def prepare(self, corpus: Any) -> Encoding:
        notation = Notation(corpus, self.notation)
        if notation.has_graphs:
            cause = (
                "the outputs are graphs, whose variables are numbered in no order that their terms "
                "show, as by the places of words; 'terms' cannot learn those, so rewrite each "
                "output as one nested term"
            )
            raise InputError(cause, corpus.source)
        entries = notation.entries(self.lexicon) * self.lexicon_uses
        return self._encoded(notation, notation.examples + entries)

    def sampling(self, data: Encoding) -> Sampling:
        """A larger corpus gets fewer sweeps, since each one teaches it more."""
        affordable = EFFORT / _work_of_sweep(data.pairs) / CHAINS
        sweeps = int(np.clip(affordable, FEWEST_SWEEPS, MOST_SWEEPS))
        cooling = min(0.6, 1 - (FEWEST_DRAWS + 1) / sweeps)  # one more goes on the burn-in
        return Sampling(sweeps, CHAINS, "linear", hottest=MILD, cooling=cooling, samples=10)

    def init(self, data: Encoding, rng: Generator) -> State:
        """Word every term under one frozen grammar, so that no early pair sets the pattern."""
        state = self._empty(data)
        first = replace(state, seating=guess_lexicon(data)) if self.start == "guess" else state
        visit(first, 0, len(data.terms), Task.PROPOSE, 1.0, rng)
        visit(state, 0, len(data.terms), Task.SEAT, 1.0, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        visit(state, 0, len(state.data.terms), Task.REDRAW, temperature, rng)
        state.move_tables(rng, temperature)

    def sample(self, state: State) -> Plain:
        return take_sample(state.data, state.seating, state.wordings)

    def posterior(
        self, data: Encoding, chains: Sequence[Sequence[Plain]], seed: int
    ) -> TermPosterior:
        loosely = partial(LooseReader, data, self.loose, self.prior)
        return TermPosterior(data, chains, self.search, loosely, partial(self._weights, data, seed))

    def dump(self, state: State) -> Plain:
        return state.dump() | {"wordings": state.wordings.copy()}

    def restore(self, data: Encoding, saved: Plain) -> State:
        state = self._empty(data)
        state.restore(saved)
        state.wordings = recast(saved["wordings"], WORDING)
        return state

    def check_state(self, data: Encoding, saved: Plain) -> None:
        checking.check_state(data, saved, is_cached(self))

    def check_sample(self, data: Encoding, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def log_evidence_draw(self, data: Encoding, rng: Generator, steps: int) -> float:
        state = self._empty(data, rng)

        def sweep(count: int) -> None:
            visit(state, 0, count, Task.REDRAW, 1.0, rng)
            state.groups.resample(state.seating, rng, 1.0)

        def seat(pair: int) -> float:
            tasks = Task.PROPOSE, Task.SEAT
            return sum(visit(state, pair, pair + 1, task, 1.0, rng) for task in tasks)

        return weigh_in_turn(len(data.terms), steps, sweep, seat)

    def _encoded(self, notation: Notation, examples: Sequence[Example]) -> Encoding:
        return Encoding(notation, examples, self.base, is_cached(self))

    def _weights(self, data: Encoding, seed: int) -> Weights | None:
        """None if the answer is the tree's alone. Under `fixed`, no counts could add to that."""
        if self.prior == "fixed":
            return None
        rng = np.random.default_rng(seed)
        learn = partial(self._learn_briefly, data.notation, rng)
        cases = list(rehearse(data, self.weighing, learn, rng))
        gc.collect()  # the rehearsal's grammars are as large as the run's, and refer to themselves
        return fit_weights(cases, self.weighing.spread) if cases else None

    def _learn_briefly(
        self, notation: Notation, rng: Generator, examples: Sequence[Example]
    ) -> Reader:
        data = self._encoded(notation, examples)
        state, samples = self.init(data, rng), []
        for _ in range(max(self.sampling(data).sweeps // 6, 3)):
            self.sweep(state, rng, 1.0)
            samples.append(self.sample(state))
        loose = LooseReader(data, self.loose, self.prior)
        return Reader(data, [samples[len(samples) // 2 :]], self.search, loose)

    def _empty(self, data: Encoding, rng: Generator | None = None) -> State:
        """With `rng`, the parameters are a draw from their hyperpriors."""
        groups = groups_of(self, data.contexts)
        items, nodes = data.pairs.items, data.pairs.nodes
        most_nodes, most_tokens = (int(np.diff(items[name]).max()) for name in ("node", "token"))
        chart = new_chart(most_nodes, most_tokens - 1, int(nodes["arity"].max()))
        # A wording to keep if a chart underflows: all nodes silent, and the sentence one marker.
        wordings = np.zeros(len(nodes), WORDING)
        wordings["order"] = 0x76543210 % 16 ** nodes["arity"].astype(np.int64)
        wordings["tail"][items["node"][:-1]] = np.diff(items["token"]) - 1
        return State(groups.new_seating(rng), groups, data, wordings, chart)


def visit(
    state: State, start: int, stop: int, task: Task, temperature: float, rng: Generator
) -> float:
    """Do a task for a range of pairs. Returns the log importance weight."""
    given = state.data.pairs, state.wordings, state.chart, int(task), 1 / temperature, rng
    room, pairs = room_needed(state.chart), range(start, stop)
    accepted, log_base, log_importance = in_room(state, room, pairs, visit_pairs, *given)
    state.log_base += log_base
    if task == Task.REDRAW:
        state.accepted, state.proposed = state.accepted + accepted, state.proposed + stop - start
    return log_importance


def _read_lexicon(name: str | os.PathLike[str], encoding: str | None) -> list[list[str]]:
    """Its terms are checked here, while their lines are known."""
    pairs = read(name, encoding=encoding)
    if not isinstance(pairs, Instructions):
        cause = f"a lexicon has pairs of a phrase and a term, but this is {pairs.kind}"
        raise InputError(cause, os.fspath(name))
    texts = outputs_of(pairs)
    read_terms(pairs, syntax_of(texts), Folding())
    return [[" ".join(pair.input), text] for pair, text in zip(pairs, texts, strict=True)]


def _work_of_sweep(pairs: Pairs) -> float:
    """Very roughly in microseconds: each node weighs phrases, adds markers and orders its items."""
    size = np.repeat(np.diff(pairs.items["token"]), np.diff(pairs.items["node"]))
    arity = pairs.nodes["arity"]
    return float(np.sum(size + size**2 / 20 + size**3 * arity * 2.0**arity / 2000))
