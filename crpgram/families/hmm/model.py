"""The tagger's part of the runner's protocol."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.hmm import checking, sampler, smoothing
from crpgram.families.hmm.lexicon import BOUNDARY, Lexicon, Tokens, Unread, make_lexicon
from crpgram.families.hmm.posterior import TaggerPosterior
from crpgram.families.hmm.sampler import BINS_A_TOKEN, Chain, Powers
from crpgram.families.hmm.samples import sample_from_format_1, take_sample
from crpgram.families.hmm.settings import TaggerSettings
from crpgram.inference.model import Meanings, Migration, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.inference.sequential import weigh_in_turn
from crpgram.inference.structure import Unsupervised
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.formulas import log_marginal
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.priors import Cache, Hyperprior, draw_parameter, starting_value
from crpgram.kit.crp.room import in_room
from crpgram.kit.scoring.taggings import relabelled
from crpgram.runs.findings import StoresData

COLD = Powers(1.0, 1.0)
RESEATING = 0.25
"""The share of sweeps that also draw the whole seating afresh."""


@dataclass
class State:
    lexicon: Lexicon
    groups: Groups
    seating: crp.Seating
    tags: np.ndarray

    def visit(self, tokens: range, kernel: Any, *rest: Any, powers: Powers = COLD) -> Any:
        chain = Chain(self.lexicon.text, self.tags, powers)
        return in_room(self, BINS_A_TOKEN, tokens, kernel, chain, *rest)


@dataclass(frozen=True)
class HiddenMarkovModel(TaggerSettings, Model[Lexicon, State], StoresData, Unsupervised):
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

    def prepare(self, corpus: Any) -> Lexicon:
        return make_lexicon(
            corpus, self.labels, self.dictionary, self.tags, self.unknown_words, self.cut_tags
        )

    def dump_data(self, data: Lexicon) -> Plain:
        words, text, unread = list(data.words), tuple(data.text), tuple(data.unread)
        return data.tags, data.named, words, data.spans, text, unread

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
        state.visit(range(1, len(state.tags)), sampler.seat_tokens, True, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        of_transitions = 1 / temperature if self.search.temper == "joint" else 1.0
        self._sweep(state, len(state.tags), Powers(of_transitions, 1 / temperature), rng)

    def log_joint(self, state: State) -> float:
        seating = state.seating
        total = crp.log_seating(seating) + state.groups.log_prior(seating)
        total += (seating.restaurants["tables"] * np.log(state.lexicon.text.bases)).sum()
        if self.prior == "smoothed":
            total += smoothing.log_hyperprior(seating, self.emissions.concentration)
        return float(total)

    def sample(self, state: State) -> Plain:
        return take_sample(state.seating)._asdict()

    def posterior(
        self, data: Lexicon, chains: Sequence[Sequence[Plain]], seed: int
    ) -> TaggerPosterior:
        return TaggerPosterior(data, chains, self.decoding, self.unknown_words, self.cut_tags, seed)

    def dump(self, state: State) -> Plain:
        return {"seating": crp.dump_seating(state.seating), "tags": state.tags.copy()}

    def restore(self, data: Lexicon, saved: Plain) -> State:
        seating = crp.restore_seating(saved["seating"])
        return State(data, self._groups(data), seating, saved["tags"].copy())

    def check_state(self, data: Lexicon, saved: Plain) -> None:
        checking.check_state(data, saved)

    def check_sample(self, data: Lexicon, sample: Plain) -> None:
        checking.check_sample(data, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        found = state.groups.traced(state.seating)
        if self.prior == "smoothed" and isinstance(self.emissions.concentration, Hyperprior):
            words = state.seating.restaurants[len(state.lexicon.tags) + 1 :]
            found["emissions.concentration"] = float(words["concentration"].mean())
        return found

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        return relabelled(answers, reference)

    def is_unsupervised(self, data: Lexicon) -> bool:
        return not data.named

    def log_evidence_draw(self, data: Lexicon, rng: Generator, steps: int) -> float:
        state = self._empty(data, rng)
        starts = (np.flatnonzero(data.text.tokens["word"] == BOUNDARY) + 1).tolist()

        def sweep(seated: int) -> None:
            self._sweep(state, starts[seated], COLD, rng)

        def seat(sentence: int) -> float:
            tokens = range(starts[sentence], starts[sentence + 1])
            return state.visit(tokens, sampler.seat_tokens, False, rng)[0]

        return weigh_in_turn(len(starts) - 1, steps, sweep, seat)

    def for_tempering(self) -> Self:
        for settings in (self.transitions, self.emissions):
            cache = self.in_force(settings)
            if isinstance(cache.concentration, Hyperprior) or cache.discount != 0:
                raise InputError(
                    "parallel tempering of the tagger needs no discount, and numbers for "
                    "transitions.concentration and emissions.concentration"
                )
        return self

    def log_tempered(self, state: State) -> float:
        """log P(tags, words), or log P(words | tags), with the seats summed out."""
        rows, log_bases = state.seating.restaurants, np.log(state.lexicon.text.bases)
        where, _, counts, _ = crp.served(state.seating)
        first = 0 if self.search.temper == "joint" else len(state.lexicon.tags) + 1
        eaters = {n: counts[where == n] for n in np.unique(where[where >= first])}
        return sum(
            log_marginal(rows["concentration"][n], 0.0, own, np.full(len(own), log_bases[n]))
            for n, own in eaters.items()
        )

    def _groups(self, data: Lexicon) -> Groups:
        """Under `smoothed` the tags share one lambda, so none samples a concentration itself."""
        count = len(data.tags)
        words = Cache(1.0, 0.0) if self.prior == "smoothed" else self.in_force(self.emissions)
        return Groups(
            Group("transitions", self.in_force(self.transitions), range(count + 1), tied=True),
            Group("emissions", words, range(count + 1, 2 * count + 1), tied=False),
        )

    def _empty(self, data: Lexicon, rng: Generator | None = None) -> State:
        """With `rng`, the parameters are drawn from their hyperpriors."""
        groups, prior = self._groups(data), self.emissions.concentration
        seating, tags = groups.new_seating(rng), np.full(len(data.text.tokens), len(data.tags))
        if self.prior == "smoothed":
            largest = draw_parameter(prior, rng) if rng else starting_value(prior)
            smoothing.share(seating, data, largest)
        return State(data, groups, seating, tags.astype(np.int32))

    def _sweep(self, state: State, stop: int, powers: Powers, rng: Generator) -> None:
        """The parameters do not wait: how readily a tag takes new words helps to place it."""
        state.visit(range(stop), sampler.sweep_tokens, rng, powers=powers)
        if not state.seating.restaurants["discount"].any() and rng.random() < RESEATING:
            _reseat(state, stop, rng)
        state.groups.resample(state.seating, rng, temperature=1.0)
        if self.prior == "smoothed":
            smoothing.resample(state.seating, state.lexicon, self.emissions.concentration, rng)


def _reseat(state: State, stop: int, rng: Generator) -> None:
    """Draw the whole seating afresh given the tags.

    Moving one customer at a time takes thousands of sweeps to change a large table's size.
    Without a discount, no seat bears on a later dish, so seating in order is an exact draw.
    """
    old = state.seating
    state.seating = crp.new_seating(len(old.restaurants), 1.0, room=len(old.bins) - 1)
    state.seating.restaurants["concentration"] = old.restaurants["concentration"]
    state.visit(range(1, stop), sampler.reseat_tokens, rng)
