"""The tagger's settings, and its part of the runner's protocol."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.hmm import checking, sampler, smoothing
from crpgram.families.hmm.lexicon import (
    BOUNDARY,
    Labels,
    Lexicon,
    Tokens,
    Unread,
    make_lexicon,
    read_dictionary,
)
from crpgram.families.hmm.posterior import Decoding, TaggerPosterior
from crpgram.families.hmm.samples import sample_from_format_1, take_sample
from crpgram.inference.model import Meanings, Migration, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings, require
from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.crp.formulas import log_marginal
from crpgram.kit.crp.hyperparameters import density, set_up_group
from crpgram.kit.crp.priors import Cache, Hyperprior, Prior
from crpgram.kit.crp.seating import (
    Seating,
    dump_seating,
    new_seating,
    restore_seating,
    served,
    with_room,
)
from crpgram.kit.scoring.taggings import relabelled
from crpgram.runs.findings import StoresData

ROOM = 256
RESEATING = 0.25
"""The share of sweeps that also draw the whole seating afresh."""


@dataclass
class State:
    lexicon: Lexicon
    priors: sampler.Hyperpriors
    seating: Seating
    tags: np.ndarray


@dataclass(frozen=True)
class Search:
    temper: Literal["joint", "likelihood"]


@dataclass(frozen=True)
class HiddenMarkovModel(Model[Lexicon, State], StoresData):
    """The fields are described in `models/hmm.toml`."""

    kinds: ClassVar = ("tagged", "treebank", "text")
    adjustable: ClassVar = ("decoding",)
    files: ClassVar = ("dictionary",)
    migrations: ClassVar = {
        1: Migration(sample=sample_from_format_1),
        2: Migration(settings=lambda old: old | {"cut_tags": True}),
    }
    meanings: ClassVar = Meanings(
        crp="an HMM in which each tag learns how readily it takes new words",
        fixed="a uniform HMM, which learns nothing from counts",
        smoothed="an add-lambda HMM, with one lambda learned for tags and one for words",
    )

    prior: Prior
    labels: Labels
    dictionary: tuple[str, ...]
    tags: int
    cut_tags: bool
    unknown_words: float
    transitions: Cache
    emissions: Cache
    search: Search
    decoding: Decoding

    def __post_init__(self) -> None:
        require(self.tags >= 0, "tags", "0 or more", self.tags)
        chance = self.unknown_words
        require(0 < chance < 1, "unknown_words", "above 0 and below 1", chance)
        for name in ("transitions", "emissions"):
            alpha = getattr(self, name).concentration
            require(alpha != 0, f"{name}.concentration", "above 0", alpha)

    @classmethod
    def inline(cls, settings: Settings, encoding: str | None) -> Settings:
        if not isinstance(name := settings["dictionary"], str | os.PathLike):
            return settings
        lines = read_dictionary(os.fspath(name), settings["cut_tags"], encoding) if name else []
        return settings | {"dictionary": lines}

    def prepare(self, corpus: Any) -> Lexicon:
        return make_lexicon(
            corpus, self.labels, self.dictionary, self.tags, self.unknown_words, self.cut_tags
        )

    def dump_data(self, data: Lexicon) -> Plain:
        return (
            data.tags,
            data.named,
            list(data.words),
            data.spans,
            tuple(data.text),
            tuple(data.unread),
        )

    def restore_data(self, saved: Plain) -> Lexicon:
        tags, named, words, spans, text, unread = saved
        numbers = {word: number for number, word in enumerate(words)}
        lexicon = Lexicon(tags, named, numbers, spans, Tokens(*text), Unread(*unread))
        checking.check_lexicon(lexicon)
        return lexicon

    def vocabulary(self, data: Lexicon) -> Collection[str]:
        return data.words

    def sampling(self, data: Lexicon) -> Sampling:
        tokens = data.text.tokens
        if (tokens["last"] - tokens["first"]).max() == 1:  # only seats and parameters can change
            return Sampling(sweeps=200, chains=2, samples=10)
        if not data.named:  # while the emissions are flat, nothing tells unnamed tags apart
            return Sampling(sweeps=600, chains=2, hottest=3.0, samples=20)
        return Sampling(sweeps=400, chains=2, anneal="geometric", hottest=3.0, samples=20)

    def init(self, data: Lexicon, rng: Generator) -> State:
        state = self._empty(data)
        _seat(state, 1, len(state.tags), True, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        of_transitions = 1 / temperature if self.search.temper == "joint" else 1.0
        _sweep(state, len(state.tags), sampler.Powers(of_transitions, 1 / temperature), rng)
        self._resample_lambda(state, rng)

    def log_joint(self, state: State) -> float:
        total = sampler.log_joint(state.seating, state.lexicon.text, state.priors)
        if self.prior == "smoothed":
            total += smoothing.log_hyperprior(state.seating, self.emissions.concentration)
        return total

    def sample(self, state: State) -> Plain:
        return take_sample(state.seating)._asdict()

    def posterior(
        self, data: Lexicon, chains: Sequence[Sequence[Plain]], seed: int
    ) -> TaggerPosterior:
        return TaggerPosterior(data, chains, self.decoding, self.unknown_words, self.cut_tags, seed)

    def dump(self, state: State) -> Plain:
        return {"seating": dump_seating(state.seating), "tags": state.tags.copy()}

    def restore(self, data: Lexicon, saved: Plain) -> State:
        seating = restore_seating(saved["seating"])
        return State(data, self._empty(data).priors, seating, saved["tags"].copy())

    def check_state(self, data: Lexicon, saved: Plain) -> None:
        checking.check_state(data, saved)

    def check_sample(self, data: Lexicon, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        """The sampled parameters. Those of the emissions are means over the tags."""
        rows, split = state.seating.restaurants, state.priors.transitions.stop
        found = {}
        for name, part in (("transitions", rows[:split]), ("emissions", rows[split:])):
            for parameter, value in vars(self._under_prior(getattr(self, name))).items():
                if isinstance(value, Hyperprior):
                    found[f"{name}.{parameter}"] = float(part[parameter].mean())
        return found

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        return relabelled(answers, reference)

    def log_evidence_draw(self, data: Lexicon, rng: Generator, steps: int) -> float:
        """Sequential importance sampling, with `steps` sweeps spread between the sentences.

        The parameters start as a draw from their hyperpriors. Each sweep leaves the posterior of
        the sentences so far invariant, so the weight stays unbiased (Neal 2001).
        """
        state = self._empty(data)
        rows, split = state.seating.restaurants, state.priors.transitions.stop
        groups = [(rows[n : n + 1], self.emissions) for n in range(split, len(rows))]
        for group, settings in [(rows[:split], self.transitions), *groups]:
            cache = self._under_prior(settings)
            group["concentration"], group["discount"] = cache.drawn_values(rng)
        if self.prior == "smoothed":
            smoothing.share(state.seating, data, rows["concentration"][split])
        starts = np.flatnonzero(data.text.tokens["word"] == BOUNDARY).tolist()
        count, log_weight = len(starts) - 1, 0.0
        for number in range(count):
            for _ in range(steps * (number + 1) // count - steps * number // count):
                _sweep(state, starts[number] + 1, sampler.Powers(1.0, 1.0), rng)
                self._resample_lambda(state, rng)
            log_weight += _seat(state, starts[number] + 1, starts[number + 1] + 1, False, rng)
        return log_weight

    def for_tempering(self) -> Self:
        for settings in (self.transitions, self.emissions):
            cache = self._under_prior(settings)
            if isinstance(cache.concentration, Hyperprior) or cache.discount != 0:
                raise InputError(
                    "parallel tempering of the tagger needs no discount, and numbers for "
                    "transitions.concentration and emissions.concentration"
                )
        return self

    def log_tempered(self, state: State) -> float:
        """log P(tags, words), or log P(words | tags), with the seats summed out."""
        rows, log_bases = state.seating.restaurants, np.log(state.lexicon.text.bases)
        where, _, counts, _ = served(state.seating)
        first = 0 if self.search.temper == "joint" else state.priors.transitions.stop
        eaters = {n: counts[where == n] for n in np.unique(where[where >= first])}
        return sum(
            log_marginal(rows["concentration"][n], 0.0, own, np.full(len(own), log_bases[n]))
            for n, own in eaters.items()
        )

    def _under_prior(self, settings: Cache) -> Cache:
        """Over a uniform base, a restaurant without a discount adds the same to every count."""
        return settings.under("crp" if self.prior == "smoothed" else self.prior)

    def _resample_lambda(self, state: State, rng: Generator) -> None:
        if self.prior == "smoothed":
            smoothing.resample(state.seating, state.lexicon, self.emissions.concentration, rng)

    def _empty(self, data: Lexicon) -> State:
        count, words = len(data.tags), self._under_prior(self.emissions)
        seating = new_seating(2 * count + 1, 1.0, room=ROOM)
        transitions = set_up_group(seating, 0, count + 1, self._under_prior(self.transitions))
        set_up_group(seating, count + 1, 2 * count + 1, words)
        if self.prior == "smoothed":  # the tags share one lambda, so none samples its own
            concentration, _ = words.starting_values()
            smoothing.share(seating, data, concentration)
            words = Cache(concentration, 0.0)
        priors = sampler.Hyperpriors(
            transitions, density(words.concentration), density(words.discount)
        )
        return State(data, priors, seating, np.full(len(data.text.tokens), count, np.int32))


def _over_tokens(
    state: State, room: int, work: Callable[..., Any], start: int, stop: int, *rest: Any
) -> Any:
    """Run one of the sampler's kernels over a range of tokens."""

    def make_room() -> None:
        state.seating = with_room(state.seating, room)

    make_room()
    given = state.lexicon.text, state.tags
    return carry_on(lambda at: work(state.seating, *given, at, stop, *rest), make_room, start, stop)


def _seat(state: State, start: int, stop: int, at_random: bool, rng: Generator) -> float:
    return _over_tokens(state, ROOM, sampler.seat_tokens, start, stop, at_random, rng)[0]


def _sweep(state: State, stop: int, powers: sampler.Powers, rng: Generator) -> None:
    _over_tokens(state, sampler.BINS_A_TOKEN, sampler.sweep_tokens, 0, stop, powers, rng)
    if not state.seating.restaurants["discount"].any() and rng.random() < RESEATING:
        _reseat(state, stop, rng)
    sampler.resample_parameters(state.seating, state.priors, rng)


def _reseat(state: State, stop: int, rng: Generator) -> None:
    """Draw the whole seating afresh given the tags.

    Moving one customer at a time takes thousands of sweeps to change a large table's size.
    Without a discount, no seat bears on a later dish, so seating in order is an exact draw.
    """
    old = state.seating
    state.seating = new_seating(len(old.restaurants), 1.0, room=len(old.bins) - 1)
    state.seating.restaurants["concentration"] = old.restaurants["concentration"]
    _over_tokens(state, sampler.BINS_A_TOKEN, sampler.reseat_tokens, 1, stop, rng)
