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
from crpgram.families.instructions.checking import check_samples, check_state
from crpgram.families.instructions.kernels import usual_calls
from crpgram.families.instructions.language.encoding import encode
from crpgram.families.instructions.migrations import MIGRATIONS
from crpgram.families.instructions.prediction.averaging import SampledPosterior
from crpgram.families.instructions.prior import given
from crpgram.families.instructions.prior.weights import make_base
from crpgram.families.instructions.problem import Problem
from crpgram.families.instructions.sampler.chain import Chain
from crpgram.families.instructions.sampler.channel import log_edits, make_channel
from crpgram.families.instructions.sampler.snapshots import take_sample
from crpgram.families.instructions.sampler.state import Move
from crpgram.families.instructions.sampler.sweep import sweep
from crpgram.families.instructions.search import steps
from crpgram.families.instructions.search.budget import plan_sampling
from crpgram.families.instructions.search.misfit import doubt
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Posterior
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings, require
from crpgram.kit.compiled.ahead import compile_together
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior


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

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        if isinstance(settings.get("inherit"), str):
            return settings | {"inherit": given.rules_of_run(settings["inherit"])}
        return settings

    def prepare(self, corpus: Any) -> Problem:
        episodes = list(corpus) if corpus.kind == "episodes" else [corpus]
        if len(episodes) > 1 and self.exclusivity:
            raise InputError("mutual exclusivity needs one lexicon, not a folder of episodes")
        largest = self.base.largest_number
        extras = self.extras if self.extras.use == "always" else None
        clamped = given.read_clamped(self.clamp, self.base.ranks, largest > 0)
        if any(word.seed for word in clamped) and not self.base.argument_dependence:
            raise InputError("a rule with a seed needs base.argument_dependence above 0")
        encoded = encode(episodes, clamped, largest)
        for symbol in self.base.symbol_weights.keys() - set(encoded.symbols):
            raise unknown("symbol in base.symbol_weights", symbol, encoded.symbols)
        is_cached = self.prior in ("crp", "pitman-yor")
        base = make_base(self.base, self.juxtaposition, extras, encoded.alphabet, is_cached)
        channel = make_channel(self.observation, max(len(encoded.symbols), 1), largest)
        echoes = np.zeros(len(encoded.pairs))
        if self.observation.channel == "edit":
            echoes = np.exp(log_edits(channel, encoded.outputs, encoded.outputs))
        # Under the fixed prior a keyword is drawn once, and a word has one meaning: both are `mem`.
        caches = (
            self.smoothed.as_restaurant()
            if self.prior == "smoothed"
            else self.words.under(self.prior, fixed=0.0),
            self.lexicon.under("fixed" if len(episodes) > 1 else self.prior),
            self.functions.under(self.prior),
            self.functions.under(self.prior, fixed=0.0 if self.base.keywords else math.inf),
        )
        words, known = given.clamp(clamped, encoded)
        alone = encoded.inputs.values[encoded.inputs.spans[encoded.inputs.lengths == 1, 0]]
        words["is_pinned"][alone] = self.observation.exact_primitives
        words["is_pinned"][words["is_juxtaposition"]] = self.juxtaposition.plain == 1
        size = len(encoded.pairs)
        is_large = 0 < 2 * self.search.subset < size and len(episodes) == 1
        subset, guesses = self.search.subset if is_large else size, self.search.guesses
        inherited = given.inherit(given.read_inherited(self.inherit, largest > 0), encoded, base)
        observing = channel, self.observation, self.exclusivity
        search = replace(self.search, subset=subset, guesses=guesses if extras else 0)
        return Problem(encoded, base, *observing, caches, words, known, inherited, echoes, search)

    def sampling(self, data: Problem) -> Sampling:
        return plan_sampling(data)

    def init(self, data: Problem, rng: Generator) -> Chain:
        compile_together(usual_calls(data, self.responses))
        return steps.start(data, rng, 0)

    def init_again(self, data: Problem, rng: Generator, restarts: int) -> Chain:
        return steps.start(data, rng, restarts)

    def sweep(self, state: Chain, rng: Generator, temperature: float) -> None:
        """A hot chain searches. At T = 1, once it has taken in the corpus, it only samples."""
        state.heat(1 / temperature, 1 / temperature if self.search.temper == "joint" else 1.0)
        steps.take_in(state, rng, temperature)
        if temperature > 1 and state.problem.search.guesses:
            steps.step(state, rng, temperature)
        else:
            sweep(state, rng)

    def log_joint(self, state: Chain) -> float:
        return sum(state.log_terms())

    def sample(self, state: Chain) -> Plain:
        return take_sample(state.state)

    def posterior(self, data: Problem, chains: Sequence[Sequence[Plain]], seed: int) -> Posterior:
        return SampledPosterior(data, self.responses, chains, seed)

    def dump(self, state: Chain) -> Plain:
        return state.dump()

    def restore(self, data: Problem, saved: Plain) -> Chain:
        return Chain.restore(data, saved)

    def check_state(self, data: Problem, saved: Plain) -> None:
        check_state(data, saved)

    def check_samples(self, data: Problem, samples: Sequence[Plain]) -> None:
        check_samples(data, samples)

    def stuck(self, state: Chain) -> float:
        return doubt(state.state)

    def statistics(self, state: Chain) -> Mapping[str, float]:
        rows = state.state.grammar.seating.restaurants
        found = {"log_likelihood": state.log_terms()[1]}
        if isinstance(self.observation.noise, Hyperprior):
            found["noise"] = state.state.sentences.observer["noise"]
        return found | {name: rows[field][at] for name, field, at in state.traced}

    def acceptance(self, state: Chain) -> Mapping[str, tuple[int, int]]:
        control = state.state.control
        counts = zip(control["accepted"].tolist(), control["proposed"].tolist(), strict=True)
        return {m.name.lower().replace("_", " "): n for m, n in zip(Move, counts, strict=True)}

    def exact(self, data: Problem) -> Posterior:
        from crpgram.families.instructions.exact.enumerating import ExactPosterior

        return ExactPosterior(data, self.responses)

    def log_evidence_draw(self, data: Problem, rng: Generator, steps: int) -> float:
        from crpgram.families.instructions.sampler.evidence import anneal_importance

        return anneal_importance(data, steps, rng)

    def for_tempering(self) -> Self:
        if self.search.temper == "joint" and self.prior != "fixed":
            raise InputError("parallel tempering of the whole joint needs the fixed prior")
        return replace(self, search=replace(self.search, subset=0, guesses=0))

    def log_tempered(self, state: Chain) -> float:
        return self.log_joint(state) if self.search.temper == "joint" else state.log_terms()[1]
