"""The class model's part of the runner's protocol."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.word_classes import checking, moves
from crpgram.families.word_classes.data import Data, count_spellings, make_data
from crpgram.families.word_classes.joint import log_smoothed_words, log_spellings
from crpgram.families.word_classes.posterior import ClassPosterior
from crpgram.families.word_classes.settings import ClassSettings
from crpgram.families.word_classes.state import Chain, Classes, Text, Weights
from crpgram.families.word_classes.transitions import first_restaurant, reseat
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.inference.structure import Unsupervised
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.groups import Group, Groups
from crpgram.kit.crp.hyperparameters import density, log_density, resample_positive
from crpgram.kit.crp.priors import Hyperprior, starting_value
from crpgram.kit.crp.room import in_room
from crpgram.kit.crp.sizes import log_table_sizes
from crpgram.kit.scoring.taggings import relabelled
from crpgram.kit.scoring.tags import sentences

MOST_CELLS = 50_000_000
"""Word types times classes."""
RARE = 3
"""In real text of any length, half of the word types have at most this many tokens."""
RESEATING = 0.25
"""The share of sweeps that also redraw every transition's tables, and the hyperparameters."""


@dataclass
class State:
    text: Text
    classes: Classes
    seating: crp.Seating
    """Of the transitions."""
    emissions: crp.Seating
    """A restaurant for each class, with a table for each of its words."""
    added: float
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class WordClasses(ClassSettings, Model[Data, State], Unsupervised):
    """The fields are described in `models/word-classes.toml`."""

    kinds: ClassVar = ("text", "tagged", "treebank")
    meanings: ClassVar = Meanings(
        crp="a class model that backs off, and learns how readily each class takes new words",
        fixed="a class model with uniform transitions, which learns nothing from counts",
        smoothed="an add-lambda class model that reads spelling as crp does",
    )

    def prepare(self, corpus: Any) -> Data:
        text = sentences(corpus)
        if not text:
            raise InputError("there are no words to learn from", corpus.source)
        data = make_data(text, self.order, self.spelling.letters, self.spelling.fold_capitals)
        if len(data.types) * self.tags > MOST_CELLS:
            size = f"{len(data.types):,} word types times {self.tags} classes"
            raise InputError(f"{size} is more than the limit of {MOST_CELLS:,}", corpus.source)
        return data

    def sampling(self, data: Data) -> Sampling:
        """Heat undoes the start that suits real text, but a small vocabulary sticks without it."""
        if np.median(data.text.words["tokens"]) <= RARE:
            return Sampling(sweeps=120, chains=4, hottest=1.5, samples=10)
        return Sampling(sweeps=400, chains=4, anneal="geometric", hottest=10.0, samples=10)

    def init(self, data: Data, rng: Generator) -> State:
        """The commonest words start in a class each, and the others anywhere."""
        of_word = rng.integers(self.tags, size=len(data.types))
        of_word[: self.tags] = np.arange(self.tags)[: len(of_word)]
        state = self._unseated(data.text, of_word)
        self._reseat(state, False, rng)
        return state

    def sweep(self, state: State, rng: Generator, temperature: float) -> None:
        """The parameters do not wait: how readily a class takes new words helps to form it."""
        words, weights = state.text.words, self._weights(state, temperature)
        room = 2 * self.order**2 * int(words["tokens"][0])
        given = self._chain(state), weights, rng
        accepted, proposed = in_room(state, room, range(len(words)), moves.redraw_words, *given)
        state.accepted, state.proposed = state.accepted + accepted, state.proposed + proposed
        if rng.random() < RESEATING:
            self._reseat(state, True, rng)
            self._levels.resample(state.seating, rng, temperature=1.0)
            self._of_words.resample(state.emissions, rng, temperature=1.0)
            of_words = partial(log_smoothed_words, state.emissions.restaurants, words["tokens"])
            state.added = resample_positive(state.added, self.added_to_words, of_words, rng)

    def log_joint(self, state: State) -> float:
        text, emissions = state.text, state.emissions
        total = log_table_sizes(state.seating) + self._levels.log_prior(state.seating)
        total -= state.seating.restaurants["tables"][0] * math.log(self.tags + 1)
        total += log_spellings(text, state.classes.spelt, self.spelling_concentrations(text))
        if self.caches_words:
            return total + self._of_words.log_prior(emissions) + crp.log_seating(emissions)
        total += log_density(density(self.added_to_words), state.added)
        return total + log_smoothed_words(emissions.restaurants, text.words["tokens"], state.added)

    def sample(self, state: State) -> Plain:
        return {
            "classes": state.classes.of_word[:-1].astype(np.int16),
            "transitions": state.seating.restaurants.copy(),
            "served": [column.astype(np.int32) for column in crp.served(state.seating)],
            "emissions": state.emissions.restaurants.copy(),
            "added": state.added,
        }

    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> ClassPosterior:
        return ClassPosterior(self, data, chains)

    def dump(self, state: State) -> Plain:
        return {
            "classes": state.classes.of_word[:-1].copy(),
            "transitions": crp.dump_seating(state.seating),
            "emissions": crp.dump_seating(state.emissions),
            "added": state.added,
            "moves": [state.accepted, state.proposed],
        }

    def restore(self, data: Data, saved: Plain) -> State:
        state = self._unseated(data.text, saved["classes"])
        state.seating = crp.restore_seating(saved["transitions"])
        state.emissions = crp.restore_seating(saved["emissions"])
        state.added, (state.accepted, state.proposed) = saved["added"], saved["moves"]
        return state

    def check_state(self, data: Data, saved: Plain) -> None:
        checking.check_state(self, data.text, saved)

    def check_sample(self, data: Data, sample: Plain) -> None:
        checking.check_sample(self, data.text, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        found = {"added": state.added} if isinstance(self.added_to_words, Hyperprior) else {}
        return found | self._levels.traced(state.seating) | self._of_words.traced(state.emissions)

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"change class": (state.accepted, state.proposed)}

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        return relabelled(answers, reference, always=True)

    @cached_property
    def _levels(self) -> Groups:
        """Only the highest is traced."""
        groups, size = [], self.tags + 1
        for level in range(1, self.order + 1):
            own = range(first_restaurant(level, size), first_restaurant(level + 1, size))
            name = "transitions" if level == self.order else ""
            groups.append(Group(name, self.level(level), own, tied=True))
        return Groups(*groups)

    @cached_property
    def _of_words(self) -> Groups:
        return Groups(Group("words", self.words.under(self.prior), range(self.tags), tied=False))

    def _unseated(self, text: Text, of_word: np.ndarray) -> State:
        """A state in which the words have their tables, and the transitions have none yet."""
        count, size = self.tags, self.tags + 1
        of_word = np.append(of_word, count).astype(np.int32)
        path = of_word[text.tokens]
        bigrams = np.bincount(path[:-1] * size + path[1:], minlength=size**2).astype(np.int32)
        classes = Classes(of_word, bigrams.reshape(size, -1), count_spellings(text, of_word, count))
        emissions = crp.with_room(self._of_words.new_seating(), len(text.words))
        moves.open_tables(emissions, text, classes)
        added = starting_value(self.added_to_words)
        return State(text, classes, self._levels.new_seating(), emissions, added)

    def _weights(self, state: State, temperature: float) -> Weights:
        """The proposal's pseudo-count is about what the top level leaves for an unseen class."""
        top, size, text = state.seating.restaurants[-1], self.tags + 1, state.text
        of_cell = of_row = np.zeros(len(text.tokens))
        if self.prior != "fixed":
            total = max(top["concentration"] + top["discount"] * size / 2, 0.1)
            seated = np.arange(len(text.tokens) - 1)
            of_cell, of_row = (np.r_[0, np.log(x + seated).cumsum()] for x in (total / size, total))
        spelling = self.spelling_concentrations(text)
        return Weights(1 / temperature, state.added, spelling, of_cell, of_row)

    def _reseat(self, state: State, are_seated: bool, rng: Generator) -> None:
        positions = range(1, len(state.text.tokens))
        in_room(state, 2 * self.order, positions, reseat, self._chain(state), are_seated, rng)

    def _chain(self, state: State) -> Chain:
        return Chain(state.text, state.classes, state.emissions, self.order)
