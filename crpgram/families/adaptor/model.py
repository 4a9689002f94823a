"""An adaptor grammar's part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from crpgram.corpus.kinds import Words
from crpgram.errors import InputError
from crpgram.families.adaptor import checking, moves
from crpgram.families.adaptor.cuts import match_gold
from crpgram.families.adaptor.data import Data, make_data
from crpgram.families.adaptor.layout import RULES_ALONE, START, Chain, Mode, adapted_symbol
from crpgram.families.adaptor.posterior import AdaptorPosterior
from crpgram.families.adaptor.scores import f_score
from crpgram.families.adaptor.settings import AdaptorSettings
from crpgram.families.adaptor.state import State, empty_state, restore_state
from crpgram.families.adaptor.usable import broken_lines, without_inner_spaces
from crpgram.families.adaptor.workspace import workspace
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings
from crpgram.inference.structure import Unsupervised
from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.seating import log_seating

SMALL_RUN, LARGE_RUN = 4_000_000, 45_000_000
"""Units times sweeps. A small corpus gets more sweeps than usual, and a large one fewer."""
FEWEST_SWEEPS, USUAL_SWEEPS, MOST_SWEEPS = 50, 140, 1000
MOVES = ("line", "table label")


@dataclass(frozen=True)
class AdaptorGrammar(AdaptorSettings, Model[Data, State], Unsupervised):
    """The fields are described in `models/adaptor.toml`."""

    kinds: ClassVar = ("text",)
    adjustable: ClassVar = ("decoding",)
    meanings: ClassVar = Meanings(
        crp="a grammar that remembers whole words and other subtrees",
        fixed="the same grammar with no caches, and so with no lexicon",
        smoothed="the same grammar with no caches, over an add-lambda n-gram model of the units",
    )

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        """One name stands for a list of one, as in `--set cut=Morph`."""
        names = {key: settings[key] for key in ("adapted", "cut")}
        return settings | {key: [name] for key, name in names.items() if isinstance(name, str)}

    def usable(self, corpus: Any) -> Any:
        corpus = without_inner_spaces(corpus)
        return corpus.without(broken_lines(corpus, self.specification))

    def prepare(self, corpus: Any) -> Data:
        return make_data(corpus, self.specification, self.repeats)

    def sampling(self, data: Data) -> Sampling:
        """Chains settle on different lexicons, so several short ones beat one long one."""
        units = data.lines["length"].sum()
        usual = np.clip(LARGE_RUN // units, FEWEST_SWEEPS, USUAL_SWEEPS)
        sweeps = np.clip(SMALL_RUN // units, usual, MOST_SWEEPS)
        return Sampling(sweeps=int(sweeps), chains=4, samples=10)

    def init(self, data: Data, rng: Generator) -> State:
        """Every line gets a tree from the rules alone, so the first lines decide nothing."""
        state = empty_state(data)
        state.caches.seating.restaurants[:] = self._groups.new_seating().restaurants
        lines = np.arange(len(data.lines))
        _redraw(state, lines, START, RULES_ALONE, rng)
        for start, length, _, _ in data.lines[state.forest.labels["nodes"][lines] == 0].tolist():
            units = data.language.decode(data.text[start : start + length])
            raise InputError(data.language.underivable(units))
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        self.redraw_lines(state, rng, temperature)
        self.redraw_tables(state, rng, temperature)
        self._groups.resample(state.caches.seating, rng, temperature)
        state.end_sweep()

    def redraw_lines(self, state: State, rng: Generator, temperature: float) -> None:
        lines = np.arange(state.forest.lines)
        state.moves[0] += _redraw(state, lines, START, self._mode(temperature), rng)

    def redraw_tables(self, state: State, rng: Generator, temperature: float) -> None:
        """One category at a time, since no new label changes who sits at that category's tables.

        A table with one customer is left out: it is redrawn with the label that holds the customer.
        """
        for number in range(len(self.specification.caches)):
            rows = state.caches.tables.rows[1:]
            labels = np.flatnonzero((rows["restaurant"] == number) & (rows["size"] > 1)) + 1
            top = int(state.grammar.symbols["base"][adapted_symbol(number)])
            mode = self._mode(temperature)
            state.moves[1] += _redraw(state, state.forest.lines + labels, top, mode, rng)

    def log_joint(self, state: State) -> float:
        seating = state.caches.seating
        of_rules = moves.log_rules(state.grammar, self._is_learned)
        return of_rules + log_seating(seating) + self._groups.log_prior(seating)

    def sample(self, state: State) -> Plain:
        return state.sample()

    def posterior(
        self, data: Data, chains: Sequence[Sequence[Plain]], seed: int
    ) -> AdaptorPosterior:
        samples = [sample for chain in chains for sample in chain]
        return AdaptorPosterior(data, samples, self._is_learned, self.decoding, seed)

    def dump(self, state: State) -> Plain:
        return state.dump()

    def restore(self, data: Data, saved: Plain) -> State:
        return restore_state(data, saved)

    def check_state(self, data: Data, saved: Plain) -> None:
        checking.check_state(data, saved)

    def check_sample(self, data: Data, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        """The lines' present scores, where there is gold, and the sampled parameters."""
        found = {} if state.data.gold is None else _scores(state, state.data.gold)
        return found | self._groups.traced(state.caches.seating)

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {move: (a, b) for move, (a, b) in zip(MOVES, state.moves.tolist(), strict=True)}

    def raw_lines(self, data: Data, corpus: Any) -> list[list[Words]]:
        return [[units] for units in data.language.splitter.read(corpus)[0]]

    def log_probs(self, posterior: AdaptorPosterior, lines: Sequence[Words]) -> np.ndarray:
        return posterior.log_probs(lines)

    def _mode(self, temperature: float) -> Mode:
        return Mode(1 / temperature, float(self._is_learned), True)

    @property
    def _is_learned(self) -> bool:
        return self.weights.learned or self.prior == "smoothed"

    @cached_property
    def _groups(self) -> Groups:
        caches = enumerate(self.specification.caches.items())
        return Groups(*(Group(name, cache, [n], tied=True) for n, (name, cache) in caches))


def _redraw(
    state: State, labels: np.ndarray, top: int, mode: Mode, rng: Generator
) -> tuple[int, int]:
    """Returns the proposals accepted and made.

    The order is random, since a table's number says when it opened, and so hints at its label.
    """
    with workspace(state.data.language, state.data.longest) as work:
        order, uniforms = rng.permutation(labels), rng.random(len(work.new))

        def redraw(first: int) -> tuple[int, int]:
            chain = Chain(work, *state.parts(), mode)
            return moves.redraw_labels(chain, order, top, uniforms, rng, first)

        return carry_on(redraw, state.make_room, 0, len(labels))[0], len(labels)


def _scores(state: State, gold: np.ndarray) -> dict[str, float]:
    with workspace(state.data.language, state.data.longest) as work:
        chain = Chain(work, *state.parts(), RULES_ALONE)
        found, wanted, boundaries, tokens = match_gold(chain, gold)
    lines = state.forest.lines
    return {
        "token_f": f_score(tokens, found + lines, wanted + lines),
        "boundary_f": f_score(boundaries, found, wanted) if found + wanted else 1.0,
    }
