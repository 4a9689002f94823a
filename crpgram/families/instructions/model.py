"""The instruction model, as the runner sees it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError, unknown
from crpgram.families.instructions import settings
from crpgram.families.instructions.chain import Chain, Problem
from crpgram.families.instructions.channel import log_edits, make_channel
from crpgram.families.instructions.checking import check_samples, check_state
from crpgram.families.instructions.encoding import encode
from crpgram.families.instructions.evidence import anneal_importance
from crpgram.families.instructions.exact import ExactPosterior
from crpgram.families.instructions.given import (
    clamp,
    inherit,
    read_clamped,
    read_inherited,
    rules_of_run,
)
from crpgram.families.instructions.pacing import plan_sampling
from crpgram.families.instructions.sampled import SampledPosterior
from crpgram.families.instructions.samples import take_sample
from crpgram.families.instructions.search.misfit import doubt
from crpgram.families.instructions.sources import make_base
from crpgram.families.instructions.state import Move
from crpgram.families.instructions.stored import MIGRATIONS
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Posterior
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings, require
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior

GROWTH, SWEEPS_A_STAGE, SEATING_TRIES = 3, 3, 8
"""How a subset grows to the whole corpus."""
WIDENING_BELOW = 2.0
"""From this temperature down to 1, the subset widens eightfold, which shows up a lucky fit."""
HOLDING_ABOVE = 1.5
"""A search leaves rare words that stand for themselves alone above this temperature."""
JOINING_ABOVE = 3.0
"""Every second attempt keeps juxtaposition plain above this temperature. Left free, it may take
on the work of the commonest function, which then never finds its rule."""
SENSES_BELOW = 1.15
"""It gives a word no second sense above this one, or senses would stand in for missing rules."""
HOPELESS, LARGE = 0.5, 3000
"""A chain spares its work if it leaves this share of items unexplained, among so many tokens."""


@dataclass(frozen=True)
class InstructionModel(Model[Problem, Chain]):
    kinds: ClassVar[tuple[str, ...]] = ("instructions", "episodes")
    adjustable: ClassVar[tuple[str, ...]] = ("responses",)
    files: ClassVar[tuple[str, ...]] = ("inherit",)
    migrations: ClassVar = MIGRATIONS
    meanings: ClassVar = Meanings(
        crp="a grammar whose words may have several senses, and reuse each other's rules",
        fixed="a grammar with one meaning a word, and no reuse",
        smoothed="a grammar with a few counted senses a word, and no reuse",
    )

    prior: Prior
    exclusivity: float
    clamp: tuple[str, ...]
    inherit: tuple[str, ...]
    base: settings.BaseGenerator
    extras: settings.Extras
    juxtaposition: settings.Juxtaposition
    words: Cache
    lexicon: Cache
    functions: Cache
    smoothed: settings.Smoothed
    observation: settings.Observation
    responses: settings.Responses
    search: settings.Search

    def __post_init__(self) -> None:
        require(math.isfinite(self.exclusivity), "exclusivity", "finite", self.exclusivity)
        concentration = self.words.concentration
        require(concentration != math.inf, "words.concentration", "finite", concentration)

    @property
    def _extras(self) -> settings.Extras | None:
        use = self.extras.use
        return None if use == "never" or (use == "auto" and self.base.is_cut_down) else self.extras

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        if isinstance(settings.get("inherit"), str):
            return settings | {"inherit": rules_of_run(settings["inherit"])}
        return settings

    def prepare(self, corpus: Any) -> Problem:
        episodes = list(corpus) if corpus.kind == "episodes" else [corpus]
        if len(episodes) > 1 and self.exclusivity:
            raise InputError("mutual exclusivity needs one lexicon, not a folder of episodes")
        largest, extras = self.base.largest_number, self._extras
        clamped = read_clamped(self.clamp, self.base.ranks, largest > 0)
        encoded = encode(episodes, clamped, largest)
        for symbol in self.base.symbol_weights.keys() - set(encoded.symbols):
            raise unknown("symbol in base.symbol_weights", symbol, encoded.symbols)
        base = make_base(
            self.base,
            self.juxtaposition,
            extras,
            encoded.symbols,
            encoded.alphabet.spellings,
            is_cached=self.prior in ("crp", "pitman-yor"),
        )
        channel = make_channel(self.observation, max(len(encoded.symbols), 1), largest)
        echoes = np.zeros(len(encoded.pairs))
        if self.observation.channel == "edit":
            outputs = encoded.outputs.values, encoded.outputs.spans
            echoes = np.exp(log_edits(channel, *outputs, *outputs))
        # Under the fixed prior a keyword is drawn once, and a word has one meaning: both are `mem`.
        caches = (
            self.smoothed.as_restaurant()
            if self.prior == "smoothed"
            else self.words.under(self.prior, fixed=0.0),
            self.lexicon.under("fixed" if len(episodes) > 1 else self.prior),
            self.functions.under(self.prior),
            self.functions.under(self.prior, fixed=0.0 if self.base.keywords else math.inf),
        )
        words, given = clamp(clamped, encoded)
        alone = encoded.inputs.values[encoded.inputs.spans[encoded.inputs.lengths == 1, 0]]
        words["is_pinned"][alone] = self.observation.exact_primitives
        words["is_pinned"][words["is_juxtaposition"]] = self.juxtaposition.plain == 1
        size = len(encoded.pairs)
        is_large = 0 < 2 * self.search.subset < size and len(episodes) == 1
        return Problem(
            encoded,
            base,
            channel,
            self.observation,
            self.exclusivity,
            caches,
            words,
            given,
            inherit(read_inherited(self.inherit, largest > 0), encoded, base),
            echoes,
            self.search.subset if is_large else size,
            self.search.guesses if extras else 0,
        )

    def sampling(self, data: Problem) -> Sampling:
        return plan_sampling(data.corpus, data.subset, data.guesses > 0)

    def init(self, data: Problem, rng: Generator) -> Chain:
        return self.init_again(data, rng, 0)

    def init_again(self, data: Problem, rng: Generator, restarts: int) -> Chain:
        chain, joining = Chain.shuffled(data, rng), self.juxtaposition
        if data.guesses and joining.plain > joining.reversed and joining.word_slot < 1:
            chain.state.control["holds_joining"] = restarts % 2
        chain.place_given(rng)
        chain.seat(chain.subset, rng)
        return chain

    def sweep(self, state: Chain, rng: Generator, temperature: float) -> None:
        """While hot, sweep the subset. The first sweep at T = 1 grows it to the whole corpus."""
        wanted, control = len(state.order), state.state.control
        if temperature > 1:
            widened = int(state.subset * max(WIDENING_BELOW / temperature, 1) ** 3)
            wanted = min(widened, state.most_while_hot)
        is_searching = state.problem.guesses > 0 and (temperature > 1 or state.seated < wanted)
        control["holds_copies"] = is_searching and temperature > HOLDING_ABOVE
        control["holds_joining"] &= temperature > JOINING_ABOVE
        has_senses = not is_searching or temperature < SENSES_BELOW
        while state.seated != wanted:
            state.seat(min(state.seated * GROWTH, wanted), rng, SEATING_TRIES)
            is_stage = state.seated < wanted or (is_searching and temperature <= 1)
            # An outsize item must mend the rules first, or its tokens would patch it one by one.
            control["has_senses"] = has_senses and state.seated <= state.most_while_hot
            for _ in range(SWEEPS_A_STAGE * is_stage):
                self._step(state, rng, temperature, is_searching)
                if control["is_sparing"]:
                    break
        control["has_senses"] = has_senses
        self._step(state, rng, temperature, is_searching and temperature > 1)

    def _step(self, state: Chain, rng: Generator, temperature: float, is_searching: bool) -> None:
        control, power = state.state.control, 1 / temperature
        control["on_likelihood"], control["rests_copies"] = power, is_searching
        control["on_prior"] = power if self.search.temper == "joint" else 1.0
        if is_searching:
            state.guess(rng, 1 if control["is_sparing"] else state.problem.guesses)
        proposals = 1 if control["is_sparing"] else self.search.proposals
        state.sweep(rng, proposals, control["on_likelihood"], control["on_prior"])
        if (
            is_searching
            and temperature < HOLDING_ABOVE
            and state.state.sentences.observer["tokens"] > LARGE
        ):
            control["is_sparing"] = state.unexplained().mean() > HOPELESS

    def log_joint(self, state: Chain) -> float:
        return sum(state.log_terms())

    def sample(self, state: Chain) -> Plain:
        return tuple(take_sample(state.state))

    def posterior(self, data: Problem, chains: Sequence[Sequence[Plain]], seed: int) -> Posterior:
        return SampledPosterior(data, self.responses, chains, seed)

    def dump(self, state: Chain) -> Plain:
        return state.dump()

    def restore(self, data: Problem, saved: Plain) -> Chain:
        return Chain.restore(data, saved)

    def check_state(self, data: Problem, saved: Plain) -> None:
        check_state(data, saved)

    def check_sample(self, data: Problem, sample: Plain) -> None:
        check_samples(data, [sample])

    def stuck(self, state: Chain) -> float:
        if state.problem.guesses:
            return doubt(state.state)
        counts = take_sample(state.state).counts
        has_senses = np.count_nonzero(counts["word"] >= 0) > len(state.problem.words)
        return bool(has_senses or state.unexplained().any())

    def statistics(self, state: Chain) -> Mapping[str, float]:
        found = {"log_likelihood": state.log_terms()[1]}
        if isinstance(self.observation.noise, Hyperprior):
            found["noise"] = state.state.sentences.observer["noise"]
        names = ("words", "lexicon", "juxtaposition", "functions")
        for name, group in zip(names, state.groups, strict=True):
            for parameter in ("concentration", "discount"):
                if getattr(group, parameter).shape and group.start < group.stop:
                    restaurants = state.state.grammar.seating.restaurants
                    found[f"{name}.{parameter}"] = restaurants[parameter][group.start]
        return found

    def acceptance(self, state: Chain) -> Mapping[str, tuple[int, int]]:
        control = state.state.control
        counts = zip(control["accepted"].tolist(), control["proposed"].tolist(), strict=True)
        return {m.name.lower().replace("_", " "): n for m, n in zip(Move, counts, strict=True)}

    def exact(self, data: Problem) -> Posterior:
        return ExactPosterior(data, self.responses)

    def log_evidence_draw(self, data: Problem, rng: Generator, steps: int) -> float:
        return anneal_importance(data, self.search.proposals, steps, rng)

    def for_tempering(self) -> Self:
        if self.search.temper == "joint" and self.prior != "fixed":
            raise InputError("parallel tempering of the whole joint needs the fixed prior")
        return replace(self, search=replace(self.search, subset=0, guesses=0))

    def log_tempered(self, state: Chain) -> float:
        return self.log_joint(state) if self.search.temper == "joint" else state.log_terms()[1]
