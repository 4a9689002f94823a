"""The part of the runner's protocol that `word-classes` plays."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError
from crpgram.families.word_classes import checking, moves
from crpgram.families.word_classes.data import Data, count_spellings, make_data
from crpgram.families.word_classes.joint import log_smoothed_words, log_spellings
from crpgram.families.word_classes.posterior import ClassPosterior
from crpgram.families.word_classes.settings import ClassSettings
from crpgram.families.word_classes.state import Classes, Text, Weights
from crpgram.families.word_classes.transitions import first_restaurant, reseat
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.posterior import Answer
from crpgram.inference.sampling import Sampling
from crpgram.kit.compiled.arrays import carry_on
from crpgram.kit.crp import hyperparameters as hyper
from crpgram.kit.crp import seating as crp
from crpgram.kit.crp.priors import Hyperprior, starting_value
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
    transitions: crp.Seating
    emissions: crp.Seating
    """A restaurant for each class, with a table for each of its words."""
    levels: list[hyper.Group]
    of_words: list[hyper.Group]
    added: float
    accepted: int = 0
    proposed: int = 0


@dataclass(frozen=True)
class WordClasses(ClassSettings, Model[Data, State]):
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
        text, weights = state.text, self._weights(state, temperature)
        rest = state.emissions, text, state.classes, weights
        accepted, proposed = _with_room(
            state,
            2 * self.order**2 * int(text.words["tokens"][0]),
            lambda at: moves.redraw_words(state.transitions, *rest, at, len(text.words), rng),
            range(len(text.words)),
        )
        state.accepted, state.proposed = state.accepted + accepted, state.proposed + proposed
        if rng.random() < RESEATING:
            self._reseat(state, True, rng)
            self._resample_parameters(state, rng)

    def log_joint(self, state: State) -> float:
        text, transitions = state.text, state.transitions
        total = log_table_sizes(transitions)
        total -= transitions.restaurants["tables"][0] * math.log(self.tags + 1)
        total += sum(hyper.log_hyperprior(transitions, level) for level in state.levels)
        total += log_spellings(text, state.classes.spelt, self.spelling_concentrations(text))
        if not self.caches_words:
            return total + self._log_smoothed(state, state.added)
        total += sum(hyper.log_hyperprior(state.emissions, group) for group in state.of_words)
        return total + crp.log_seating(state.emissions)

    def sample(self, state: State) -> Plain:
        return {
            "classes": state.classes.of_word[:-1].astype(np.int16),
            "transitions": state.transitions.restaurants.copy(),
            "served": [column.astype(np.int32) for column in crp.served(state.transitions)],
            "emissions": state.emissions.restaurants.copy(),
            "added": state.added,
        }

    def posterior(self, data: Data, chains: Sequence[Sequence[Plain]], seed: int) -> ClassPosterior:
        return ClassPosterior(self, data, chains)

    def dump(self, state: State) -> Plain:
        return {
            "classes": state.classes.of_word[:-1].copy(),
            "transitions": crp.dump_seating(state.transitions),
            "emissions": crp.dump_seating(state.emissions),
            "added": state.added,
            "moves": [state.accepted, state.proposed],
        }

    def restore(self, data: Data, saved: Plain) -> State:
        state = self._unseated(data.text, saved["classes"])
        state.transitions = crp.restore_seating(saved["transitions"])
        state.emissions = crp.restore_seating(saved["emissions"])
        state.added, (state.accepted, state.proposed) = saved["added"], saved["moves"]
        return state

    def check_state(self, data: Data, saved: Plain) -> None:
        checking.check_state(self, data.text, saved)

    def check_sample(self, data: Data, sample: Plain) -> None:
        checking.check_sample(self, data.text, sample)

    def statistics(self, state: State) -> Mapping[str, float]:
        """The sampled parameters of the top level, and those of the words as means over classes."""
        found = {"added": state.added} if isinstance(self.added_to_words, Hyperprior) else {}
        for name, cache, rows in (
            ("transitions", self.level(self.order), state.transitions.restaurants[-1:]),
            ("words", self.words.under(self.prior), state.emissions.restaurants),
        ):
            for parameter, value in vars(cache).items():
                if isinstance(value, Hyperprior):
                    found[f"{name}.{parameter}"] = float(rows[parameter].mean())
        return found

    def acceptance(self, state: State) -> Mapping[str, tuple[int, int]]:
        return {"change class": (state.accepted, state.proposed)}

    def renamed(self, answers: Sequence[Answer], reference: Sequence[Answer]) -> Sequence[Answer]:
        return relabelled(answers, reference, always=True)

    def _unseated(self, text: Text, of_word: np.ndarray) -> State:
        """A state in which the words have their tables, and the transitions have none yet."""
        count, size = self.tags, self.tags + 1
        of_word = np.append(of_word, count).astype(np.int32)
        path = of_word[text.tokens]
        bigrams = np.bincount(path[:-1] * size + path[1:], minlength=size**2).astype(np.int32)
        classes = Classes(of_word, bigrams.reshape(size, -1), count_spellings(text, of_word, count))
        starts = [first_restaurant(level, size) for level in range(1, self.order + 2)]
        transitions = crp.new_seating(starts[-1], 1.0)
        levels = [
            hyper.set_up_group(transitions, starts[level - 1], starts[level], self.level(level))
            for level in range(1, self.order + 1)
        ]
        emissions = crp.new_seating(count, 1.0, room=len(text.words))
        moves.open_tables(emissions, text, classes)
        cache = self.words.under(self.prior)
        of_words = [hyper.set_up_group(emissions, tag, tag + 1, cache) for tag in range(count)]
        added = starting_value(self.added_to_words)
        return State(text, classes, transitions, emissions, levels, of_words, added)

    def _weights(self, state: State, temperature: float) -> Weights:
        """The proposal's pseudo-count is about what the top level leaves for an unseen class."""
        top, size, text = state.transitions.restaurants[-1], self.tags + 1, state.text
        of_cell = of_row = np.zeros(len(text.tokens))
        if self.prior != "fixed":
            total = max(top["concentration"] + top["discount"] * size / 2, 0.1)
            seated = np.arange(len(text.tokens) - 1)
            of_cell, of_row = (np.r_[0, np.log(x + seated).cumsum()] for x in (total / size, total))
        spelling = self.spelling_concentrations(text)
        return Weights(self.order, 1 / temperature, state.added, spelling, of_cell, of_row)

    def _reseat(self, state: State, are_seated: bool, rng: Generator) -> None:
        stop, given = len(state.text.tokens), (state.text.tokens, state.classes, self.order)
        _with_room(
            state,
            2 * self.order,
            lambda at: reseat(state.transitions, *given, are_seated, at, stop, rng),
            range(1, stop),
        )

    def _resample_parameters(self, state: State, rng: Generator) -> None:
        for level in state.levels:
            hyper.resample(state.transitions, level, rng)
        for group in state.of_words:
            hyper.resample(state.emissions, group, rng)
        if not isinstance(self.added_to_words, Hyperprior):
            return
        current = self._log_smoothed(state, state.added)
        for _ in range(hyper.STEPS):  # random-walk Metropolis on log lambda
            step = hyper.random_step(rng.random(), rng.random())
            score = self._log_smoothed(state, state.added * math.exp(step))
            if np.log(rng.random()) < score - current + step:
                state.added, current = state.added * math.exp(step), score

    def _log_smoothed(self, state: State, added: float) -> float:
        words = log_smoothed_words(state.emissions.restaurants, state.text.words["tokens"], added)
        return words + hyper.log_density(hyper.density(self.added_to_words), added)


def _with_room(state: State, room: int, work: Callable[[int], Any], span: range) -> Any:
    """Run a kernel that may stop to ask for that much room among the transitions."""

    def make_room() -> None:
        state.transitions = crp.with_room(state.transitions, room)

    return carry_on(work, make_room, span.start, span.stop)
