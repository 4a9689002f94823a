"""The runner's protocol, from a user's `init`, `sweep` and `log_joint`."""

from __future__ import annotations

import math
import numbers
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from crpgram.errors import InputError, unknown
from crpgram.families.python import snapshots, source
from crpgram.families.python.posterior import PlainPosterior, needs_code
from crpgram.inference.model import Meanings, Model, Plain
from crpgram.inference.sampling import Sampling
from crpgram.inference.settings import Settings, build, require
from crpgram.kit.crp.restaurant import Restaurant, sampled_parameters

KINDS = ("instructions", "treebank", "tagged", "text")
SAMPLING = {"sweeps": 200, "chains": 2, "samples": 20}
"""Fewer than a compiled family's, because sweeps in Python are slow."""
MOST_TRACED = 8
TOP = re.compile(r"^state(?:\.|\['(\w+)'\])")
"""Shortens `state.words` and `state['words']` to `words`."""


def describe(origin: Any) -> Settings:
    """The settings of the model in a file, a class or an object, as a run saves them."""
    model, digests = source.find(origin)
    code = {"class": type(model).__name__, **digests, "kinds": list(kinds_of(model))}
    return {"family": "python", "code": code, **source.fields(model)}


def kinds_of(model: Any) -> tuple[str, ...]:
    kinds = getattr(model, "kinds", KINDS)
    kinds = (kinds,) if isinstance(kinds, str) else tuple(kinds)
    for kind in kinds:
        if kind not in KINDS:
            raise unknown("kind of corpus", str(kind), KINDS, source.file_of(model))
    return kinds


def meanings_of(model: Any) -> Meanings:
    """From the model's `prior_meanings`. One that describes `smoothed` has it compared."""
    given = getattr(model, "prior_meanings", {})
    require(isinstance(given, Mapping), "prior_meanings", "a dict from priors to text", given)
    crp, fixed, smoothed, pitman_yor = (
        str(given.get(prior, "")) for prior in ("crp", "fixed", "smoothed", "pitman-yor")
    )
    return Meanings(crp, fixed, smoothed, pitman_yor)


def adapt(settings: Settings, origin: Any) -> Model[Any, Any]:
    """The model with these settings; or, with no `origin`, a stand-in that runs no code."""
    code = settings["code"]
    if origin is None:
        return Unopened(code)
    model, digests = source.find(origin)
    file = source.file_of(model)
    if type(model).__name__ != code["class"]:
        cause = f"the run is of the model {code['class']}, but this is {type(model).__name__}"
        raise InputError(cause, file)
    own = {name: value for name, value in settings.items() if name not in source.RESERVED}
    return PlainModel(source.configured(model, own), source.is_edited(code, digests, origin))


@dataclass
class Held:
    """A user's state, which their sweep may replace."""

    state: Any
    data: Any
    traced: list[str]
    """The places of the restaurants whose hyperparameters are traced."""


class PlainModel(source.Methods, Model[Any, Held]):
    def __init__(self, model: Any, is_edited: bool = False) -> None:
        super().__init__(model)
        self.is_edited = is_edited
        vars(self)["kinds"] = kinds_of(model)
        vars(self)["meanings"] = meanings_of(model)
        self._rehearsed, self._lock = False, threading.Lock()

    def prepare(self, corpus: Any) -> Any:
        return self.call("prepare", corpus) if self.has("prepare") else corpus

    def sampling(self, data: Any) -> Sampling:
        with source.blaming(self.file):
            return build(Sampling, {**SAMPLING, **getattr(self.model, "sampling", {})}, "sampling")

    def init(self, data: Any, rng: Generator) -> Held:
        with self._lock:
            if not self._rehearsed:
                self._rehearse(data)
                self._rehearsed = True
        return self._fresh(data, rng)

    def sweep(self, held: Held, rng: Generator, temperature: float) -> None:
        result = self.call("sweep", held.state, rng, temperature)
        if isinstance(result, numbers.Number) and not isinstance(held.state, numbers.Number):
            cause = f"sweep must return the new state or nothing, not {result!r}"
            raise InputError(cause, self.file)
        held.state = held.state if result is None else result
        for restaurant in self._restaurants(held).values():
            restaurant.resample(rng)

    def log_joint(self, held: Held) -> float:
        return self.number("log_joint", held.state)

    def statistics(self, held: Held) -> Mapping[str, float]:
        found = {}
        restaurants = self._restaurants(held) if held.traced else {}
        for name in held.traced:
            place, _, parameter = name.rpartition(".")
            found[name] = getattr(restaurants.get(place), parameter, math.nan)
        if self.has("statistics"):
            with source.blaming(self.file):
                found |= {str(k): float(v) for k, v in self.model.statistics(held.state).items()}
        return found

    def sample(self, held: Held) -> Plain:
        """The whole state, and its grammar, which can then be read without the model's code."""
        with source.blaming(self.file):
            if self.has("grammar"):
                rules = dict(self.model.grammar(held.state))
            else:
                rules = {
                    f"{place}: {dish}": restaurant.customers(dish)
                    for place, restaurant in self._restaurants(held).items()
                    for dish in restaurant.dishes()
                }
            return {"state": self.dump(held), "rules": {str(k): float(v) for k, v in rules.items()}}

    def posterior(self, data: Any, chains: Sequence[Sequence[Plain]], seed: int) -> PlainPosterior:
        return PlainPosterior(chains, self, lambda saved: self.restore(data, saved).state)

    def dump(self, held: Held) -> Plain:
        with source.blaming(self.file):
            return [snapshots.take(held.state, self.model, held.data), list(held.traced)]

    def restore(self, data: Any, saved: Plain) -> Held:
        fresh = self.call("init", data, np.random.default_rng(0))
        with source.blaming(self.file):
            return Held(snapshots.pour(saved[0], fresh, self.model, data), data, list(saved[1]))

    def check_state(self, data: Any, saved: Plain) -> None:
        """Only a restaurant reaches compiled code, and each is checked as it is restored."""
        if not self.is_edited:
            self.restore(data, saved)

    def for_tempering(self) -> Self:
        if not self.has("log_tempered"):
            cause = "parallel tempering needs a method log_tempered(state): what sweep divides by T"
            raise InputError(cause, self.file)
        return self

    def log_tempered(self, held: Held) -> float:
        return self.number("log_tempered" if self.has("log_tempered") else "log_joint", held.state)

    def _fresh(self, data: Any, rng: Generator) -> Held:
        held = Held(self.call("init", data, rng), data, [])
        if held.state is None:
            raise InputError("init must return the state", self.file)
        held.traced = [
            f"{place}.{parameter}"
            for place, restaurant in self._restaurants(held).items()
            for parameter in sampled_parameters(restaurant)
        ][:MOST_TRACED]
        return held

    def _restaurants(self, held: Held) -> dict[str, Restaurant[Any]]:
        parts = snapshots.walk(held.state, self.model, held.data)
        return {TOP.sub(r"\1", at): part for at, part in parts if isinstance(part, Restaurant)}

    def _rehearse(self, data: Any) -> None:
        """Save and restore a throwaway state, to fail now and not at the first checkpoint."""
        rng = np.random.default_rng(1)
        held = self._fresh(data, rng)
        self.sweep(held, rng, 1.0)
        before = self.log_joint(held)
        if not math.isclose(before, self.log_joint(self.restore(data, self.dump(held)))):
            raise InputError(
                "the state cannot be saved: a copy of it has another log joint. Keep all that "
                "changes in the state itself, and none of it in the model, a closure or a global",
                self.file,
            )


class Unopened(Model[Any, Plain]):
    """A saved run's model while its code is not loaded. States stay as they were saved."""

    def __init__(self, code: Settings) -> None:
        vars(self)["kinds"] = tuple(code["kinds"])
        vars(self)["meanings"] = meanings_of(None)

    def prepare(self, corpus: Any) -> Any:
        return corpus

    def posterior(self, data: Any, chains: Sequence[Sequence[Plain]], seed: int) -> PlainPosterior:
        return PlainPosterior(chains, None, self._refuse)

    def dump(self, state: Plain) -> Plain:
        return state

    def restore(self, data: Any, saved: Plain) -> Plain:
        return saved

    def for_tempering(self) -> Self:
        return self

    def _refuse(self, *arguments: Any, **named: Any) -> Any:
        raise needs_code()

    init = sweep = log_joint = sample = log_evidence_draw = _refuse
